/* The tables and pictures of a variance analysis. */
#ifndef EVT_ANALYSIS_VARIANCE_VIEWS_VARIANCE_REPORT_H
#define EVT_ANALYSIS_VARIANCE_VIEWS_VARIANCE_REPORT_H

#include "analysis/variance/variance.h"
#include "analysis/view.h"

/* The options of these views are a struct variance_options, and their result is a struct variance. */
extern const struct view variance_views[];

/* Adds rows, and gives an empty table its columns. */
void variance_findings_table(const struct variance_result *result, struct table *table);

/* Returns a sentence that says which ranks were how slow, when, and how much time was lost. The caller frees
 * it. */
char *variance_sentence(const struct finding *finding);

/* Adds the worst findings as sentences, and what the result rests on or lacks. */
void variance_describe(const struct evt_trace *trace, const struct variance_result *result,
                       struct table *table);

/* Draws the heat map of the worst finding's kind, or else of the first kind that has a map. */
view_painter variance_draw;

/* Writes the findings and all heat maps for a terminal. */
view_painter variance_sketch;

#endif

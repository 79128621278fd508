/* The tables and pictures of a variance analysis. */
#ifndef EVT_ANALYSIS_VARIANCE_VIEWS_VARIANCE_REPORT_H
#define EVT_ANALYSIS_VARIANCE_VIEWS_VARIANCE_REPORT_H

#include "analysis/variance/variance.h"
#include "render/table/table.h"

extern const char *const fragment_kind_names[FRAGMENT_KIND_COUNT];

/* Each gives an empty table its columns, and adds rows. */
typedef void variance_tabulator(const struct variance_result *result, struct table *table);
variance_tabulator variance_findings_table, variance_map_table, variance_edges_table, variance_coverage_table;

/* "Rank 2 ran at 50% from 3.0 s to 5.1 s; 1.0 s lost.", for the caller to free. */
char *variance_sentence(const struct finding *finding);

/* Adds the worst findings as sentences, and what the result rests on or lacks. */
void variance_describe(const struct evt_trace *trace, const struct variance_result *result,
                       struct table *table);

/* The heat map of the worst finding's kind, or else of the first kind that has one. */
void variance_draw(const struct variance_result *result, bool is_coarse, struct output *output);

/* All heat maps, for a terminal. */
void variance_sketch(const struct variance_result *result, struct output *output);

#endif

/* The occurrences of a repeating phase, as a table and as a picture. */
#ifndef EVT_ANALYSIS_PATTERN_VIEWS_PATTERN_REPORT_H
#define EVT_ANALYSIS_PATTERN_VIEWS_PATTERN_REPORT_H

#include "analysis/pattern/pattern.h"
#include "render/table/table.h"

void pattern_tabulate(const struct evt_trace *trace, const struct pattern *pattern, bool only_odd,
                      struct table *table);

/* Remarks on why nothing was found, or on how far the windows hold. */
void pattern_remark(const struct evt_trace *trace, const struct pattern *pattern, struct table *table);
void pattern_draw(const struct pattern *pattern, struct output *output);

#endif

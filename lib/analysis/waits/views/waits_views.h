/* The views of evt-waits, and evt-metrics' view of efficiency, which rests on the same graph. */
#ifndef EVT_ANALYSIS_WAITS_VIEWS_WAITS_VIEWS_H
#define EVT_ANALYSIS_WAITS_VIEWS_WAITS_VIEWS_H

#include "analysis/view.h"
#include "analysis/waits/efficiency.h"

extern const struct view waits_views[];

view_step plan_efficiency, list_efficiency;

/* These are for a program that makes several tables from one graph. */
bool wait_states_tabulate(struct wait_graph *graph, const struct view_options *options, struct table *table,
                          struct fault *fault);
void efficiency_tabulate(const struct evt_trace *trace, const struct efficiency *efficiency, enum view_by by,
                         struct table *table);

/* Says what the analysis lacked, left out or assumed. */
void waits_describe_basis(const struct evt_trace *trace, const struct wait_quality *quality,
                          struct table *table);

#endif

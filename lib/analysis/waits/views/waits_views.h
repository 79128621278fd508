/* The views of evt-waits, and evt-metrics' view of efficiency, which rests on the same graph. */
#ifndef EVT_ANALYSIS_WAITS_VIEWS_WAITS_VIEWS_H
#define EVT_ANALYSIS_WAITS_VIEWS_WAITS_VIEWS_H

#include "analysis/view.h"
#include "analysis/waits/graph.h"

extern const struct view waits_views[];

view_filler wait_states_view, wait_paths_view, wait_causes_view, critical_path_view, efficiency_view;

/* Says what the analysis lacked, left out or assumed. */
void waits_describe_basis(const struct evt_trace *trace, const struct wait_quality *quality,
                          struct table *table);

#endif

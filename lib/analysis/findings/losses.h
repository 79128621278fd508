/* Finds the causes of lost time in a wait graph. Each gain comes from a replay without that cause. */
#ifndef EVT_ANALYSIS_FINDINGS_LOSSES_H
#define EVT_ANALYSIS_FINDINGS_LOSSES_H

#include "analysis/findings/findings.h"
#include "analysis/waits/efficiency.h"

/* The graph must have GRAPH_ALL, and the findings must have their run time. The efficiency must
 * come from efficiency_of_ranks. It gets its ideal run time here, since that replay can run beside others. */
bool losses_find(struct wait_graph *graph, struct efficiency *efficiency, struct findings *findings,
                 struct fault *fault);

#endif

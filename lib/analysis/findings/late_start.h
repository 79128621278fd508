/* Names the ranks that start late. The others wait for them, but no replay can tell why they did. */
#ifndef EVT_ANALYSIS_FINDINGS_LATE_START_H
#define EVT_ANALYSIS_FINDINGS_LATE_START_H

#include "analysis/findings/findings.h"
#include "analysis/waits/graph.h"

void late_start_find(const struct wait_graph *graph, struct findings *findings);

#endif

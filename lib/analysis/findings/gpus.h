/* Finds what keeps GPUs from working: input, stragglers, copies, synchronisations, the host and the network.
 */
#ifndef EVT_ANALYSIS_FINDINGS_GPUS_H
#define EVT_ANALYSIS_FINDINGS_GPUS_H

#include "analysis/findings/findings.h"
#include "analysis/waits/graph.h"

/* The graph must have GRAPH_ALL, and the findings must have their run time. */
bool gpu_losses_find(struct wait_graph *graph, struct findings *findings, struct fault *fault);

#endif

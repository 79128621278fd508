/* Recognises a master and its workers: each worker sends a request, and the master answers that worker. */
#ifndef EVT_ANALYSIS_FINDINGS_SERVER_H
#define EVT_ANALYSIS_FINDINGS_SERVER_H

#include "analysis/waits/graph.h"

/* Returns the location that serves all other ranks in this way, or EVT_NONE. The graph needs
 * GRAPH_DEPENDENCIES. */
uint32_t server_find(struct wait_graph *graph);

#endif

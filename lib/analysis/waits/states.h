/* Sums the waits of a graph by pattern and place. */
#ifndef EVT_ANALYSIS_WAITS_STATES_H
#define EVT_ANALYSIS_WAITS_STATES_H

#include "analysis/waits/graph.h"

struct wait_state {
    enum wait_pattern pattern;
    struct place place;
    uint32_t group;
    int64_t time, longest, count;
    /* For late senders: the part of the time after which an older message was received. */
    int64_t wrong_order;
};

struct wait_states {
    ARRAY(struct wait_state) list; /* in no particular order; the caller frees it */
};

enum { STATES_NEED = GRAPH_SEND_ORDER };

/* `groups` says, by node of the graph's tree, which waits are summed together. */
bool states_sum(struct wait_graph *graph, enum view_by by, const uint32_t *groups, struct wait_states *states,
                struct fault *fault);

#endif

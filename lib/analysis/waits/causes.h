/* Traces each wait back to the rank and the regions whose excess time caused it, and measures lateness. */
#ifndef EVT_ANALYSIS_WAITS_CAUSES_H
#define EVT_ANALYSIS_WAITS_CAUSES_H

#include "analysis/waits/graph.h"

struct wait_cause {
    uint32_t rank, group;
    int64_t direct;   /* the waiting of those that waited for this rank */
    int64_t indirect; /* the waiting of those that they held up in turn */
    uint32_t party;   /* its value in `party_of`, or the rank if there is no such array */
};

/* How much later a rank reaches its operations than the first rank in the same logical step. */
struct lateness {
    uint32_t rank;
    int64_t operations, sum, most;
    int64_t differential; /* the part that arose in its own computation */
    int64_t waited;
};

/* Empty when zeroed. */
struct wait_causes {
    /* By location; if the caller sets it, the causes of one rank are kept apart by it. */
    const uint32_t *party_of;
    ARRAY(struct wait_cause) list;     /* in no particular order; the causes add up to all of the waiting */
    ARRAY(struct lateness) latenesses; /* in no particular order */
};

enum { CAUSES_NEED = GRAPH_DEPENDENCIES | GRAPH_ACTIVITIES };

bool causes_find(struct wait_graph *graph, const struct activity_groups *groups, struct wait_causes *causes,
                 struct fault *fault);
bool lateness_find(struct wait_graph *graph, struct wait_causes *causes, struct fault *fault);
void causes_free(struct wait_causes *causes);

#endif

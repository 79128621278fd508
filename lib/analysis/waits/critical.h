/* The critical path: the chain of activity, without any waiting, that sets the length of the run. */
#ifndef EVT_ANALYSIS_WAITS_CRITICAL_H
#define EVT_ANALYSIS_WAITS_CRITICAL_H

#include "analysis/waits/graph.h"
#include "evt/writer.h"

/* A stay of the path on one location. */
struct leg {
    int64_t start, end;
    uint32_t location;
    uint32_t next; /* the following leg on that location, or 0 */
};

/* Empty when zeroed. */
struct critical_path {
    struct evt_span span;
    struct paged legs; /* numbered from 1, with the latest first */
    uint32_t leg_count;
    ARRAY(uint32_t) first_legs; /* by location */
    size_t thread_count;
};

struct critical_share {
    struct place place;
    uint32_t group;
    int64_t time;
};

/* Empty when zeroed. */
struct critical_profile {
    bool skips_everywhere; /* Set this beforehand if only the shares are needed, which is much faster. */
    ARRAY(struct critical_share) shares; /* the exclusive time on the path, which adds up to its span */
    ARRAY(int64_t) everywhere;           /* by group: exclusive time on all threads */
};

/* The path has no legs if the trace does not show how its threads depend on each other. */
bool critical_path_find(struct wait_graph *graph, struct critical_path *path, struct fault *fault);
void critical_path_free(struct critical_path *path);

/* The graph needs GRAPH_ACTIVITIES. */
bool critical_path_profile(struct wait_graph *graph, struct critical_path *path, enum view_by by,
                           const struct activity_groups *groups, struct critical_profile *profile,
                           struct fault *fault);
void critical_profile_free(struct critical_profile *profile);

/* Reads a feed with FEED_REWIND twice. It builds the zeroed graph, and then writes the calls on the path, cut
 * to its legs, with a flow arrow for every move to another location. */
bool critical_path_write(struct feed *feed, struct wait_graph *graph, struct evt_writer *writer,
                         struct fault *fault);

#endif

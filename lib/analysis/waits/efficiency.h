/* The times behind POP's efficiencies. Each rank is represented by the thread that spends most time in MPI.
 */
#ifndef EVT_ANALYSIS_WAITS_EFFICIENCY_H
#define EVT_ANALYSIS_WAITS_EFFICIENCY_H

#include "analysis/waits/graph.h"

struct rank_time {
    uint32_t rank;
    int64_t useful, mpi;
};

/* Empty when zeroed. */
struct efficiency {
    ARRAY(struct rank_time) ranks; /* ascending; none if the trace has no MPI calls */
    bool starts_at_init, ends_at_finalize;
    int64_t runtime;
    int64_t ideal_runtime; /* on a network that takes no time; 0 if it cannot be told */
    struct wait_quality quality;
};

/* Reads a feed with FEED_IDENTITIES to its end. A profile gives all but the ideal run time. */
bool efficiency_measure(struct feed *feed, bool whole_run, struct efficiency *efficiency,
                        struct fault *fault);
void efficiency_free(struct efficiency *efficiency);

#endif

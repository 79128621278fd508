/* The messages and collectives inside each region, children included: in all, per visit and per rank. */
#ifndef EVT_ANALYSIS_COMM_COMM_REGIONS_H
#define EVT_ANALYSIS_COMM_COMM_REGIONS_H

#include "analysis/comm/comm_visits.h"
#include "engine/rank_ranges.h"

struct comm_region {
    const char *name; /* borrowed from the trace */
    bool is_marked;   /* by the program, as a Caliper comm.region */
    int64_t visits;
    int64_t totals[COMM_COUNT_COUNT];         /* a recursive region counts once */
    struct tally per_visit[COMM_COUNT_COUNT]; /* those that did not communicate too */
    struct tally sizes, irecv_gaps;
    struct rank_range range; /* of sends, receives and collectives */
};

/* Empty when zeroed. */
struct comm_regions {
    ARRAY(struct comm_region) regions; /* marked ones first, then by falling traffic */
    size_t ranks;
};

/* Reads the feed to its end. */
bool comm_regions_of(struct feed *feed, struct comm_regions *result, struct fault *fault);

#endif

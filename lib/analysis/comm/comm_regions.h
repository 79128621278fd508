/* The messages and collectives inside each region, children included: in all, per visit and per rank. */
#ifndef EVT_ANALYSIS_COMM_COMM_REGIONS_H
#define EVT_ANALYSIS_COMM_COMM_REGIONS_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/spread.h"
#include "engine/tally.h"

enum comm_count {
    COMM_SENDS,
    COMM_RECEIVES,
    COMM_COLLECTIVES,
    COMM_SENT_BYTES,
    COMM_RECEIVED_BYTES,
    COMM_RECEIVERS, /* distinct ones */
    COMM_SENDERS,
    COMM_COUNT_COUNT
};

struct comm_region {
    const char *name; /* borrowed from the trace */
    bool is_marked;   /* by the program, as a Caliper comm.region */
    uint32_t row;
    int64_t visits;
    int64_t totals[COMM_COUNT_COUNT];         /* a recursive region counts once */
    struct tally per_visit[COMM_COUNT_COUNT]; /* those that did not communicate too */
    struct tally sizes;                       /* of sends, receives and collectives */
    struct tally irecv_gaps;   /* from posting a receive to the start of the call that completes it */
    struct spread_range range; /* of sends, receives and collectives */
};

/* Empty when zeroed. */
struct comm_regions {
    struct keyed_rows regions; /* of struct comm_region: marked ones first, then by falling traffic */
    struct spreader spreader;
    ARRAY(int64_t) visits; /* private; by row */
};

struct pass comm_regions_pass(struct comm_regions *regions);
void comm_regions_free(void *result);

#endif

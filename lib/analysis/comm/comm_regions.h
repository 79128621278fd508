/* Counts the messages and collectives inside each region, including those of the regions that it calls. It
 * gives totals, and figures for each visit and each rank. */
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
    COMM_RECEIVERS, /* the number of different receivers */
    COMM_SENDERS,
    COMM_COUNT_COUNT
};

struct comm_region {
    const char *name; /* borrowed from the trace */
    bool is_marked;   /* the program marked it, for example as a Caliper comm.region */
    uint32_t row;
    int64_t visits;
    int64_t totals[COMM_COUNT_COUNT];         /* a recursive region counts once */
    struct tally per_visit[COMM_COUNT_COUNT]; /* includes the visits that did not communicate */
    struct tally sizes;                       /* the sizes of sends, receives and collectives */
    /* The times from posting a receive to the start of the call that completes it. */
    struct tally irecv_gaps;
    struct spread_range range; /* how the ranks differ in sends, receives and collectives */
};

/* A zeroed struct is empty. */
struct comm_regions {
    struct keyed_rows regions; /* holds struct comm_region: marked regions first, then by falling traffic */
    struct spreader spreader;
    ARRAY(int64_t) visits; /* private: the number of calls of each row */
};

struct pass comm_regions_pass(struct comm_regions *regions);
void comm_regions_free(void *result);

#endif

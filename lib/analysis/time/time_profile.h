/* Exclusive time by region in equal parts of the run. It is exact: the parts add up to the flat profile.
 *
 * Outside any call, a thread that calls MPI computes, from its first record to its last. Any other thread is
 * idle there. A gap in the recording is neither.
 *
 * On a thread that has only samples, each fills the period before it. Those parts add up to a little less
 * than the flat profile where a period begins before the run or before the previous sample. */
#ifndef EVT_ANALYSIS_TIME_TIME_PROFILE_H
#define EVT_ANALYSIS_TIME_TIME_PROFILE_H

#include "engine/bins.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

#define IDLE_TIME "(idle)"

struct time_cell {
    struct place place;
    uint32_t bin;
    struct evt_span span; /* of the bin */
    const char *name;     /* a region's, OUTSIDE_CALLS or IDLE_TIME */
    int64_t exclusive;
    double cpu_share, gpu_share; /* of the bin on all of the place's threads, or GPU streams; or NAN */
};

/* Set the first two members, and zero the rest. There can be millions of cells, so they are kept packed. */
struct time_profile {
    struct bins bins; /* over the trace's span, so the feed must know that */
    enum view_by by;
    size_t cell_count;

    /* Private. */
    const struct evt_trace *trace;
    struct keyed_rows places; /* of struct binned_place */
    ARRAY(struct realm_times) splits;
    ARRAY(struct filled_bin) filled; /* in the order of the cells */
    size_t latest_filled;
};

struct pass time_profile_pass(struct time_profile *profile);

/* Cells go by place, bin and falling time, with idle time last; none is 0. */
struct time_cell time_profile_cell(struct time_profile *profile, size_t index);
void time_profile_free(void *result);

#endif

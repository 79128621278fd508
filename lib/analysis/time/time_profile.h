/* Exclusive time by region in equal parts of the run. It is exact: the parts add up to the flat profile. */
#ifndef EVT_ANALYSIS_TIME_TIME_PROFILE_H
#define EVT_ANALYSIS_TIME_TIME_PROFILE_H

#include "engine/place.h"
#include "evt/feed.h"

struct time_cell {
    struct place place;
    uint32_t bin;
    struct evt_span span; /* of the bin */
    const char *name;     /* NULL for the time that threads spent outside any call */
    int64_t exclusive;
    double cpu_share, gpu_share; /* of the bin on all of the place's threads, or GPU streams; or NAN */
};

/* Empty when zeroed. It borrows the trace. There can be millions of cells, so they are kept packed. */
struct time_profile {
    size_t cell_count;

    /* Private. */
    const struct evt_trace *trace;
    ARRAY(int64_t) edges;
    ARRAY(struct binned_place) places;
    ARRAY(struct realm_times) splits;
    ARRAY(struct filled_bin) filled; /* in the order of the cells */
    size_t latest_filled;
};

/* The feed must know its span. */
bool time_profile_of(struct feed *feed, uint32_t bins, enum view_by by, struct time_profile *profile,
                     struct fault *fault);

/* Cells go by place, bin and falling time, with idle time last; none is 0. */
struct time_cell time_profile_cell(struct time_profile *profile, size_t index);
void time_profile_free(struct time_profile *profile);

#endif

/* Exclusive time by region in equal parts of the run. It is exact: the parts add up to the flat profile. */
#ifndef EVT_ANALYSIS_TIME_TIME_PROFILE_H
#define EVT_ANALYSIS_TIME_TIME_PROFILE_H

#include "analysis/feed.h"
#include "analysis/place.h"

struct time_cell {
    struct place place;
    uint32_t bin;
    const char *name; /* NULL for the time that threads spent outside any call */
    int64_t exclusive;
    double cpu_share, gpu_share; /* of the bin on all of the place's threads, or GPU streams; or NAN */
};

/* Empty when zeroed. */
struct time_profile {
    ARRAY(struct time_cell) cells; /* by place, bin and falling time, with idle time last; none is 0 */
};

/* The feed must know its span. */
bool time_profile_of(struct feed *feed, uint32_t bins, enum view_by by, struct time_profile *profile,
                     struct fault *fault);

#endif

/* Fits each rank's clock to the calls that synchronise the ranks. */
#ifndef EVT_FORMATS_COMMON_CLOCKS_FIT_H
#define EVT_FORMATS_COMMON_CLOCKS_FIT_H

#include "formats/common/clocks/align.h"
#include "formats/common/clocks/syncs.h"

/* What to add to a rank's times: the offset at its time zero, and the drift for each nanosecond since. */
struct clock_correction {
    int64_t offset;
    double drift;
};

/* This never reverses the order of two times. */
static inline int64_t corrected_time(struct clock_correction correction, int64_t time)
{
    return time + correction.offset + (int64_t)(correction.drift * (double)time);
}

/* Fills in a correction for each clock, such that the lowest offset is 0. If the calls do not relate all
 * clocks to each other, it zeroes the corrections and returns false. */
bool fit_clocks(struct syncs *syncs, const struct clock_source *source, struct clock_correction *corrections);

#endif

/* The high-water marks of gauges, such as memory in use, by region.
 *
 * A region has the readings that were taken while it was open. Those of a metric source count for the calls
 * of its rank's main thread. */
#ifndef EVT_ANALYSIS_METRICS_PEAKS_H
#define EVT_ANALYSIS_METRICS_PEAKS_H

#include "engine/place.h"
#include "evt/feed.h"

/* Nothing while there are no readings. Of equal readings it is the earliest, on the lowest rank. */
struct peak {
    int64_t readings;
    double value;
    int64_t time;
    uint32_t rank;
};

struct peak_row {
    struct place place;
    struct evt_counter gauge;
    const char *region;    /* NULL for the whole run */
    struct peak inclusive; /* with the calls inside it; its `readings` only says that there are some */
    struct peak own;       /* while it was the innermost call */
};

/* Empty when zeroed. */
struct peaks {
    ARRAY(struct peak_row) rows; /* by place, gauge and falling peak */
};

/* `gauge` is a name, or NULL for all; one that the trace lacks is a usage error. The feed must rewind. */
bool peaks_of(struct feed *feed, const char *gauge, enum view_by by, struct peaks *peaks,
              struct fault *fault);

#endif

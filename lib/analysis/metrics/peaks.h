/* The high-water marks of gauges, such as memory in use, by region.
 *
 * A region has the readings that were taken while it was open. Those of a metric source count for the calls
 * of its rank's main thread. */
#ifndef EVT_ANALYSIS_METRICS_PEAKS_H
#define EVT_ANALYSIS_METRICS_PEAKS_H

#include "analysis/metrics/readings.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/known_names.h"
#include "engine/place.h"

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

/* Set the first two members, and zero the rest. */
struct peaks {
    const char *gauge; /* a name, or NULL for all */
    enum view_by by;
    struct keyed_rows rows; /* of struct peak_row; once complete, by place, gauge and falling peak */

    /* Private. */
    struct readings of_sources; /* which wait for the second read */
    struct map main_threads;    /* from rank to location */
    struct known_names gauges;
};

struct pass peaks_pass(struct peaks *peaks);

/* After the pass. Reads the feed again if metric sources have readings. A gauge that the trace lacks is a
 * usage error. */
bool peaks_complete(struct peaks *peaks, struct feed *feed, struct fault *fault);
void peaks_free(void *result);

#endif

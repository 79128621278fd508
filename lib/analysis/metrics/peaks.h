/* Finds the highest values of gauges, such as memory in use, for each region.
 *
 * A region gets the readings that were taken while it was open. The readings of a metric source count for the
 * calls on its rank's main thread. */
#ifndef EVT_ANALYSIS_METRICS_PEAKS_H
#define EVT_ANALYSIS_METRICS_PEAKS_H

#include "analysis/metrics/readings.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/known_names.h"
#include "engine/place.h"

/* A peak means nothing while it has no readings. Among equal readings it is the earliest, on the lowest
 * rank. */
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
    struct peak inclusive; /* includes the calls inside it; here `readings` only says whether there are any */
    struct peak own;       /* the peak while the region was the innermost call */
};

/* Set the first two members, and zero the rest. */
struct peaks {
    const char *gauge; /* the gauge's name, or NULL for all gauges */
    enum view_by by;
    /* Holds struct peak_row; once complete, sorted by place, gauge and falling peak. */
    struct keyed_rows rows;

    /* The rest is private. */
    struct readings of_sources; /* these wait for the second read */
    struct map main_threads;    /* maps a rank to a location */
    struct known_names gauges;
};

struct pass peaks_pass(struct peaks *peaks);

/* Call this after the pass. It reads the feed again if metric sources have readings. Naming a gauge that the
 * trace lacks is a usage error. */
bool peaks_complete(struct peaks *peaks, struct feed *feed, struct fault *fault);
void peaks_free(void *result);

#endif

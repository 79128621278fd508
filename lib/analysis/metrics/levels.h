/* Follows the levels of gauges, such as memory in use, through equal parts of the run. */
#ifndef EVT_ANALYSIS_METRICS_LEVELS_H
#define EVT_ANALYSIS_METRICS_LEVELS_H

#include "engine/bins.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"

/* The readings of one gauge on one rank in one bin. */
struct gauge_level {
    uint32_t rank, bin;
    struct evt_counter gauge;
    double peak, last;
    int64_t last_time;
};

/* Set the first two members, and zero the rest. */
struct gauge_levels {
    const char *name; /* the gauge's name, or NULL for all gauges */
    struct bins bins;
    struct keyed_rows rows; /* holds struct gauge_level, sorted by series and bin */
};

struct pass gauge_levels_pass(struct gauge_levels *levels);

/* A series is one gauge on one rank. */
int gauge_levels_compare_series(const struct gauge_level *a, const struct gauge_level *b);

/* Frees a struct gauge_levels. */
void gauge_levels_free(void *levels);

#endif

/* The whole run at a glance, in a size that no trace can exceed: bands of locations by bins of time.
 *
 * Each location is asked for its innermost call at many moments, evenly but irregularly spread. A cell is cut
 * into slices, which the answers share. So a region that takes a tenth of every bin still shows as a tenth of
 * the picture, where the longest call of each bin would hide it. */
#ifndef EVT_ANALYSIS_TIME_OVERVIEW_H
#define EVT_ANALYSIS_TIME_OVERVIEW_H

#include "engine/bins.h"
#include "engine/driver.h"

enum { OVERVIEW_NAMES = 20, OVERVIEW_SLICES = 8 };

/* What a slice shows. The values before these are the names that were given shades. */
enum { SHADE_OTHER_MPI = OVERVIEW_NAMES, SHADE_OTHER, SHADE_NOTHING, SHADE_COUNT };

/* A thread or a GPU stream that made a call. */
struct overview_row {
    uint32_t location;
    bool computes_outside; /* it calls MPI, so its time outside any call is computation */
    bool has_gaps;
    uint32_t *samples; /* private */
};

/* Neighbouring rows of one kind. */
struct overview_band {
    uint32_t first, size;
};

/* Empty when zeroed. */
struct overview {
    struct bins bins;
    ARRAY(struct overview_row) rows; /* threads and then streams, each by rank */
    ARRAY(struct overview_band) bands;
    ARRAY(uint8_t) slices; /* shades by band, bin and slice, ascending within a cell */

    /* Private. */
    pthread_mutex_t lock;
    uint32_t samples_per_bin;
};

/* The feed must have FEED_REWIND, so that the span and the locations are known from the first block. */
struct pass overview_pass(struct overview *overview);

/* After the pass: makes the slices. The names, at most OVERVIEW_NAMES, get shades of their own. They may
 * include OUTSIDE_CALLS. */
void overview_shade(struct overview *overview, const struct evt_trace *trace, const char *const *names,
                    size_t count);
void overview_free(struct overview *overview);

#endif

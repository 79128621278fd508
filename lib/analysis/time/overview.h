/* Shows the whole run at a glance, as a grid whose size has a fixed limit. Its rows are bands of locations,
 * and its columns are bins of time.
 *
 * The innermost call of each location is sampled at many moments, which are spread evenly but not regularly.
 * Each cell is cut into slices, and the samples share those. So a region that takes a tenth of every bin
 * shows as a tenth of the picture, although it is never the longest call of a bin. */
#ifndef EVT_ANALYSIS_TIME_OVERVIEW_H
#define EVT_ANALYSIS_TIME_OVERVIEW_H

#include "engine/bins.h"
#include "engine/driver.h"

enum { OVERVIEW_NAMES = 20, OVERVIEW_SLICES = 8 };

/* What a slice shows. The values below these stand for the names that were given shades of their own. */
enum { SHADE_OTHER_MPI = OVERVIEW_NAMES, SHADE_OTHER, SHADE_NOTHING, SHADE_COUNT };

/* A thread or a GPU stream that made a call. */
struct overview_row {
    uint32_t location;
    bool computes_outside; /* it calls MPI, so its time outside any call is computation */
    bool has_gaps;
    uint32_t *samples; /* private */
};

/* A band is a run of neighbouring rows that are all threads or all GPU streams. */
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

/* Makes the slices, once the pass has run. The given names get shades of their own. There may be up to
 * OVERVIEW_NAMES of them, and they may include OUTSIDE_CALLS. */
void overview_shade(struct overview *overview, const struct evt_trace *trace, const char *const *names,
                    size_t count);
void overview_free(struct overview *overview);

#endif

/* The whole run at a glance, in a size that no trace can exceed: bands of locations by bins of time.
 *
 * A cell is cut into slices, which the innermost calls share by their time. So a region that takes a tenth of
 * every bin still shows as a tenth of the picture, where the longest call of each bin would hide it. */
#ifndef EVT_ANALYSIS_TIME_OVERVIEW_H
#define EVT_ANALYSIS_TIME_OVERVIEW_H

#include "analysis/profile/flat.h"
#include "engine/bins.h"

enum { OVERVIEW_NAMES = 12, OVERVIEW_SLICES = 8 };

/* What a slice shows. The values before these are the regions in `names`. */
enum { SHADE_OTHER_MPI = OVERVIEW_NAMES, SHADE_OTHER, SHADE_OUTSIDE, SHADE_COUNT };

/* Neighbouring threads, or GPU streams, of which at least one made a call. */
struct overview_band {
    uint32_t first, last; /* locations */
    uint32_t size;
};

/* Empty when zeroed. */
struct overview {
    struct bins bins;
    ARRAY(const char *) names; /* of the regions with the largest shares; borrowed from the trace */
    ARRAY(struct overview_band) bands;
    ARRAY(uint8_t) slices; /* shades by band, bin and slice, ascending within a cell */
};

/* Reads the feed to its end. It must have been read and rewound, as for the flat profile. Lanes are left out.
 */
bool overview_of(struct feed *feed, const struct flat_profile *flat, struct overview *overview,
                 struct fault *fault);
void overview_free(struct overview *overview);

#endif

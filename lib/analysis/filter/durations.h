/* Tells at its enter whether a call is shorter than a limit, without holding any records back.
 *
 * A block settles that for most of its calls. A first pass notes the few that turn out long only after it. */
#ifndef EVT_ANALYSIS_FILTER_DURATIONS_H
#define EVT_ANALYSIS_FILTER_DURATIONS_H

#include "base/map.h"
#include "evt/block.h"

/* Set the limit, and zero the rest. */
struct durations {
    int64_t limit;
    ARRAY(struct location_durations) locations;
    struct map long_calls; /* by location and serial number */

    /* Of the block in hand. */
    ARRAY(bool) is_short;
    ARRAY(int64_t) ends;       /* of the calls that began in earlier blocks, last first, from [1] */
    ARRAY(uint32_t) left_open; /* the records whose calls end in later blocks, last first */
};

/* The first pass. */
void durations_learn(struct durations *durations, const struct evt_block *block);

/* Between the passes. */
void durations_rewind(struct durations *durations);

/* The second pass: by record, whether it opens a short call. The result lives until the next call. */
const bool *durations_find_short(struct durations *durations, const struct evt_block *block);
void durations_free(struct durations *durations);

#endif

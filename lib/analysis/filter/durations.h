/* Tells at its enter whether a call is shorter than a limit, without holding any records back.
 *
 * A block settles that for most of its calls. A first pass notes the few long ones that reach beyond theirs.
 */
#ifndef EVT_ANALYSIS_FILTER_DURATIONS_H
#define EVT_ANALYSIS_FILTER_DURATIONS_H

#include "analysis/calls.h"
#include "base/map.h"

/* Set the limit, and zero the rest. */
struct durations {
    int64_t limit;
    struct call_walker walker;
    ARRAY(uint32_t) calls_so_far; /* by location */
    struct map long_calls;        /* by location and serial number */
    ARRAY(bool) is_short;
};

/* The first pass. Returns the block's calls, for others who look at them. */
const struct block_calls *durations_learn(struct durations *durations, const struct evt_block *block);

/* Between the passes. */
void durations_rewind(struct durations *durations);

/* The second pass: by record, whether it opens a short call. The result lives until the next call. */
const bool *durations_find_short(struct durations *durations, const struct evt_block *block);
void durations_free(struct durations *durations);

#endif

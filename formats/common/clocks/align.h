/* One clock for sources whose ranks each keep their own: all ranks left a synchronising call together. */
#ifndef EVT_FORMATS_COMMON_CLOCKS_ALIGN_H
#define EVT_FORMATS_COMMON_CLOCKS_ALIGN_H

#include "formats/common/import/import.h"

/* As a sync_end: the rank made no call that synchronises all ranks. */
#define ALIGN_NEVER INT64_MIN

struct rank_clock {
    uint32_t rank;
    int64_t sync_end; /* on its own clock, when it left the first call that synchronises all ranks */
    int64_t offset;   /* filled in: what to add to its times; never negative, and 0 for the latest clock */
};

/* Chooses the offsets, and stores and notes them. If a rank has no such call, or with --clock raw, they are
 * all 0 and the trace is marked as unaligned. Give it every rank, whatever the shard, before the first block.
 */
void align_clocks(struct import *import, struct rank_clock *clocks, size_t count);

/* For a reader that chooses offsets in its own way: stores one, and counts it as guessed under `note`. */
void align_store_offset(struct import *import, uint32_t rank, int64_t offset, const char *note);

#endif

#include "formats/common/clocks/align.h"

#include "base/text/text.h"

/* ALIGN_NEVER unless every rank took part. */
static int64_t latest_sync_end(const struct rank_clock *clocks, size_t count)
{
    int64_t latest = ALIGN_NEVER;
    for (size_t i = 0; i < count; i++) {
        if (clocks[i].sync_end == ALIGN_NEVER)
            return ALIGN_NEVER;
        latest = max_i64(latest, clocks[i].sync_end);
    }
    return latest;
}

void align_store_offset(struct import *import, uint32_t rank, int64_t offset, const char *note)
{
    if (!import_takes_rank(import, rank))
        return;
    char digits[NUMBER_TEXT_SIZE];
    *text_put_integer(digits, offset) = '\0';
    evt_add_metadata(import->trace, rank, EVT_KEY_OFFSET, digits);
    evt_note(import->trace, EVT_GUESSED, note, 1);
}

void align_clocks(struct import *import, struct rank_clock *clocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        clocks[i].offset = 0;
    if (count < 2)
        return;
    int64_t latest = latest_sync_end(clocks, count);
    if (import->options.raw_clock || latest == ALIGN_NEVER) {
        evt_set_flags(import->trace, EVT_UNALIGNED);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        clocks[i].offset = latest - clocks[i].sync_end;
        align_store_offset(import, clocks[i].rank, clocks[i].offset,
                           "rank clock offsets, from the first call that synchronises all ranks");
    }
}

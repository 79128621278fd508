/* How long a location was recorded: from its first record to its last, less the gaps in the recording. */
#ifndef EVT_ENGINE_LIFETIME_H
#define EVT_ENGINE_LIFETIME_H

#include "evt/block.h"
#include "evt/trace.h"

/* It is ready when zeroed. */
struct lifetime {
    struct evt_span span;
    bool has_begun, is_paused;
    int64_t recorded;
};

/* Call this for every block of the location. */
static inline void lifetime_take(struct lifetime *lifetime, const struct evt_block *block)
{
    if (!block->records.count)
        return;
    if (!lifetime->has_begun)
        lifetime->span.start = lifetime->span.end = block->records.items[0].time;
    lifetime->has_begun = true;
    for (size_t i = 0; i <= block->details.count; i++) {
        bool is_end = i == block->details.count;
        const struct evt_record *record =
            is_end ? &block->records.items[block->records.count - 1] : evt_owner(block, i);
        if (!is_end && record->kind != EVT_GAP)
            continue;
        lifetime->recorded += lifetime->is_paused ? 0 : record->time - lifetime->span.end;
        lifetime->span.end = record->time;
        lifetime->is_paused = is_end ? lifetime->is_paused : !block->details.items[i].gap.ends;
    }
}

#endif

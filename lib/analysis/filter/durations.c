#include "analysis/filter/durations.h"

struct open_call {
    int64_t start;
    uint32_t serial; /* EVT_NONE if its own block shows that it is long */
};

struct location_durations {
    ARRAY(struct open_call) open;
    uint32_t undecided; /* how many calls so far have outlasted their block without being long by then */
};

/* Settles the calls that lie within the block. Going backwards, an enter meets the time of its leave, and no
 * branch depends on which of the two comes next. */
static void pair_backwards(struct durations *durations, const struct evt_block *block)
{
    const struct evt_record *restrict records = block->records.items;
    bool *restrict is_short = array_reserve(&durations->is_short, block->records.count);
    int64_t *ends = array_reserve(&durations->ends, block->records.count + 2);
    ptrdiff_t top = 0;
    int64_t limit = durations->limit;
    durations->left_open.count = 0;
    ends[0] = 0;
    for (size_t i = block->records.count; i-- > 0;) {
        bool opens = evt_opens(records[i].kind);
        is_short[i] = opens & (ends[top] - records[i].time < limit);
        ends[top + 1] = records[i].time;
        top += evt_closes(records[i].kind) - opens;
        if (UNLIKELY(top < 0)) {
            *array_push(&durations->left_open) = (uint32_t)i;
            top = 0;
        }
    }
    durations->ends.count = (size_t)top + 1;
}

static struct open_call open_call_at(struct durations *durations, const struct evt_block *block, size_t index)
{
    int64_t start = block->records.items[index].time;
    bool is_long = block->records.items[block->records.count - 1].time - start >= durations->limit;
    return (struct open_call){start, is_long ? EVT_NONE
                                             : array_at(&durations->locations, block->location)->undecided++};
}

void durations_learn(struct durations *durations, const struct evt_block *block)
{
    if (!durations->limit)
        return;
    pair_backwards(durations, block);
    struct location_durations *location = array_at(&durations->locations, block->location);
    while (--durations->ends.count) {
        struct open_call call = location->open.items[--location->open.count];
        if (call.serial != EVT_NONE &&
            durations->ends.items[durations->ends.count] - call.start >= durations->limit)
            map_put(&durations->long_calls, map_pair(block->location, call.serial), 0);
    }
    for (size_t i = durations->left_open.count; i-- > 0;)
        *array_push(&location->open) = open_call_at(durations, block, durations->left_open.items[i]);
    if (block->last)
        array_free(&location->open);
}

void durations_rewind(struct durations *durations)
{
    for (size_t i = 0; i < durations->locations.count; i++)
        array_free(&durations->locations.items[i].open);
    array_free(&durations->locations);
}

const bool *durations_find_short(struct durations *durations, const struct evt_block *block)
{
    if (!durations->limit)
        return array_extend(&durations->is_short, block->records.count);
    pair_backwards(durations, block);
    for (size_t i = durations->left_open.count; i-- > 0;) {
        uint32_t index = durations->left_open.items[i], serial = open_call_at(durations, block, index).serial;
        durations->is_short.items[index] =
            serial != EVT_NONE &&
            map_get(&durations->long_calls, map_pair(block->location, serial)) == MAP_ABSENT;
    }
    return durations->is_short.items;
}

void durations_free(struct durations *durations)
{
    durations_rewind(durations);
    map_free(&durations->long_calls);
    array_free(&durations->is_short);
    array_free(&durations->ends);
    array_free(&durations->left_open);
}

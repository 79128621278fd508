#include "analysis/filter/durations.h"

static const struct block_calls *number_calls(struct durations *durations, const struct evt_block *block)
{
    const struct block_calls *found = calls_of(&durations->walker, block);
    uint32_t *so_far = array_at(&durations->calls_so_far, block->location);
    uint32_t next = *so_far;
    for (uint32_t i = found->first_new; i < found->count; i++)
        found->calls[i].tag = next++;
    *so_far = next;
    return found;
}

const struct block_calls *durations_learn(struct durations *durations, const struct evt_block *block)
{
    const struct block_calls *found = number_calls(durations, block);
    for (uint32_t i = 1; durations->limit && i < found->first_new; i++) {
        const struct call *call = &found->calls[i];
        if (call_has_ended(call) && call->end - call->start >= durations->limit)
            map_put(&durations->long_calls, map_pair(block->location, call->tag), 0);
    }
    return found;
}

void durations_rewind(struct durations *durations)
{
    call_walker_free(&durations->walker);
    durations->walker = (struct call_walker){0};
    array_free(&durations->calls_so_far);
}

const bool *durations_find_short(struct durations *durations, const struct evt_block *block)
{
    durations->is_short.count = 0;
    bool *is_short = array_extend(&durations->is_short, block->records.count);
    if (!durations->limit)
        return is_short;
    const struct block_calls *found = number_calls(durations, block);
    for (uint32_t i = found->first_new; i < found->count; i++) {
        const struct call *call = &found->calls[i];
        is_short[call->opener] =
            call_has_ended(call)
                ? call->end - call->start < durations->limit
                : map_get(&durations->long_calls, map_pair(block->location, call->tag)) == MAP_ABSENT;
    }
    return is_short;
}

void durations_free(struct durations *durations)
{
    durations_rewind(durations);
    map_free(&durations->long_calls);
    array_free(&durations->is_short);
}

/* A call is undecided if it is still open at the end of its block and has not yet reached the limit. Both
 * readings number a location's undecided calls in the same way, starting from 1. */
#include "analysis/filter/durations.h"

struct long_calls {
    ARRAY(uint64_t) keys;
};

/* Returns the serial number of a new call that stays open after its block, or 0 if it is already long. */
static uint32_t number_call(const struct durations *durations, const struct evt_block *block,
                            const struct call *call, uint32_t *undecided)
{
    bool is_long = block->records.items[block->records.count - 1].time - call->start >= durations->limit;
    return is_long ? 0 : ++*undecided;
}

static bool find_long_calls(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct durations *durations = visit->result;
    const struct block_calls *found = visit->calls;
    struct long_calls *known = visit->part;
    for (uint32_t i = 1; i < found->first_new; i++) {
        const struct call *call = &found->calls[i];
        if (visit->tags[i] && call_has_ended(call) && call->end - call->start >= durations->limit)
            *array_push(&known->keys) = map_pair(visit->block->location, visit->tags[i]);
    }
    for (const uint32_t *open = found->open; open < found->open + found->open_count; open++)
        if (*open >= found->first_new)
            visit->tags[*open] = number_call(durations, visit->block, &found->calls[*open], visit->location);
    return true;
}

static bool add_long_calls(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct durations *durations = result;
    const struct long_calls *known = part;
    for (size_t i = 0; i < known->keys.count; i++)
        map_put(&durations->long_calls, known->keys.items[i], 0);
    return true;
}

static void free_long_calls(void *part)
{
    array_free(&((struct long_calls *)part)->keys);
}

struct pass durations_pass(struct durations *durations)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = durations,
                         .part_size = sizeof(struct long_calls),
                         .location_size = sizeof(uint32_t),
                         .take_block = find_long_calls,
                         .combine = add_long_calls,
                         .free_part = free_long_calls};
}

void durations_mark_short(const struct durations *durations, const struct visit *visit, uint32_t *undecided,
                          uint8_t *is_short)
{
    const struct block_calls *found = visit->calls;
    int64_t limit = durations->limit;
    for (const struct call *call = found->calls + found->first_new; call < found->calls + found->count;
         call++)
        is_short[call->opener] = call->end - call->start < limit;
    for (const uint32_t *open = found->open; open < found->open + found->open_count; open++) {
        if (*open < found->first_new)
            continue;
        uint32_t serial = number_call(durations, visit->block, &found->calls[*open], undecided);
        is_short[found->calls[*open].opener] =
            serial && map_get(&durations->long_calls, map_pair(visit->block->location, serial)) == MAP_ABSENT;
    }
}

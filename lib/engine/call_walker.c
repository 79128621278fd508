#include "engine/call_walker.h"

struct open_calls {
    ARRAY(struct call) calls; /* outermost first */
};

static void put_away_open_calls(struct call_walker *walker)
{
    if (!walker->depth)
        return;
    struct open_calls *open = &walker->locations.items[walker->location];
    struct call *kept = array_reserve(&open->calls, open->calls.count + walker->depth);
    kept += open->calls.count;
    open->calls.count += walker->depth;
    for (uint32_t depth = 1, innermost = walker->depth; depth <= innermost; depth++)
        *kept++ = walker->calls.items[walker->stack.items[depth]];
}

/* Takes out as many open calls as the block could close, and not the whole of a deep stack. */
static void take_out_open_calls(struct call_walker *walker, const struct evt_block *block)
{
    struct open_calls *open = array_at(&walker->locations, block->location);
    size_t taken = min_size(open->calls.count, block->records.count);
    size_t left = open->calls.count - taken;
    size_t most = taken + block->records.count + 2;
    struct call *calls = array_reserve(&walker->calls, most);
    uint32_t *stack = array_reserve(&walker->stack, most);
    for (uint32_t i = 0; i <= taken; i++) {
        calls[i] = left + i ? open->calls.items[left + i - 1] : (struct call){.region = EVT_NONE};
        calls[i].parent = i ? i - 1 : 0;
        calls[i].opener = calls[i].closer = CALL_ELSEWHERE;
        stack[i] = i;
    }
    open->calls.count = left;
    if (block->last)
        array_free(&open->calls);
    walker->location = block->location;
    walker->depth = (uint32_t)taken;
    walker->found = (struct block_calls){.calls = calls,
                                         .first_new = (uint32_t)taken + 1,
                                         .base_depth = (uint32_t)left,
                                         .inside = array_reserve(&walker->inside, block->details.count + 1)};
}

/* To avoid branches, every record is stored both as the start of the next call and as the end of the
 * innermost one. Its kind only decides which of the two is kept. */
static void pair_records(struct call_walker *walker, const struct evt_block *block)
{
    static const struct {
        uint16_t unless_closes; /* CALL_ELSEWHERE, which overrides an index */
        int8_t step;
        uint8_t opens;
    } effects[] = {{CALL_ELSEWHERE, 0, 0}, {CALL_ELSEWHERE, 1, 1}, {0, -1, 0}};
    static const uint8_t effect_of[EVT_KIND_COUNT] = {
        [EVT_ENTER] = 1, [EVT_RESUME] = 1, [EVT_LEAVE] = 2, [EVT_CUT] = 2};

    const struct evt_record *restrict records = block->records.items;
    struct call *restrict calls = walker->calls.items;
    uint32_t *restrict top = &walker->stack.items[walker->depth];
    uint32_t next = walker->found.first_new;
    size_t i = 0;
    for (size_t detail = 0; detail <= block->details.count; detail++) {
        size_t end =
            detail < block->details.count ? (size_t)block->owners.items[detail] + 1 : block->records.count;
        for (; i < end; i++) {
            unsigned effect = effect_of[records[i].kind];
            uint32_t innermost = *top;
            calls[innermost].end = records[i].time;
            calls[innermost].closer = (uint16_t)(i | effects[effect].unless_closes);
            calls[next].start = records[i].time;
            calls[next].region = records[i].subject;
            calls[next].parent = innermost;
            calls[next].opener = (uint16_t)i;
            top[1] = next;
            next += effects[effect].opens;
            top += effects[effect].step;
        }
        walker->inside.items[detail] = *top;
    }
    calls[*top].closer = CALL_ELSEWHERE; /* it may have begun with the last record */
    walker->depth = (uint32_t)(top - walker->stack.items);
    walker->found.count = next;
    walker->found.open = walker->stack.items;
    walker->found.open_count = walker->depth + 1;
}

const struct block_calls *calls_of(struct call_walker *walker, const struct evt_block *block)
{
    put_away_open_calls(walker);
    take_out_open_calls(walker, block);
    pair_records(walker, block);
    return &walker->found;
}

const struct block_calls *calls_within(struct call_walker *walker, const struct evt_block *block)
{
    struct open_calls *open = array_at(&walker->locations, 0);
    struct evt_block alone = *block;
    alone.location = 0;
    array_extend(&open->calls, block->loose_ends.count); /* It cannot close more calls than that. */
    take_out_open_calls(walker, &alone);
    pair_records(walker, block);
    return &walker->found;
}

void call_walker_free(struct call_walker *walker)
{
    for (size_t i = 0; i < walker->locations.count; i++)
        array_free(&walker->locations.items[i].calls);
    array_free(&walker->locations);
    array_free(&walker->calls);
    array_free(&walker->stack);
    array_free(&walker->inside);
    *walker = (struct call_walker){0};
}

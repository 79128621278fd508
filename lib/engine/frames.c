#include "engine/frames.h"

/* The stack grows for this many records at a time, so that the loop over them need not check. */
enum { STRIDE = 256 };

void ledger_prepare(struct ledger *ledger, const struct evt_trace *trace)
{
    array_extend(&ledger->time, trace->regions.count + 1);
    array_reserve(&ledger->used, trace->regions.count + 2);
}

void ledger_clear(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->used.count; i++)
        ledger->time.items[ledger->used.items[i]] = 0;
    ledger->used.count = 0;
}

void ledger_free(struct ledger *ledger)
{
    array_free(&ledger->time);
    array_free(&ledger->used);
}

static inline bool is_stop(const struct evt_record *record, const uint32_t *roles, unsigned at)
{
    if (LIKELY(record->kind == EVT_ENTER || record->kind == EVT_LEAVE))
        return roles[record->subject] & at;
    return evt_has_fields(record->kind) && record->kind != EVT_ATTRIBUTE;
}

/* Without a branch on whether it enters or leaves, which is unpredictable. */
static inline void pass(struct frames *frames, const struct evt_record *record, struct ledger *ledger)
{
    if (ledger)
        ledger_add(ledger, frames->slots.items[frames->depth], record->time - frames->time);
    frames->time = record->time;
    frames->slots.items[frames->depth + 1] = record->subject + 1;
    frames->depth += (uint32_t)evt_opens(record->kind) - (uint32_t)evt_closes(record->kind);
    frames->named = frames->depth < frames->named ? frames->depth : frames->named;
}

/* Works on copies, which the compiler can keep in registers. */
static ALWAYS_INLINE size_t pass_stride(struct frames *frames, const struct evt_record *records, size_t index,
                                        size_t end, const struct stops *stops, struct ledger *ledger)
{
    const uint32_t *roles = stops ? stops->roles->of.items : NULL;
    unsigned at = stops ? stops->at : 0;
    struct frames here = *frames;
    struct ledger sums = ledger ? *ledger : (struct ledger){0};
    for (; index < end && !(stops && is_stop(&records[index], roles, at)); index++)
        pass(&here, &records[index], ledger ? &sums : NULL);
    frames->depth = here.depth;
    frames->named = here.named;
    frames->time = here.time;
    if (ledger)
        ledger->used.count = sums.used.count;
    return index;
}

size_t frames_skip(struct frames *frames, const struct evt_block *block, size_t index,
                   const struct stops *stops, struct ledger *ledger)
{
    size_t end;
    do {
        end = min_size(index + STRIDE, block->records.count);
        array_extend(&frames->slots, (size_t)frames->depth + STRIDE + 2);
        index = ledger ? pass_stride(frames, block->records.items, index, end, stops, ledger)
                       : pass_stride(frames, block->records.items, index, end, stops, NULL);
    } while (index == end && end < block->records.count);
    return index;
}

void frames_pass(struct frames *frames, const struct evt_block *block, size_t index, size_t end,
                 struct ledger *ledger)
{
    while (index < end) {
        size_t stride_end = min_size(index + STRIDE, end);
        array_extend(&frames->slots, (size_t)frames->depth + STRIDE + 2);
        index = ledger ? pass_stride(frames, block->records.items, index, stride_end, NULL, ledger)
                       : pass_stride(frames, block->records.items, index, stride_end, NULL, NULL);
    }
}

void frames_take(struct frames *frames, const struct evt_record *record, struct ledger *ledger)
{
    pass(frames, record, ledger);
}

void frames_advance(struct frames *frames, int64_t time, struct ledger *ledger)
{
    if (ledger)
        ledger_add(ledger, frames_region(frames) + 1, time - frames->time);
    frames->time = time;
}

uint32_t frames_node(struct frames *frames, struct call_tree *tree, const struct evt_trace *trace)
{
    array_extend(&frames->nodes, (size_t)frames->depth + 1);
    uint32_t *nodes = frames->nodes.items;
    for (; frames->named < frames->depth; frames->named++)
        nodes[frames->named + 1] =
            call_tree_child(tree, trace, nodes[frames->named], frames->slots.items[frames->named + 1] - 1);
    return nodes[frames->depth];
}

void frames_free(struct frames *frames)
{
    array_free(&frames->slots);
    array_free(&frames->nodes);
    *frames = (struct frames){0};
}

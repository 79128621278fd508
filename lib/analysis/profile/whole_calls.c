#include "analysis/profile/whole_calls.h"

static int64_t elapsed_before(const struct earlier_calls *earlier, const struct visit *visit, uint32_t index)
{
    if (index < visit->calls->first_new)
        return earlier->by_depth.items[visit->calls->base_depth + index].elapsed;
    const struct evt_record *opener = &visit->block->records.items[visit->calls->calls[index].opener];
    return opener->kind == EVT_RESUME ? evt_fields(visit->block, opener)->resume.elapsed : 0;
}

struct whole_call whole_call_at(const struct earlier_calls *earlier, const struct visit *visit,
                                uint32_t index)
{
    const struct call *call = &visit->calls->calls[index];
    int64_t elapsed = elapsed_before(earlier, visit, index);
    struct whole_call whole = {call->start - elapsed, elapsed + call->end - call->start, .is_complete = true};
    const struct evt_record *closer = &visit->block->records.items[call->closer];
    if (closer->kind == EVT_CUT) {
        const struct evt_cut *cut = &evt_fields(visit->block, closer)->cut;
        whole.length += cut->remaining;
        whole.is_complete = evt_cut_is_final(cut);
        whole.is_paused = cut->reason == EVT_CUT_PAUSED;
    }
    return whole;
}

void earlier_calls_update(struct earlier_calls *earlier, const struct visit *visit)
{
    const struct block_calls *calls = visit->calls;
    array_extend(&earlier->by_depth, (size_t)calls->base_depth + calls->open_count);
    for (uint32_t level = 1; level < calls->open_count; level++) {
        uint32_t index = calls->open[level];
        earlier->by_depth.items[calls->base_depth + level] =
            (struct open_call){calls->calls[index].region, elapsed_before(earlier, visit, index)};
    }
}

void earlier_calls_free(void *earlier)
{
    array_free(&((struct earlier_calls *)earlier)->by_depth);
}

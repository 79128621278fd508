#include "evt/match/handover.h"

/* All but the operation is the key. */
struct loose_end {
    int64_t rank, series, request, time, completes;
    struct held_operation operation;
};
enum { LOOSE_END_KEY_WORDS = 5 };

struct sorter *handovers_new(size_t memory)
{
    return sorter_new(LOOSE_END_KEY_WORDS, memory);
}

void handovers_add(struct sorter *handovers, int64_t request, struct held_operation operation)
{
    *(struct loose_end *)sorter_add(handovers, sizeof(struct loose_end)) =
        (struct loose_end){.rank = operation.posting.rank,
                           .series = operation.channel.series,
                           .request = request,
                           .time = operation.posting.time,
                           .completes = operation.detail != NO_DETAIL,
                           .operation = operation};
}

static bool completes(const struct loose_end *end, const struct loose_end *post)
{
    return end->completes && end->rank == post->rank && end->series == post->series &&
           end->request == post->request;
}

static void pass_on(struct sorter *operations, const struct loose_end *end)
{
    *(struct held_operation *)sorter_add(operations, sizeof end->operation) = end->operation;
}

bool handovers_join(struct sorter *handovers, struct sorter *operations, struct fault *fault)
{
    struct loose_end previous = {0};
    bool is_post_waiting = false;
    const void *item;
    enum step step;
    while ((step = sorter_next(handovers, &item, NULL, fault)) == STEP_ITEM) {
        struct loose_end end = *(const struct loose_end *)item;
        if (is_post_waiting && completes(&end, &previous))
            end.operation.posting = previous.operation.posting;
        else if (is_post_waiting)
            pass_on(operations, &previous);
        if (end.completes)
            pass_on(operations, &end);
        is_post_waiting = !end.completes;
        previous = end;
    }
    if (is_post_waiting)
        pass_on(operations, &previous);
    return step == STEP_END;
}

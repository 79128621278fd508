#include "evt/match/split_requests.h"

/* All members but the operation form the sort key. */
struct request_part {
    int64_t rank, series, request, time, completes;
    struct deferred_operation operation;
};
enum { PART_KEY_WORDS = 5 };

struct sorter *split_requests_new(size_t memory)
{
    return sorter_new(PART_KEY_WORDS, memory);
}

void split_requests_add(struct sorter *parts, int64_t request, struct deferred_operation operation)
{
    *(struct request_part *)sorter_add(parts, sizeof(struct request_part)) =
        (struct request_part){.rank = operation.rank,
                              .series = operation.channel.series,
                              .request = request,
                              .time = operation.posted_at,
                              .completes = operation.detail != NO_DETAIL,
                              .operation = operation};
}

static bool completes(const struct request_part *part, const struct request_part *post)
{
    return part->completes && part->rank == post->rank && part->series == post->series &&
           part->request == post->request;
}

static void pass_on(struct sorter *operations, const struct request_part *part)
{
    *(struct deferred_operation *)sorter_add(operations, sizeof part->operation) = part->operation;
}

bool split_requests_join(struct sorter *parts, struct sorter *operations, struct fault *fault)
{
    struct request_part previous = {0};
    bool is_post_waiting = false;
    const void *item;
    enum step step;
    while ((step = sorter_next(parts, &item, NULL, fault)) == STEP_ITEM) {
        struct request_part part = *(const struct request_part *)item;
        if (is_post_waiting && completes(&part, &previous))
            memcpy(&part.operation, &previous.operation, DEFERRED_KEY_WORDS * sizeof(int64_t));
        else if (is_post_waiting)
            pass_on(operations, &previous);
        if (part.completes)
            pass_on(operations, &part);
        is_post_waiting = !part.completes;
        previous = part;
    }
    if (is_post_waiting)
        pass_on(operations, &previous);
    return step == STEP_END;
}

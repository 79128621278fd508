/* Measures how long jobs wait between their launch and their start, and how many wait on a stream at once. */
#include "analysis/gpu/harvest.h"

enum { DELAY_MEMORY = 4 << 20, ALL_QUEUES = -1 };

struct delay_item {
    int64_t queue, delay;
};

static uint32_t queue_number(const struct harvest *harvest, uint32_t location)
{
    struct gpu_summary *summary = harvest->summary;
    struct place place = place_of(harvest->trace, summary->options.by, location);
    uint32_t number = map_number(&summary->queue_of_place, place.id);
    array_at(&summary->queues, number)->place = place;
    return number;
}

static struct gpu_queue *queue_at(struct gpu_summary *summary, int64_t number)
{
    return number == ALL_QUEUES ? &summary->all_queues : &summary->queues.items[number];
}

void queues_add_job(struct harvest *harvest, const struct gpu_job *job)
{
    struct gpu_summary *summary = harvest->summary;
    const struct evt_location *stream = &harvest->trace->locations.items[job->location];
    const struct moment moments[] = {
        {stream->rank, min_i64(job->launch.call.start, job->start), MOMENT_OF_LAUNCH, stream->base},
        {stream->rank, job->start, MOMENT_OF_START, stream->base}};
    for (size_t i = 0; i < COUNT_OF(moments); i++)
        *(struct moment *)sorter_add(harvest->moments, sizeof *moments) = moments[i];

    if (!summary->delays)
        summary->delays = sorter_new(2, DELAY_MEMORY);
    int64_t delay = max_i64(job->start - job->launch.call.end, 0);
    const int64_t queues[] = {ALL_QUEUES, queue_number(harvest, job->location)};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        *(struct delay_item *)sorter_add(summary->delays, sizeof(struct delay_item)) =
            (struct delay_item){queues[i], delay};
        queue_at(summary, queues[i])->launches++;
        queue_at(summary, queues[i])->total_delay += delay;
    }
}

void queues_take(struct harvest *harvest, const struct moment *moment, int64_t *depth)
{
    *depth += moment->kind == MOMENT_OF_LAUNCH ? 1 : -1;
    if (moment->kind != MOMENT_OF_LAUNCH)
        return;
    const int64_t queues[] = {ALL_QUEUES, queue_number(harvest, moment->location)};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        struct gpu_queue *queue = queue_at(harvest->summary, queues[i]);
        queue->found_empty += *depth == 1;
        queue->most_queued = max_i64(queue->most_queued, *depth);
    }
}

/* `position` counts the queue's delays from 0, shortest first. */
static void take_delay(struct gpu_queue *queue, int64_t position, int64_t delay)
{
    if (position == (queue->launches - 1) / 2)
        queue->median_delay = delay;
    if (position == queue->launches / 2)
        queue->median_delay += (delay - queue->median_delay) / 2;
    if (position * 10 < queue->launches * 9)
        queue->p90_delay = delay;
    queue->max_delay = delay;
}

bool queues_finish(struct gpu_summary *summary, struct fault *fault)
{
    int64_t queue = ALL_QUEUES, position = 0;
    const void *next;
    enum step step = STEP_END;
    while (summary->delays && (step = sorter_next(summary->delays, &next, NULL, fault)) == STEP_ITEM) {
        const struct delay_item *item = next;
        position = item->queue == queue ? position : 0;
        queue = item->queue;
        take_delay(queue_at(summary, queue), position++, item->delay);
    }
    return step == STEP_END;
}

#include "analysis/metrics/readings.h"

enum { KEY_WORDS = 2 };

/* A rank's readings in the file that have not been taken yet. */
struct reading_range {
    uint64_t next, end;
};

void readings_add(struct readings *readings, struct reading reading)
{
    pthread_mutex_lock(&readings->lock);
    if (!readings->sorter)
        readings->sorter = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    *(struct reading *)sorter_add(readings->sorter, sizeof reading) = reading;
    pthread_mutex_unlock(&readings->lock);
}

bool readings_seal(struct readings *readings, struct fault *fault)
{
    if (!spill_open(&readings->file, fault))
        return false;
    const void *item;
    enum step step;
    for (uint64_t index = 0; (step = sorter_next(readings->sorter, &item, NULL, fault)) == STEP_ITEM;
         index++) {
        const struct reading *reading = item;
        uint32_t number = map_number(&readings->rank_numbers, (uint64_t)reading->rank);
        if (number == readings->ranges.count)
            array_push(&readings->ranges)->next = index;
        readings->ranges.items[number].end = index + 1;
        spill_add(&readings->file, reading, sizeof *reading);
    }
    return spill_flush(&readings->file, fault) && step == STEP_END;
}

bool readings_take(struct readings *readings, uint32_t rank, int64_t before,
                   struct reading taken[READINGS_AT_ONCE], size_t *count, struct fault *fault)
{
    *count = 0;
    uint32_t number = map_get(&readings->rank_numbers, rank);
    if (number == MAP_ABSENT)
        return true;
    struct reading_range *range = &readings->ranges.items[number];
    size_t left = min_size((size_t)(range->end - range->next), READINGS_AT_ONCE);
    struct spill_extent extent = {.offset = range->next * sizeof *taken, .size = left * sizeof *taken};
    if (!spill_read(&readings->file, extent, taken, fault))
        return false;
    while (*count < left && taken[*count].time < before)
        ++*count;
    range->next += *count;
    return true;
}

void readings_free(struct readings *readings)
{
    sorter_free(readings->sorter);
    spill_close(&readings->file);
    map_free(&readings->rank_numbers);
    array_free(&readings->ranges);
}

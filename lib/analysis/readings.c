#include "analysis/readings.h"

#include <unistd.h>

#include "base/file.h"
#include "base/output.h"

enum { KEY_WORDS = 2 };

/* A rank's readings in the file that have not been taken yet. */
struct reading_range {
    uint64_t next, end;
};

void readings_add(struct readings *readings, struct reading reading)
{
    if (!readings->sorter)
        readings->sorter = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY);
    *(struct reading *)sorter_add(readings->sorter, sizeof reading) = reading;
}

bool readings_seal(struct readings *readings, struct fault *fault)
{
    readings->has_file = scratch_open(&readings->descriptor, fault);
    if (!readings->has_file)
        return false;
    struct output file = {0};
    output_to_descriptor(&file, readings->descriptor, scratch_folder());
    const void *item;
    enum step step;
    for (uint64_t index = 0; (step = sorter_next(readings->sorter, &item, NULL, fault)) == STEP_ITEM;
         index++) {
        const struct reading *reading = item;
        uint32_t number = map_number(&readings->rank_numbers, (uint64_t)reading->rank);
        if (number == readings->ranges.count)
            array_push(&readings->ranges)->next = index;
        readings->ranges.items[number].end = index + 1;
        output_write(&file, reading, sizeof *reading);
    }
    return output_commit(&file, fault) && step == STEP_END;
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
    if (!file_read_at(readings->descriptor, taken, left * sizeof *taken, range->next * sizeof *taken))
        return scratch_failed(fault);
    while (*count < left && taken[*count].time < before)
        ++*count;
    range->next += *count;
    return true;
}

void readings_free(struct readings *readings)
{
    sorter_free(readings->sorter);
    if (readings->has_file)
        close(readings->descriptor);
    map_free(&readings->rank_numbers);
    array_free(&readings->ranges);
}

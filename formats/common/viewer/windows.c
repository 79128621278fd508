#include "formats/common/viewer/windows.h"

#include "formats/common/viewer/arrows.h"

/* The usual sizes of records in JSON, without their names. */
enum { ENTER_SIZE = 62, LEAVE_SIZE = 12, ATTRIBUTE_SIZE = 10, RECORD_SIZE = 90, ARROW_SIZE = 130 };

/* Records are weighed in small groups, of which a window holds about this many. */
enum { GROUPS_PER_WINDOW = 1 << 14 };

struct group {
    int64_t time;
    uint64_t weight;
};

static size_t weight_of(const struct evt_trace *trace, const struct evt_block *block,
                        const struct evt_record *record)
{
    if (evt_closes(record->kind))
        return LEAVE_SIZE;
    if (evt_kinds[record->kind].table == EVT_REGIONS) {
        const struct evt_region *region = &trace->regions.items[record->subject];
        return ENTER_SIZE + strlen(region->name) + strlen(region->group);
    }
    if (record->kind == EVT_ATTRIBUTE) {
        struct evt_value value = evt_fields(block, record)->value;
        return ATTRIBUTE_SIZE + strlen(trace->names.items[record->subject]) +
               (evt_is_number(value) ? 0 : strlen(evt_text(block, value)));
    }
    return RECORD_SIZE + (arrows_end_at(record->kind) ? ARROW_SIZE : 0);
}

static bool weigh(const struct visit *visit, struct fault *fault)
{
    struct windows *windows = visit->result;
    const struct evt_block *block = visit->block;
    struct group *group = NULL;
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (!group || group->weight > windows->window_weight / GROUPS_PER_WINDOW) {
            group = sorter_add(windows->weights, sizeof *group);
            *group = (struct group){.time = record->time};
        }
        group->weight += weight_of(visit->trace, block, record);
    }
    return sorter_ok(windows->weights, fault);
}

static bool plan(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    struct windows *windows = result;
    uint64_t before = 0; /* the window's weight before the time of `latest` */
    struct group latest = {0};
    const void *item;
    enum step step = STEP_END;
    while ((step = sorter_next(windows->weights, &item, NULL, fault)) == STEP_ITEM) {
        const struct group *group = item;
        if (group->time != latest.time) {
            before += latest.weight;
            latest = (struct group){.time = group->time};
        }
        latest.weight += group->weight;
        if (before && before + latest.weight > windows->window_weight) {
            *array_push(&windows->ends) = latest.time;
            before = 0;
        }
    }
    sorter_free(windows->weights);
    windows->weights = NULL;
    return step == STEP_END;
}

struct pass windows_pass(struct windows *windows, uint64_t window_weight)
{
    windows->window_weight = window_weight;
    windows->weights = sorter_new(1, SORTER_USUAL_MEMORY / 2);
    return (struct pass){.needs = PASS_ONE_AT_A_TIME, .result = windows, .take_block = weigh, .finish = plan};
}

size_t windows_find(const struct windows *windows, int64_t time)
{
    size_t low = 0;
    for (size_t high = windows->ends.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (windows->ends.items[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void windows_free(struct windows *windows)
{
    sorter_free(windows->weights);
    windows->weights = NULL;
    array_free(&windows->ends);
}

#include "formats/common/gpu/memory_gauges.h"

#include <inttypes.h>

enum { KEY_WORDS = 3, SORTER_MEMORY = 8 << 20 };

struct sorter *memory_changes_new(void)
{
    return sorter_new(KEY_WORDS, SORTER_MEMORY);
}

uint32_t memory_gauge_define(struct evt_trace *trace, const char *name, int64_t device)
{
    char *scope = device < 0 ? memory_printf("host") : memory_printf("GPU %" PRId64, device);
    uint32_t gauge =
        evt_define_counter(trace, &(struct evt_counter){.name = name, .unit = "B", .scope = scope});
    free(scope);
    return gauge;
}

/* What was allocated before the recording is not known, so freeing it leaves the level at 0. */
bool memory_gauges_write(struct sorter *changes, struct evt_trace *trace, struct timeline *timeline,
                         process_slot_finder *slot_of, void *context, struct fault *fault)
{
    struct memory_change previous = {.process = EVT_UNKNOWN};
    uint32_t gauge = EVT_NONE;
    int64_t level = 0;
    const void *item;
    enum step step;
    while ((step = sorter_next(changes, &item, NULL, fault)) == STEP_ITEM) {
        const struct memory_change *change = item;
        if (change->process != previous.process || change->device != previous.device) {
            gauge = memory_gauge_define(trace, MEMORY_ALLOCATED, change->device);
            level = 0;
        }
        previous = *change;
        if (__builtin_add_overflow(level, change->bytes, &level) || level < 0)
            level = 0;
        timeline_point(timeline, slot_of(context, change->process), change->time, EVT_COUNTER, gauge)->value =
            evt_integer(level);
    }
    return step == STEP_END;
}

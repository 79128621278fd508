#include "analysis/info/dump_definitions.h"

#include <inttypes.h>

#include "base/files/output.h"

const struct dump_flag dump_flags[] = {
    {"unaligned", EVT_UNALIGNED}, {"partial", EVT_PARTIAL}, {"unrelated_ranks", EVT_UNRELATED_RANKS}, {0}};

/* Every row repeats the members, so ranks that rise in equal steps are written as FIRST-LAST or
 * FIRST-LAST/STEP. */
static void write_members(struct output *text, const uint32_t *members, uint32_t size)
{
    for (uint32_t first = 0, last = 0; first < size; first = ++last) {
        uint32_t step =
            first + 1 < size && members[first + 1] > members[first] ? members[first + 1] - members[first] : 0;
        while (step && last + 1 < size && members[last + 1] == members[last] + step)
            last++;
        output_printf(text, "%s%" PRIu32, first ? "," : "", members[first]);
        if (last > first)
            output_printf(text, "-%" PRIu32, members[last]);
        if (step > 1)
            output_printf(text, "/%" PRIu32, step);
    }
}

static const char *keep(struct dump_definitions *definitions, struct output *text)
{
    size_t size = text->buffer.count;
    text->buffer.count = 0;
    return size ? arena_copy(&definitions->arena, text->buffer.items, size) : NULL;
}

void dump_definitions_make(struct dump_definitions *definitions, const struct evt_trace *trace)
{
    struct output text;
    output_to_memory(&text);
    for (size_t id = 0; id < trace->communicators.count; id++) {
        const struct evt_communicator *communicator = &trace->communicators.items[id];
        output_printf(&text, "identity=%" PRId64 " hidden=%d members=", communicator->identity,
                      communicator->hidden);
        write_members(&text, communicator->members, communicator->size);
        *array_push(&definitions->communicators) = keep(definitions, &text);
    }
    for (size_t id = 0; id < trace->counters.count; id++) {
        const struct evt_counter *counter = &trace->counters.items[id];
        output_printf(&text, "mode=%s at_calls=%d unit=%s", evt_counter_mode_names[counter->mode],
                      counter->at_calls, counter->unit);
        *array_push(&definitions->counters) = keep(definitions, &text);
    }
    for (const struct dump_flag *flag = dump_flags; flag->word; flag++)
        if (trace->flags & flag->flag)
            output_printf(&text, "%s%s", text.buffer.count ? " " : "", flag->word);
    definitions->flags = keep(definitions, &text);
    output_discard(&text);
}

void dump_definitions_free(struct dump_definitions *definitions)
{
    array_free(&definitions->communicators);
    array_free(&definitions->counters);
    arena_free(&definitions->arena);
}

#include "formats/chrome/gpu_details.h"

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/common/gpu/memory_gauges.h"

enum { RECENT_LAUNCHES = 1 << 12 };

struct recent_launch {
    int64_t id;
    uint32_t process_from_one;
};

uint32_t gpu_details_name(struct gpu_details *details, enum gpu_detail_name name)
{
    static const char *const names[DETAIL_NAME_COUNT] = {"launch", "direction", "bytes"};
    if (!details->names_from_one[name])
        details->names_from_one[name] = evt_define_name(details->trace, names[name]) + 1;
    return details->names_from_one[name] - 1;
}

static struct timeline *timeline_of(const struct gpu_details *details)
{
    return details->roster->shared->timeline;
}

/* Returns the slot in which the launch is remembered, or NULL if the event has no correlation id. */
static struct recent_launch *link_launch(struct gpu_details *details, enum evt_link_end end, int64_t *id)
{
    if (!attributes_integer(details->attributes, CLUE_CORRELATION, id))
        return NULL;
    timeline_attach(timeline_of(details), AFTER_ENTER, EVT_LINK, gpu_details_name(details, DETAIL_LAUNCH))
        ->link = (struct evt_link){.end = end, .type = EVT_LAUNCH, .id = *id};
    return array_at(&details->recent_launches, (uint64_t)*id % RECENT_LAUNCHES);
}

void gpu_details_of_launch(struct gpu_details *details, const struct chrome_thread *thread)
{
    int64_t id;
    struct recent_launch *recent = link_launch(details, EVT_LINK_FROM, &id);
    if (!recent)
        return;
    *recent = (struct recent_launch){id, thread->process + 1};
    roster_process(details->roster, thread)->is_worker = true;
}

/* Finds the process that launches a device's work. The ranks of a merged file use the same correlation ids,
 * so a single launch proves little, and the majority decides. */
static void vote_for_launcher(struct chrome_process *device, uint32_t launcher)
{
    if (!device->launcher_lead)
        device->launcher = launcher;
    if (device->launcher == launcher)
        device->launcher_lead++;
    else
        device->launcher_lead--;
}

/* Returns the size of one of PyTorch's scalar types, or 0. */
static int64_t element_size(const char *type)
{
    static const struct {
        const char *prefix;
        int64_t size;
    } types[] = {{"Float8", 1},        {"Float4", 1}, {"Float", 4},  {"BFloat16", 2},    {"Half", 2},
                 {"Double", 8},        {"Long", 8},   {"Int", 4},    {"Short", 2},       {"Byte", 1},
                 {"Char", 1},          {"Bool", 1},   {"UInt16", 2}, {"UInt32", 4},      {"UInt64", 8},
                 {"QInt32", 4},        {"QInt8", 1},  {"QUInt8", 1}, {"ComplexHalf", 4}, {"ComplexFloat", 8},
                 {"ComplexDouble", 16}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_starts_with(type, types[i].prefix))
            return types[i].size;
    return 0;
}

/* Returns the bytes that a collective's kernel takes in or gives out, or EVT_UNKNOWN. */
static int64_t collective_bytes(const struct attributes *attributes, enum arg_clue elements)
{
    int64_t count, bytes;
    if (!attributes_integer(attributes, elements, &count))
        return EVT_UNKNOWN;
    int64_t size = element_size(json_text(attributes->clues[CLUE_DATA_TYPE]));
    return size && !__builtin_mul_overflow(count, size, &bytes) ? bytes : EVT_UNKNOWN;
}

/* PyTorch's own arg is called "bytes" already. MTIA has "size", and XLA a text such as "size:512 dest:0". */
static int64_t copied_bytes(const struct attributes *attributes)
{
    int64_t bytes = EVT_UNKNOWN;
    const char *size = strstr(json_text(attributes->clues[CLUE_XLA_COPY]), "size:");
    if (size)
        decimal_scaled(size + strlen("size:"), size + strlen(size), 0, &bytes);
    else
        attributes_integer(attributes, CLUE_SIZE, &bytes);
    return bytes;
}

void gpu_details_of_work(struct gpu_details *details, const struct chrome_thread *stream,
                         struct chrome_region region)
{
    if (region.direction)
        timeline_text(timeline_of(details), gpu_details_name(details, DETAIL_DIRECTION), EVT_TEXT,
                      region.direction, strlen(region.direction));
    int64_t bytes = region.category == EVT_CLASS_COPY
                        ? copied_bytes(details->attributes)
                        : collective_bytes(details->attributes, CLUE_ELEMENTS_IN);
    if (bytes >= 0)
        timeline_number(timeline_of(details), gpu_details_name(details, DETAIL_BYTES), evt_integer(bytes));
    int64_t id;
    const struct recent_launch *recent = link_launch(details, EVT_LINK_TO, &id);
    if (recent && recent->process_from_one && recent->id == id)
        vote_for_launcher(roster_process(details->roster, stream), recent->process_from_one - 1);
}

/* Returns NULL for traces from before 2024, which do not name the group. */
static const char *process_group_of(const struct gpu_details *details)
{
    const char *name = json_text(details->attributes->clues[CLUE_GROUP_NAME]);
    const char *ranks = json_text(details->attributes->clues[CLUE_GROUP_RANKS]);
    if (!*name && !*ranks)
        return NULL;
    char *text = memory_printf("group %s %s", name, ranks);
    uint32_t number = interner_add(&details->roster->process_groups, text, strlen(text));
    free(text);
    return details->roster->process_groups.keys.items[number].bytes;
}

void gpu_details_of_collective(struct gpu_details *details, const struct chrome_thread *stream,
                               const char *name, struct evt_span span)
{
    const struct attributes *attributes = details->attributes;
    const char *stated = json_text(attributes->clues[CLUE_COLLECTIVE]);
    enum evt_operation operation = collective_operation_named(*stated ? stated : name);
    bool is_point_to_point = *stated && operation == EVT_OPERATION_OTHER;
    if (is_point_to_point)
        return;
    struct chrome_roster *roster = details->roster;
    struct collective_stream_key key = {.source = roster->series,
                                        .process = stream->process,
                                        .stream = stream->slots[TRACK_THREAD],
                                        .name = stream - roster->threads.items,
                                        .group = process_group_of(details)};
    gpu_collectives_add(roster->collectives, &key,
                        (struct collective_kernel){span, operation,
                                                   collective_bytes(attributes, CLUE_ELEMENTS_IN),
                                                   collective_bytes(attributes, CLUE_ELEMENTS_OUT)});
}

/* PyTorch gives the host's memory the device -1. */
static uint32_t memory_gauge(struct gpu_details *details, int32_t device, enum arg_clue total)
{
    uint64_t key = map_pair((uint32_t)device, total);
    const char *name = total == CLUE_ALLOCATED ? MEMORY_ALLOCATED : "memory reserved";
    if (map_get(&details->memory_gauges, key) == MAP_ABSENT)
        map_put(&details->memory_gauges, key, memory_gauge_define(details->trace, name, device));
    return map_get(&details->memory_gauges, key);
}

void gpu_details_of_instant(struct gpu_details *details)
{
    static const enum arg_clue totals[] = {CLUE_ALLOCATED, CLUE_RESERVED};
    int64_t device, bytes;
    if (!attributes_integer(details->attributes, CLUE_MEMORY_DEVICE, &device))
        return;
    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        /* The host's allocator reserves nothing, and says 0. */
        bool is_measured = device >= 0 || totals[i] == CLUE_ALLOCATED;
        if (is_measured && attributes_integer(details->attributes, totals[i], &bytes))
            timeline_attach(timeline_of(details), AFTER_ENTER, EVT_COUNTER,
                            memory_gauge(details, (int32_t)device, totals[i]))
                ->value = evt_integer(bytes);
    }
}

void gpu_details_free(struct gpu_details *details)
{
    array_free(&details->recent_launches);
    map_free(&details->memory_gauges);
}

#include "formats/rocprof/recording.h"

#include "base/text/text.h"
#include "engine/classify.h"
#include "formats/common/gpu/memory_gauges.h"

enum { ALLOCATION_KEY_WORDS = 3, ALLOCATION_MEMORY = 8 << 20 };

/* Where HSA is traced, work has the id of the HSA call that rang the queue's doorbell or began the copy. */
static bool submits_work(const char *function)
{
    return (text_starts_with(function, "hip") && gpu_call_launches(function)) ||
           text_starts_with(function, "hsa_signal_store_") ||
           text_starts_with(function, "hsa_amd_memory_async_copy") ||
           text_equals(function, "hsa_amd_memory_fill") || text_equals(function, "hsa_memory_copy");
}

struct amd_name amd_name_call(struct import *import, const char *domain, const char *function)
{
    if (domain && text_starts_with(domain, "MARKER"))
        return (struct amd_name){.role = AMD_MARKER};
    bool is_runtime = domain && (text_starts_with(domain, "HIP") || text_starts_with(domain, "HSA"));
    struct evt_region region = {
        .name = function, .group = domain, .category = is_runtime ? EVT_CLASS_GPU_API : EVT_CLASS_USER};
    return (struct amd_name){import_region(import, &region), submits_work(function) ? AMD_LAUNCH : AMD_CALL};
}

/* The runtime does small copies and fills with kernels of its own. */
struct amd_name amd_name_kernel(struct import *import, const char *name)
{
    if (text_starts_with(name, "__amd_rocclr_copy") || text_starts_with(name, "__amd_rocclr_fill"))
        return amd_name_copy(import, name);
    struct evt_region region = {.name = name, .group = "kernel"};
    bool communicates = classify_region(&region) == EVT_CLASS_GPU_COMMUNICATION;
    return (struct amd_name){import_region(import, &region), communicates ? AMD_COLLECTIVE : AMD_KERNEL,
                             collective_operation_named(name)};
}

struct amd_name amd_name_copy(struct import *import, const char *name)
{
    struct evt_region region = {.name = name, .group = "memcpy"};
    return (struct amd_name){import_region(import, &region), AMD_COPY, .direction = copy_direction(name)};
}

struct amd_process *amd_find_process(struct amd_reader *reader, const void *id, size_t size)
{
    struct amd_recording *recording = reader->recording;
    uint32_t number = interner_add(&recording->process_ids, id, size);
    if (number == recording->processes.count)
        *array_push(&recording->processes) =
            (struct amd_process){.key = (int64_t)map_pair(recording->number, number),
                                 .pid = EVT_UNKNOWN,
                                 .rank = EVT_NONE,
                                 .span = {INT64_MAX, INT64_MIN}};
    return &recording->processes.items[number];
}

static void cover(struct amd_process *process, struct evt_span span)
{
    process->span.start = min_i64(process->span.start, span.start);
    process->span.end = max_i64(process->span.end, max_i64(span.start, span.end));
}

/* Every process counts its correlation ids from 1, and a rank may have several processes. So the process is
 * mixed into the id. */
static void add_link(struct amd_reader *reader, const struct amd_event *event, enum evt_link_end end)
{
    uint64_t process = reader->recording->number + ((uint64_t)(uint32_t)event->process->key << 14);
    if (event->correlation)
        gpu_link(reader->timeline, &reader->names, end, event->correlation ^ (int64_t)(process << 40));
}

static uint32_t slot_on_host(struct amd_reader *reader, const struct amd_event *event)
{
    cover(event->process, event->span);
    return location_slots_find(
        &reader->slots, &(struct location_key){.process = event->process->key, .thread = event->thread});
}

void amd_add_call(struct amd_reader *reader, const struct amd_event *event, struct amd_name name)
{
    timeline_interval(reader->timeline, slot_on_host(reader, event), event->span.start, event->span.end,
                      name.region);
    if (name.role == AMD_LAUNCH)
        add_link(reader, event, EVT_LINK_FROM);
}

void amd_add_marker(struct amd_reader *reader, const struct amd_event *event, const char *text, size_t size)
{
    size_t name_size = name_size_without_suffix(text, size);
    uint32_t region = region_cache_find(&reader->markers, text, name_size);
    uint32_t slot = slot_on_host(reader, event);
    if (event->span.start == event->span.end)
        timeline_point(reader->timeline, slot, event->span.start, EVT_INSTANT, region);
    else
        timeline_interval(reader->timeline, slot, event->span.start, event->span.end, region);
    name_suffix_add_attributes(&reader->names.suffix_keys, reader->timeline, text + name_size);
}

/* A barrier only waits for other work, so it goes to a lane of its stream. */
static struct location_key stream_of(const struct amd_event *event, struct amd_name name, int64_t agent)
{
    return (struct location_key){event->process->key, EVT_GPU_STREAM, (uint32_t)agent,
                                 (uint32_t)event->thread, .lane = name.role == AMD_BARRIER};
}

/* Work that the profiler failed to measure has the time 0. It is dropped, and then this returns false. */
static bool add_work(struct amd_reader *reader, const struct amd_event *event, struct amd_name name,
                     int64_t agent)
{
    if (!event->span.start || !event->span.end) {
        reader->untimed_work++;
        return false;
    }
    struct amd_process *process = event->process;
    struct location_key key = stream_of(event, name, agent);
    cover(process, event->span);
    process->uses_gpu = true;
    process->device = agent;
    timeline_interval(reader->timeline, location_slots_find(&reader->slots, &key), event->span.start,
                      event->span.end, name.region);
    return true;
}

/* AMD's grid counts work-items. Ours counts workgroups, as it does for other GPUs. */
static void add_dimensions(struct amd_reader *reader, const struct amd_kernel *kernel)
{
    int64_t grid[3];
    for (size_t i = 0; i < COUNT_OF(grid); i++) {
        if (kernel->work_items[i] <= 0 || kernel->workgroup[i] <= 0)
            return;
        grid[i] = (kernel->work_items[i] - 1) / kernel->workgroup[i] + 1;
    }
    gpu_dimensions(reader->timeline, reader->names.grid, grid);
    gpu_dimensions(reader->timeline, reader->names.block, kernel->workgroup);
}

void amd_add_kernel(struct amd_reader *reader, const struct amd_event *event, struct amd_name name,
                    const struct amd_kernel *kernel)
{
    if (!add_work(reader, event, name, kernel->agent))
        return;
    add_dimensions(reader, kernel);
    gpu_transfer(reader->timeline, &reader->names, EVT_UNKNOWN, name.direction);
    if (kernel->shared_memory > 0)
        timeline_number(reader->timeline, reader->names.shared_memory, evt_integer(kernel->shared_memory));
    if (name.role != AMD_BARRIER)
        add_link(reader, event, EVT_LINK_TO);
    if (name.role == AMD_COLLECTIVE) {
        struct location_key stream = stream_of(event, name, kernel->agent);
        gpu_collectives_add_on(reader->collectives, reader->recording->number, &stream, event->span,
                               name.operation);
    }
}

/* A copy belongs to the GPU at one of its ends. CPUs are agents too, but must not become devices, so a copy
 * within the host goes to the GPU that the process uses. */
void amd_add_copy(struct amd_reader *reader, const struct amd_event *event, struct amd_name name,
                  struct amd_copy copy)
{
    const char *direction = name.direction ? name.direction : "";
    int64_t agent = text_equals(direction, "HtoD") ? copy.destination : copy.source;
    if (text_equals(direction, "HtoH") && event->process->uses_gpu)
        agent = event->process->device;
    if (!add_work(reader, event, name, agent))
        return;
    bool is_between_gpus = text_equals(direction, "DtoD") && copy.source != copy.destination;
    gpu_transfer(reader->timeline, &reader->names, copy.bytes, is_between_gpus ? "PtoP" : name.direction);
    add_link(reader, event, EVT_LINK_TO);
}

/* Memory */

void amd_add_allocation(struct amd_reader *reader, struct amd_allocation allocation)
{
    if (!reader->allocations)
        reader->allocations = sorter_new(ALLOCATION_KEY_WORDS, ALLOCATION_MEMORY);
    *(struct amd_allocation *)sorter_add(reader->allocations, sizeof allocation) = allocation;
}

static struct amd_process *process_with_key(struct amd_reader *reader, int64_t key)
{
    return &reader->recording->processes.items[(uint32_t)key];
}

static uint32_t main_thread_of(void *context, int64_t process)
{
    struct amd_reader *reader = context;
    return location_slots_find(
        &reader->slots,
        &(struct location_key){.process = process, .thread = process_with_key(reader, process)->pid});
}

/* Without the list of agents, the GPUs are those that did some work. */
static void label_working_gpus(struct amd_reader *reader)
{
    struct amd_recording *recording = reader->recording;
    for (size_t slot = 0; slot < reader->slots.keys.keys.count; slot++) {
        const struct location_key *key = location_slots_key(&reader->slots, slot);
        if (key->kind == EVT_GPU_STREAM && key->process >> 32 == recording->number &&
            !labels_get(&recording->gpu_models, key->device))
            labels_set(&recording->gpu_models, key->device, "GPU");
    }
}

/* A row that frees memory gives only an address. Sorted by address and time, it follows the allocation that
 * it undoes. */
static bool pair_allocations(struct amd_reader *reader, struct sorter *changes, struct fault *fault)
{
    struct amd_allocation held = {.bytes = EVT_UNKNOWN};
    const void *item;
    enum step step;
    while ((step = sorter_next(reader->allocations, &item, NULL, fault)) == STEP_ITEM) {
        const struct amd_allocation *next = item;
        bool frees_held = next->bytes < 0 && held.bytes >= 0 && next->process == held.process &&
                          next->address == held.address;
        if (next->bytes >= 0 || frees_held) {
            int64_t agent = frees_held ? held.agent : next->agent;
            bool is_gpu = labels_get(&reader->recording->gpu_models, agent) != NULL;
            *memory_changes_add(changes) =
                (struct memory_change){next->process, is_gpu ? agent : EVT_UNKNOWN, next->time,
                                       frees_held ? -held.bytes : next->bytes};
            cover(process_with_key(reader, next->process), (struct evt_span){next->time, next->time});
        }
        held = *next;
    }
    return step == STEP_END;
}

bool amd_end_recording(struct amd_reader *reader, struct fault *fault)
{
    if (!reader->allocations)
        return timeline_ok(reader->timeline, fault);
    label_working_gpus(reader);
    struct sorter *changes = memory_changes_new();
    bool done =
        pair_allocations(reader, changes, fault) &&
        memory_gauges_write(changes, reader->import->trace, reader->timeline, main_thread_of, reader, fault);
    sorter_free(changes);
    sorter_free(reader->allocations);
    reader->allocations = NULL;
    return done;
}

/* Makes operations where GPU streams and the threads that drive them depend on each other.
 *
 * On a stream, an operation fills the time before each job, and the job is the gap that follows it. A thread
 * gets points: operations without length, at launches, at the ends of calls that may wait for the GPU, and
 * around stretches without a record, in which it may wait for another thread. join/gpu.c finds out which of
 * them did wait. */
#include "analysis/gpu/host_calls.h"
#include "analysis/waits/collect/collector.h"

/* A shorter stretch without records is never taken for a wait of one thread for another. */
enum { SHORTEST_SILENCE_NS = 100000 };

enum host_trait {
    TRAIT_KNOWN = 1,
    TRAIT_RUNTIME = 2,
    TRAIT_LAUNCHES = 4,
    TRAIT_AWAITS = 8,
    TRAIT_INPUT = 16
};

static const struct evt_region *region_of(const struct collector *collector, uint32_t region)
{
    return &collector->visit->trace->regions.items[region];
}

static unsigned traits_of(struct collector *collector, uint32_t id)
{
    uint8_t *traits = array_at(&collector->gpu.traits, id);
    if (!*traits) {
        const struct evt_region *region = region_of(collector, id);
        *traits = TRAIT_KNOWN | (region->category == EVT_CLASS_GPU_API ? TRAIT_RUNTIME : 0) |
                  (call_launches(region) ? TRAIT_LAUNCHES : 0) |
                  (call_awaits_gpu(region) ? TRAIT_AWAITS : 0) |
                  (call_loads_input(region->name) ? TRAIT_INPUT : 0);
    }
    return *traits;
}

static void add_event(struct collector *collector, enum gpu_event_kind kind, int64_t time, uint32_t operation,
                      int64_t other_time)
{
    *array_push(&collector->gpu.events) = (struct gpu_event){
        {collector->rank, time, kind}, collector->visit->block->location, operation, other_time};
}

/* The key under which a launch and its jobs sort together. */
static struct gpu_event link_event(const struct collector *collector, const struct evt_record *record)
{
    const struct evt_link *link = &evt_fields(collector->visit->block, record)->link;
    return (struct gpu_event){{(int64_t)map_pair(collector->rank, record->subject), link->id, link->end},
                              collector->visit->block->location};
}

static bool is_launch_link(const struct collector *collector, const struct evt_record *record,
                           enum evt_link_end end)
{
    const struct evt_link *link =
        record->kind == EVT_LINK ? &evt_fields(collector->visit->block, record)->link : NULL;
    return link && link->type == EVT_LAUNCH && link->end == end;
}

static void begin_job(struct collector *collector, int64_t start)
{
    struct walker *walker = collector->walker;
    if (!walker->segment_count)
        walker->strand.span.start = walker->strand.window.start = walker->free_since = walker->time = start;
    end_stretch(collector, EVT_NONE);
    walker->gpu.operation = add_operation(collector, (struct evt_span){walker->time, start}, 0,
                                          OPERATION_COVERED | OPERATION_AWAITS_JOB);
    walker->gpu.since = walker->time = start;
    walker->gpu.link.operation = 0;
    walker->strand.has_gpu_work = true;
}

static void end_job(struct collector *collector, int64_t end)
{
    struct gpu_walker *stream = &collector->walker->gpu;
    add_event(collector, GPU_JOB_STARTS, stream->since, stream->operation, end);
    add_event(collector, GPU_JOB_ENDS, end, stream->operation, end);
    if (stream->link.operation) {
        stream->link.time = end;
        *array_push(&collector->gpu.links) = stream->link;
    }
}

static bool is_job(const struct evt_region *region)
{
    return region->category == EVT_CLASS_GPU_KERNEL || region->category == EVT_CLASS_GPU_COMMUNICATION ||
           region->category == EVT_CLASS_COPY;
}

void take_stream_record(struct collector *collector, const struct evt_record *record)
{
    struct gpu_walker *stream = &collector->walker->gpu;
    bool opens = evt_opens(record->kind), closes = evt_closes(record->kind);
    if (stream->depth && (opens || closes))
        account_until(collector, record->time);
    if (opens && (stream->depth || is_job(region_of(collector, record->subject))) && !stream->depth++)
        begin_job(collector, record->time);
    else if (closes && stream->depth && !--stream->depth)
        end_job(collector, record->time);
    call_cursor_pass(&collector->cursor, record);
    if (stream->depth && is_launch_link(collector, record, EVT_LINK_TO)) {
        stream->link = link_event(collector, record);
        stream->link.operation = stream->operation;
    } else if (stream->depth && record->kind == EVT_COLLECTIVE) {
        collect_record(collector, record);
    }
}

static uint32_t add_point(struct collector *collector, int64_t time)
{
    add_thread_operation(collector, (struct evt_span){time, time}, collector->walker->boundary);
    return collector->walker->strand.last;
}

static void take_silence(struct collector *collector, int64_t until)
{
    struct walker *walker = collector->walker;
    int64_t since = walker->gpu.last_record;
    if (walker->gpu.has_records && until - since < SHORTEST_SILENCE_NS)
        return;
    if (walker->gpu.has_records)
        add_event(collector, GPU_SILENCE_BEGINS, since, add_point(collector, since), until);
    add_event(collector, GPU_SILENCE_ENDS, until, add_point(collector, until), since);
}

/* A call that only launches may still block, on a copy from pageable memory or on a full queue. */
static void end_runtime_call(struct collector *collector, const struct evt_record *record)
{
    const struct gpu_walker *thread = &collector->walker->gpu;
    const char *name = region_of(collector, record->subject)->name;
    enum gpu_event_kind kind = GPU_LAUNCH_RETURNS;
    if (traits_of(collector, record->subject) & TRAIT_AWAITS)
        kind = strstr(name, "Device") || strstr(name, "Ctx") ? GPU_DEVICE_SYNC_ENDS : GPU_SYNC_ENDS;
    else if (record->time - thread->since <= GPU_HANDOVER_NS)
        return;
    if (collector->walker->strand.last != thread->operation)
        return;
    add_event(collector, kind, record->time, add_point(collector, record->time), thread->since);
    collector->walker->last.flags |= kind == GPU_LAUNCH_RETURNS ? OPERATION_ENDS_LAUNCH : 0;
}

static void take_runtime_boundary(struct collector *collector, const struct evt_record *record)
{
    struct gpu_walker *thread = &collector->walker->gpu;
    if (evt_closes(record->kind)) {
        if (thread->depth && !--thread->depth && thread->operation)
            end_runtime_call(collector, record);
    } else if (thread->depth) {
        thread->depth++;
    } else if (traits_of(collector, record->subject) & (TRAIT_RUNTIME | TRAIT_AWAITS)) {
        bool matters = traits_of(collector, record->subject) & (TRAIT_LAUNCHES | TRAIT_AWAITS);
        thread->operation = matters ? add_point(collector, record->time) : 0;
        thread->since = record->time;
        thread->depth = 1;
    }
}

static void take_launch(struct collector *collector, const struct evt_record *record)
{
    struct walker *walker = collector->walker;
    struct gpu_event event = link_event(collector, record);
    if (walker->call.roles)
        event.operation = current_operation(collector, record->time);
    else
        event.operation = walker->gpu.depth ? walker->gpu.operation : add_point(collector, record->time);
    if (!event.operation)
        return;
    walker->strand.has_gpu_work = true;
    *array_push(&collector->gpu.links) = event;
}

/* Loading a batch counts as one activity, whatever it calls, because it can only be moved aside as a whole.
 */
static void take_input_boundary(struct collector *collector, const struct evt_record *record)
{
    struct gpu_walker *thread = &collector->walker->gpu;
    if (evt_closes(record->kind)) {
        thread->input_depth -= thread->input_depth > 0;
    } else if (thread->input_depth) {
        thread->input_depth++;
    } else if (traits_of(collector, record->subject) & TRAIT_INPUT) {
        account_until(collector, record->time);
        thread->input_depth = 1;
        thread->input_code = code_of(collector, collector->cursor.next);
    }
}

void take_driver_record(struct collector *collector, const struct evt_record *record)
{
    struct walker *walker = collector->walker;
    bool is_boundary = evt_opens(record->kind) || evt_closes(record->kind);
    if (is_launch_link(collector, record, EVT_LINK_FROM) && !walker->is_paused)
        take_launch(collector, record);
    if (!is_boundary && record->kind != EVT_GAP)
        return;
    bool is_free = !walker->call.roles && !walker->is_paused;
    if (walker->gpu.input_depth && is_accounting(collector)) {
        time_ledger_add(&collector->stretch, walker->gpu.input_code, record->time - walker->time);
        walker->time = record->time;
    }
    if (is_free && !walker->gpu.depth && !walker->gpu.input_depth && !walker->strand.uses_mpi &&
        !walker->strand.uses_openmp)
        take_silence(collector, record->time);
    walker->gpu.has_records = true;
    walker->gpu.last_record = record->time;
    if (is_boundary && (is_free || walker->gpu.depth))
        take_runtime_boundary(collector, record);
    if (is_boundary)
        take_input_boundary(collector, record);
}

void end_driver(struct collector *collector)
{
    struct walker *walker = collector->walker;
    bool is_main = collector->visit->trace->locations.items[collector->visit->block->location].thread == 0;
    walker->strand.is_bystander = !is_main && !walker->strand.has_gpu_work && !walker->strand.uses_mpi;
    if (!walker->is_paused && !walker->call.roles)
        add_event(collector, GPU_SILENCE_BEGINS, walker->time, add_point(collector, walker->time),
                  walker->time);
}

/* What GPU jobs and the threads that drive them waited for. These are no wait states, since a host that waits
 * for its GPU loses nothing. They guide the critical path, the replay and the search for causes.
 *
 * Only launches are recorded. Events between streams, the jobs that a synchronisation waits for, and the
 * handing over of work between threads are inferred from the times. */
#include "analysis/gpu/host_calls.h"
#include "analysis/waits/build.h"

/* A runtime blocks launches at about a thousand queued jobs. */
enum { DEEP_QUEUE = 500 };

/* A job is identified by the operation before it. */
struct job {
    uint32_t location, operation;
    int64_t end;
};

/* What is known of a location at the time that the sweep has reached. */
struct actor {
    uint32_t location;
    struct job last_job;     /* the last job that the stream has ended, or that the thread has launched */
    struct gpu_event waking; /* the thread's first waking since the main thread fell silent */
    struct gpu_event rest;   /* the silence that it is in, if any */
    /* Its latest operation, if it was still working when the main thread's silence ended. */
    uint32_t carries_on;
};

struct sweep {
    struct wait_graph *graph;
    int64_t rank;
    ARRAY(struct actor) actors; /* the locations of that rank */
    struct map actor_of;        /* by location */
    int64_t queued;
    bool is_past_backlog;  /* a job has started that was launched during the recording */
    uint32_t latest_point; /* the latest point that a launching thread has passed */
    uint32_t main_silence; /* the operation at which the main thread's silence began */
};

/* Notes that `waiter` needs `source`. It has waited for that one if that is the last of its needs to be met.
 */
static void hold_up(struct wait_graph *graph, uint32_t waiter, uint32_t source)
{
    struct operation operation = graph_operation(graph, waiter);
    bool is_first_need = !operation.previous && !operation.cause;
    int64_t until = operation.until;
    bool is_on_host = !(operation.flags & OPERATION_AWAITS_JOB);
    struct operation needed = graph_operation(graph, source);
    bool is_sync = is_on_host && graph_is_stream(graph, needed.location);
    enum need need = is_sync ? NEED_GPU : NEED_WORK;
    if (!is_first_need && needed.start <= until) {
        graph_depend(graph, waiter, need, source);
        return;
    }

    graph_wake(graph, waiter, need, source);
}

/* Makes a point take in the gap before it, as a wait for `source`. */
static void wait_through_gap(struct wait_graph *graph, uint32_t point, uint32_t source)
{
    struct operation operation = graph_operation(graph, point);
    int64_t since = graph_gap_start(graph, point);
    if (operation.previous && graph_operation(graph, source).start > since) {
        operation.until = operation.cause ? operation.until : since;
        operation.start = since;
        operation.flags &= (uint16_t)~OPERATION_HAS_SHARES;
        operation.before = ACTIVITY_OUTSIDE;
        graph_store(graph, &operation);
    }
    hold_up(graph, point, source);
}

/* Returns the operation that starts when a job ends. A collective's own operation may lie before that one. */
static uint32_t end_of(struct wait_graph *graph, struct job job)
{
    uint32_t id = graph_operation(graph, job.operation).next;
    while (graph_operation(graph, id).start < job.end && graph_operation(graph, id).next)
        id = graph_operation(graph, id).next;
    return id;
}

/* Returns the operation at which a launch submits its job. A slow launch, as when it loads a module, does so
 * at its end. The time until then is the host's, and not a delay of the GPU. */
static uint32_t submission_of(struct wait_graph *graph, uint32_t launch, struct evt_span job)
{
    struct operation end = graph_operation(graph, graph_operation(graph, launch).next);
    bool is_at_end =
        end.flags & OPERATION_ENDS_LAUNCH && end.start - job.start < GPU_HANDOVER_NS && end.start < job.end;
    return is_at_end ? end.id : launch;
}

/* Joins each job with its launch, and adds an event for when it was launched. If several launches have the
 * same id, the job belongs to the latest one before it. */
static bool join_launches(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault)
{
    ARRAY(uint32_t) launches = {0};
    struct gpu_event event = {0};
    const void *item;
    enum step step;
    while ((step = sorter_next(ends->gpu_links, &item, NULL, fault)) == STEP_ITEM) {
        launches.count = memcmp(item, event.key, 2 * sizeof *event.key) == 0 ? launches.count : 0;
        event = *(const struct gpu_event *)item;
        if (event.key[2] == EVT_LINK_FROM) {
            *array_push(&launches) = event.operation;
            continue;
        }
        uint32_t launch = 0;
        int64_t start = graph_operation(graph, event.operation).end, launched = INT64_MIN;
        for (size_t i = 0; i < launches.count; i++) {
            int64_t time = graph_operation(graph, launches.items[i]).start;
            if (!launch || (time > launched ? time <= start : launched > start)) {
                launch = launches.items[i];
                launched = time;
            }
        }
        if (!launch)
            continue;
        graph->quality.gpu_launches++;
        hold_up(graph, event.operation, submission_of(graph, launch, (struct evt_span){start, event.time}));
        struct gpu_event *added = sorter_add(ends->gpu_events, sizeof *added);
        *added = (struct gpu_event){{graph_rank(graph, event.location), launched, GPU_JOB_IS_LAUNCHED},
                                    graph_operation(graph, launch).location,
                                    event.operation,
                                    event.time};
    }
    array_free(&launches);
    return step == STEP_END;
}

static struct actor *actor_at(struct sweep *sweep, uint32_t location)
{
    uint32_t number = map_number(&sweep->actor_of, location);
    struct actor *actor = array_at(&sweep->actors, number);
    actor->location = location;
    return actor;
}

static bool has_ended_job(const struct actor *actor)
{
    return actor->last_job.operation && actor->last_job.location == actor->location;
}

static uint32_t device_of(const struct wait_graph *graph, uint32_t stream)
{
    return graph_location(graph, stream)->device;
}

/* Returns the job that has ended last on any stream other than `except`. It looks only at one device, unless
 * that is EVT_NONE. The job's operation is 0 if there is none. */
static struct job latest_job(const struct sweep *sweep, uint32_t except, uint32_t device)
{
    const struct evt_location *locations = sweep->graph->trace->locations.items;
    struct job latest = {0};
    for (const struct actor *actor = sweep->actors.items; actor < sweep->actors.items + sweep->actors.count;
         actor++) {
        struct job job = actor->last_job;
        if (!has_ended_job(actor) || job.location == except ||
            (device != EVT_NONE && locations[job.location].device != device))
            continue;
        if (!latest.operation || job.end > latest.end ||
            (job.end == latest.end &&
             evt_compare_locations(&locations[job.location], &locations[latest.location]) < 0))
            latest = job;
    }
    return latest;
}

/* When a thread turns to another stream of the same GPU, it nearly always makes that stream wait for the work
 * so far. */
static void take_launch(struct sweep *sweep, const struct gpu_event *event)
{
    struct wait_graph *graph = sweep->graph;
    struct operation operation = graph_operation(graph, event->operation);
    struct job job = {operation.location, event->operation, event->time};
    int64_t start = operation.end;
    struct actor *thread = actor_at(sweep, event->location);
    struct job previous = thread->last_job;
    thread->last_job = job;
    sweep->queued++;
    if (previous.operation && previous.location != job.location && previous.end <= start &&
        device_of(graph, previous.location) == device_of(graph, job.location))
        hold_up(graph, job.operation, end_of(graph, previous));
}

static bool is_handed_over(const struct operation *before_job, struct job other)
{
    return other.operation && before_job->end - other.end <= GPU_HANDOVER_NS &&
           other.end - before_job->until > GPU_HANDOVER_NS;
}

/* A job that could have started long before, and starts just after another stream's, has waited for that.
 * Its own GPU's streams come first, as the GPUs of one process often end their jobs together.
 * One that ends a pause and has no recorded launch, as MTIA's copies have none, has waited for the host. */
static void take_start(struct sweep *sweep, const struct gpu_event *event)
{
    struct operation operation = graph_operation(sweep->graph, event->operation);
    struct job other = latest_job(sweep, event->location, device_of(sweep->graph, event->location));
    if (!is_handed_over(&operation, other))
        other = latest_job(sweep, event->location, EVT_NONE);
    bool ends_pause = !operation.previous || operation.end - operation.start > GPU_HANDOVER_NS;
    sweep->is_past_backlog |= operation.need != NEED_NOTHING;
    sweep->queued -= sweep->queued > 0;
    if (is_handed_over(&operation, other))
        hold_up(sweep->graph, event->operation, end_of(sweep->graph, other));
    else if (operation.need == NEED_NOTHING && ends_pause && sweep->latest_point && sweep->is_past_backlog)
        hold_up(sweep->graph, event->operation, sweep->latest_point);
}

static void take_sync(struct sweep *sweep, const struct gpu_event *event)
{
    struct wait_graph *graph = sweep->graph;
    struct job latest = latest_job(sweep, EVT_NONE, EVT_NONE);
    if (!latest.operation)
        return;
    if (event->key[2] == GPU_LAUNCH_RETURNS) {
        bool is_own_job = actor_at(sweep, event->location)->last_job.operation == latest.operation;
        if (event->key[1] - latest.end > GPU_HANDOVER_NS || !(is_own_job || sweep->queued > DEEP_QUEUE))
            return;
    }
    wait_through_gap(graph, event->operation, end_of(graph, latest));
    for (size_t i = 0; event->key[2] == GPU_DEVICE_SYNC_ENDS && i < sweep->actors.count; i++) {
        const struct actor *actor = &sweep->actors.items[i];
        if (has_ended_job(actor) && actor->location != latest.location)
            hold_up(graph, event->operation, end_of(graph, actor->last_job));
    }
}

/* Returns the latest operation from `id` on that has started by this time. */
static uint32_t latest_by(struct wait_graph *graph, uint32_t id, int64_t time)
{
    for (uint32_t next;
         (next = graph_operation(graph, id).next) && graph_operation(graph, next).start <= time;)
        id = next;
    return id;
}

/* A thread that works for most of the main thread's silence, and rests before and after, works in its place.
 * PyTorch's backward pass does. It hands the nodes that run on the CPU back to the main thread and carries
 * on, so its work may stretch over several silences. */
static void take_handover(struct sweep *sweep, struct actor *worker, const struct gpu_event *silence)
{
    struct wait_graph *graph = sweep->graph;
    uint32_t carried = worker->carries_on;
    worker->carries_on = 0;
    bool rests = worker->rest.operation;
    bool has_woken = worker->waking.operation && (rests || worker->waking.time <= silence->time);
    if (!graph->strands.items[worker->location].has_gpu_work || !(carried || has_woken))
        return;
    int64_t from = carried ? silence->time : worker->waking.key[1];
    int64_t to = rests ? worker->rest.key[1] : silence->key[1];
    if (2 * (to - from) < silence->key[1] - silence->time)
        return;
    if (!carried)
        wait_through_gap(graph, worker->waking.operation, sweep->main_silence);
    if (!rests)
        worker->carries_on = latest_by(graph, carried ? carried : worker->waking.operation, to);
    wait_through_gap(graph, silence->operation, rests ? worker->rest.operation : worker->carries_on);
}

static void take_silence(struct sweep *sweep, const struct gpu_event *event)
{
    bool begins = event->key[2] == GPU_SILENCE_BEGINS;
    if (graph_location(sweep->graph, event->location)->thread != 0) {
        struct actor *worker = actor_at(sweep, event->location);
        worker->rest = begins ? *event : (struct gpu_event){0};
        if (!begins && !worker->waking.operation)
            worker->waking = *event;
        return;
    }
    for (size_t i = 0; !begins && sweep->main_silence && i < sweep->actors.count; i++)
        take_handover(sweep, &sweep->actors.items[i], event);
    sweep->main_silence = begins ? event->operation : 0;
    for (size_t i = 0; i < sweep->actors.count; i++)
        sweep->actors.items[i].waking.operation = 0;
}

static void take_event(struct sweep *sweep, const struct gpu_event *event)
{
    bool is_of_job = event->key[2] == GPU_JOB_IS_LAUNCHED || event->key[2] == GPU_JOB_STARTS ||
                     event->key[2] == GPU_JOB_ENDS;
    if (!is_of_job && sweep->graph->strands.items[event->location].has_gpu_work)
        sweep->latest_point = event->operation;
    switch (event->key[2]) {
    case GPU_JOB_IS_LAUNCHED:
        take_launch(sweep, event);
        break;
    case GPU_JOB_STARTS:
        take_start(sweep, event);
        break;
    case GPU_JOB_ENDS:
        actor_at(sweep, event->location)->last_job =
            (struct job){event->location, event->operation, event->time};
        break;
    case GPU_SILENCE_BEGINS:
    case GPU_SILENCE_ENDS:
        take_silence(sweep, event);
        break;
    default:
        take_sync(sweep, event);
    }
}

static void sweep_free(struct sweep *sweep)
{
    array_free(&sweep->actors);
    map_free(&sweep->actor_of);
}

bool join_gpus(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault)
{
    if (!join_launches(graph, ends, fault))
        return false;
    struct sweep sweep = {graph, EVT_UNKNOWN};
    const void *item;
    enum step step;
    while ((step = sorter_next(ends->gpu_events, &item, NULL, fault)) == STEP_ITEM) {
        const struct gpu_event *event = item;
        if (event->key[0] != sweep.rank) {
            sweep_free(&sweep);
            sweep = (struct sweep){graph, event->key[0]};
        }
        take_event(&sweep, event);
    }
    sweep_free(&sweep);
    return step == STEP_END;
}

#include "record/core/openmp.h"

#if __has_include(<omp-tools.h>)

#include <omp-tools.h>

#include "record/core/site.h"

/* A team is one run of a parallel region. Its threads share it, and the last to leave frees it. */
struct team {
    const void *site;
    int64_t threads;
    atomic_int users;
    atomic_bool has_ended;
    int64_t ended_at;
};

/* The names are those that Score-P gives. evt-merge adds the source line. */
static const struct callee parallel = {"!$omp parallel", EVT_CLASS_OPENMP_WORK},
                           loop = {"!$omp for", EVT_CLASS_OPENMP_WORK},
                           sections = {"!$omp sections", EVT_CLASS_OPENMP_WORK},
                           single = {"!$omp single", EVT_CLASS_OPENMP_WORK},
                           workshare = {"!$omp workshare", EVT_CLASS_OPENMP_WORK},
                           task = {"!$omp task", EVT_CLASS_OPENMP_WORK},
                           barrier = {"!$omp barrier", EVT_CLASS_OPENMP_WAIT},
                           implicit_barrier = {"!$omp implicit barrier", EVT_CLASS_OPENMP_WAIT},
                           taskwait = {"!$omp taskwait", EVT_CLASS_OPENMP_WAIT},
                           taskgroup = {"!$omp taskgroup", EVT_CLASS_OPENMP_WAIT},
                           critical = {"!$omp critical", EVT_CLASS_OPENMP_WAIT},
                           ordered = {"!$omp ordered", EVT_CLASS_OPENMP_WAIT},
                           set_lock = {"omp_set_lock", EVT_CLASS_OPENMP_WAIT},
                           idle = {"!$omp idle", EVT_CLASS_IDLE};

static THREAD_LOCAL int64_t lock_asked_at;

/* A callback hands this to the function that does its work. */
struct event {
    const struct callee *callee;
    const void *site;
    ompt_data_t *data, *other_data;
    int64_t number;
    bool flag;
};

/* Scopes */

static struct scope *find_scope(const struct thread *thread, enum scope_kind kind)
{
    for (size_t i = thread->scopes.count; i-- > 0;)
        if (thread->scopes.items[i].kind == kind)
            return &thread->scopes.items[i];
    return NULL;
}

static bool is_innermost(const struct thread *thread, enum scope_kind kind)
{
    return thread->scopes.count && thread->scopes.items[thread->scopes.count - 1].kind == kind;
}

static void open_scope(struct thread *thread, int64_t time, enum scope_kind kind, const struct callee *callee,
                       const void *site, void *data)
{
    struct scope scope = {site_region(thread, callee, site), kind, data};
    thread_open_scope(thread, time, scope);
}

static void leave_team(struct team *team)
{
    if (team && atomic_fetch_sub(&team->users, 1) == 1)
        free(team);
}

/* Also closes the scopes inside it, since not every construct reports its end. `scope` may be NULL. */
static void close_scope(struct thread *thread, int64_t time, const struct scope *scope)
{
    size_t index = scope ? (size_t)(scope - thread->scopes.items) : thread->scopes.count;
    while (thread->scopes.count > index) {
        struct scope innermost = thread->scopes.items[thread->scopes.count - 1];
        if (!thread_close_scope(thread, time, thread->scopes.count - 1))
            return;
        if (innermost.kind == SCOPE_LEADER || innermost.kind == SCOPE_WORKER)
            leave_team(innermost.data);
    }
}

static void end_work(struct thread *thread, int64_t time)
{
    const struct scope *worker = find_scope(thread, SCOPE_WORKER);
    close_scope(thread, time, worker);
    if (worker)
        open_scope(thread, time, SCOPE_IDLE, &idle, NULL, NULL);
}

void openmp_catch_up(struct thread *thread)
{
    const struct scope *worker = find_scope(thread, SCOPE_WORKER);
    const struct team *team = worker ? worker->data : NULL;
    if (team && team->has_ended)
        end_work(thread,
                 thread->has_location ? max_i64(team->ended_at, thread_latest_time(thread)) : THREAD_NO_TIME);
}

/* Parallel regions */

static void begin_team(struct thread *thread, void *context)
{
    const struct event *event = context;
    struct team *team = event->data->ptr = memory_zeroed(1, sizeof *team);
    team->site = event->site;
    team->threads = event->number;
    team->users = 1;
    int64_t time = thread_event_time(thread);
    if (thread_records_at(thread, time))
        thread_add(thread, time, EVT_FORK, EVT_NONE)->team.threads = team->threads;
}

static void on_parallel_begin(ompt_data_t *task_data, const ompt_frame_t *frame, ompt_data_t *team,
                              unsigned size, int flags, const void *site)
{
    (void)task_data, (void)frame, (void)flags;
    team->ptr = NULL;
    thread_work(begin_team, &(struct event){.site = site, .data = team, .number = size});
}

static void end_team(struct thread *thread, void *context)
{
    struct team *team = context;
    team->ended_at = thread_event_time(thread);
    team->has_ended = true;
    if (thread_records_at(thread, team->ended_at))
        thread_add(thread, team->ended_at, EVT_JOIN, EVT_NONE)->team.threads = team->threads;
    leave_team(team);
}

static void on_parallel_end(ompt_data_t *team, ompt_data_t *task_data, int flags, const void *site)
{
    (void)task_data, (void)flags, (void)site;
    if (team->ptr)
        thread_work(end_team, team->ptr);
}

static void begin_member(struct thread *thread, void *context)
{
    const struct event *event = context;
    struct team *team = event->data ? event->data->ptr : NULL;
    thread->sight = THREAD_SEEN;
    openmp_catch_up(thread);
    int64_t time = thread_event_time(thread);
    close_scope(thread, time, find_scope(thread, SCOPE_IDLE));
    if (team)
        team->users++;
    open_scope(thread, time, event->number ? SCOPE_WORKER : SCOPE_LEADER, &parallel, team ? team->site : NULL,
               team);
}

static void end_member(struct thread *thread, void *context)
{
    const struct event *event = context;
    openmp_catch_up(thread);
    if (event->number)
        end_work(thread, thread_event_time(thread));
    else
        close_scope(thread, thread_event_time(thread), find_scope(thread, SCOPE_LEADER));
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task_data,
                             unsigned size, unsigned index, int flags)
{
    (void)task_data, (void)size;
    if (flags & ompt_task_implicit)
        thread_work(endpoint == ompt_scope_begin ? begin_member : end_member,
                    &(struct event){.data = team, .number = index});
}

/* Loops and waits */

/* The runtime does not tell a worker the site of the barrier that ends its region, so the team's site stands
 * in. In GCC's code it does not report the end of a `single` either, so the next construct ends that. */
static void begin_construct(struct thread *thread, void *context)
{
    const struct event *event = context;
    const struct team *team = event->data ? event->data->ptr : NULL;
    int64_t time = thread_event_time(thread);
    bool is_barrier = event->callee == &barrier || event->callee == &implicit_barrier;
    if ((is_barrier || event->number == SCOPE_SHARED_WORK) && is_innermost(thread, SCOPE_SHARED_WORK))
        close_scope(thread, time, find_scope(thread, SCOPE_SHARED_WORK));
    open_scope(thread, time, (enum scope_kind)event->number, event->callee,
               event->site || !team ? event->site : team->site, NULL);
}

static void end_construct(struct thread *thread, void *context)
{
    const struct event *event = context;
    openmp_catch_up(thread);
    close_scope(thread, thread_event_time(thread), find_scope(thread, (enum scope_kind)event->number));
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *team,
                    ompt_data_t *task_data, uint64_t count, const void *site)
{
    /* OpenMP 5.2 has a kind for each schedule of a loop, from this number on. */
    enum { FIRST_SCHEDULED_LOOP = 10 };
    (void)task_data, (void)count;
    const struct callee *callee = kind == ompt_work_loop || (int)kind >= FIRST_SCHEDULED_LOOP ? &loop
                                  : kind == ompt_work_sections                                ? &sections
                                  : kind == ompt_work_single_executor                         ? &single
                                  : kind == ompt_work_workshare                               ? &workshare
                                                                                              : NULL;
    if (callee)
        thread_work(endpoint == ompt_scope_begin ? begin_construct : end_construct,
                    &(struct event){callee, site, team, .number = SCOPE_SHARED_WORK});
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *team,
                    ompt_data_t *task_data, const void *site)
{
    (void)task_data;
    const struct callee *callee = kind == ompt_sync_region_barrier_explicit ? &barrier
                                  : kind == ompt_sync_region_taskwait       ? &taskwait
                                  : kind == ompt_sync_region_taskgroup      ? &taskgroup
                                                                            : &implicit_barrier;
    thread_work(endpoint == ompt_scope_begin ? begin_construct : end_construct,
                &(struct event){callee, site, team, .number = SCOPE_WAIT});
}

/* Tasks. Each stretch of one is a call inside whatever its thread was doing. */

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *made, int flags,
                           int has_dependences, const void *site)
{
    (void)parent, (void)frame, (void)has_dependences;
    made->value = flags & ompt_task_explicit ? (uintptr_t)site : 0;
}

static bool is_suspended_here(const struct thread *thread, const ompt_data_t *task_data)
{
    for (size_t i = 0; i < thread->scopes.count; i++)
        if (thread->scopes.items[i].data == task_data)
            return true;
    return false;
}

static void switch_task(struct thread *thread, void *context)
{
    const struct event *event = context;
    const ompt_data_t *next = event->other_data;
    const struct scope *running = find_scope(thread, SCOPE_TASK);
    bool is_fresh = next->ptr && !is_suspended_here(thread, next);
    int64_t time = thread_event_time(thread);
    if (running && running->data == event->data && (event->flag || !is_fresh))
        close_scope(thread, time, running);
    if (is_fresh)
        open_scope(thread, time, SCOPE_TASK, &task, next->ptr, event->other_data);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    bool is_over = status != ompt_task_switch && status != ompt_task_yield;
    if (next)
        thread_work(switch_task, &(struct event){.data = prior, .other_data = next, .flag = is_over});
}

/* Locks. An attempt that fails has no second callback, so a wait is recorded only once it is over. */

static void on_lock_wanted(ompt_mutex_t kind, unsigned hint, unsigned implementation, ompt_wait_id_t id,
                           const void *site)
{
    (void)kind, (void)hint, (void)implementation, (void)id, (void)site;
    lock_asked_at = process.is_running ? process_time() : THREAD_NO_TIME;
}

static void pass_lock(struct thread *thread, void *context)
{
    static _Atomic int64_t acquisitions;
    const struct event *event = context;
    int64_t time = thread_event_time(thread);
    if (!thread_records_at(thread, time))
        return;
    if (!event->flag) {
        uint32_t region = site_region(thread, event->callee, event->site);
        int64_t start = lock_asked_at == THREAD_NO_TIME ? time : min_i64(lock_asked_at, time);
        thread_add_boundary(thread, max_i64(start, thread_latest_time(thread)), EVT_ENTER, region);
        thread_add_boundary(thread, time, EVT_LEAVE, region);
    }
    static THREAD_LOCAL int64_t order;
    order = event->flag ? order : ++acquisitions;
    thread_add(thread, time, EVT_LOCK, EVT_NONE)->lock = (struct evt_lock){event->number, event->flag, order};
}

static void report_lock(ompt_mutex_t kind, ompt_wait_id_t id, const void *site, bool is_released)
{
    const struct callee *callee = kind == ompt_mutex_critical  ? &critical
                                  : kind == ompt_mutex_ordered ? &ordered
                                                               : &set_lock;
    if (kind != ompt_mutex_atomic)
        thread_work(pass_lock, &(struct event){callee, site, .number = (int64_t)id, .flag = is_released});
}

static void on_lock_acquired(ompt_mutex_t kind, ompt_wait_id_t id, const void *site)
{
    report_lock(kind, id, site, false);
}

static void on_lock_released(ompt_mutex_t kind, ompt_wait_id_t id, const void *site)
{
    report_lock(kind, id, site, true);
}

/* The tool */

static int connect_tool(ompt_function_lookup_t look_up, int device, ompt_data_t *tool)
{
    (void)device, (void)tool;
    ompt_set_callback_t set = (ompt_set_callback_t)look_up("ompt_set_callback");
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set(ompt_callback_parallel_end, (ompt_callback_t)on_parallel_end);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set(ompt_callback_work, (ompt_callback_t)on_work);
    set(ompt_callback_sync_region_wait, (ompt_callback_t)on_wait);
    set(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
    set(ompt_callback_mutex_acquire, (ompt_callback_t)on_lock_wanted);
    set(ompt_callback_mutex_acquired, (ompt_callback_t)on_lock_acquired);
    set(ompt_callback_mutex_released, (ompt_callback_t)on_lock_released);
    return 1;
}

static void disconnect_tool(ompt_data_t *tool)
{
    (void)tool;
}

EXPORTED ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {connect_tool, disconnect_tool};
    (void)version, (void)runtime;
    process_prepare();
    return process.has_settings ? &tool : NULL;
}

#else

void openmp_catch_up(struct thread *thread)
{
    (void)thread;
}

#endif

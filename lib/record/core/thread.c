#include "record/core/thread.h"

#include <errno.h>
#include <unistd.h>

#include "record/core/openmp.h"
#include "record/core/unseen.h"

/* This leaves room for what one call adds to a block that is nearly full, so that the block rarely has to
 * grow. */
enum { SPARE_RECORDS = 64 };

THREAD_LOCAL struct thread_local_state here;
struct threads threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t thread_key;
static atomic_uint location_count;

/* Sharing the state */

void thread_take_turn(struct thread *thread)
{
    thread_release(thread);
    pthread_mutex_lock(&thread->lock);
    thread->is_busy = true;
    thread->is_wanted = threads.are_ending;
    thread->is_save_due = !threads.are_ending;
    pthread_mutex_unlock(&thread->lock);
}

struct job {
    void (*work)(struct thread *thread, void *context);
    void *context;
};

static void do_job(void *context)
{
    const struct job *job = context;
    struct thread *thread = thread_here();
    thread_claim(thread);
    job->work(thread, job->context);
    if (thread->is_save_due)
        thread_save_itself(thread);
    thread_release(thread);
}

void thread_work(void (*work)(struct thread *thread, void *context), void *context)
{
    if (here.is_inside || !process.trace)
        return;
    int program_errno = errno;
    here.is_inside = true;
    guarded(do_job, &(struct job){work, context});
    here.is_inside = false;
    errno = program_errno;
}

/* Records */

/* A thread can only read its own counters. */
void thread_read_counters(struct thread *thread, int64_t time)
{
    if (thread != here.thread)
        return;
    struct fault fault = {0};
    if (!thread->has_counters &&
        !counters_open(&thread->counters, process.settings.counters, process.trace, &fault) &&
        process.rank == 0 && thread->block.location == 0)
        warn("%s", fault.text);
    thread->has_counters = true;
    counters_record(&thread->counters, &thread->block, time);
}

static void enter_scopes(struct thread *thread, int64_t time)
{
    for (size_t i = 0; i < thread->scopes.count; i++)
        thread_add_boundary(thread, time, EVT_ENTER, thread->scopes.items[i].region);
}

static void leave_scopes(struct thread *thread, int64_t time)
{
    for (size_t i = thread->scopes.count; i-- > 0;)
        thread_add_boundary(thread, time, EVT_LEAVE, thread->scopes.items[i].region);
}

static void define_location(struct thread *thread)
{
    struct evt_location location = {
        .rank = (uint32_t)process.rank, .thread = location_count++, .host = process.host};
    thread->block.location = evt_define_location(process.trace, &location);
    array_reserve(&thread->block.records, THREAD_RECORDS + SPARE_RECORDS);
    array_reserve(&thread->block.details, THREAD_DETAILS + SPARE_RECORDS);
    array_reserve(&thread->block.owners, THREAD_DETAILS + SPARE_RECORDS);
    thread->has_location = true;
}

void thread_switch(struct thread *thread, int64_t time, bool is_in_gap)
{
    bool is_new = !thread->has_location;
    if (is_new)
        define_location(thread);
    else if (is_in_gap)
        leave_scopes(thread, time);
    if (is_in_gap || !is_new)
        thread_add(thread, time, EVT_GAP, EVT_NONE)->gap.ends = !is_in_gap;
    if (is_in_gap)
        process.has_omitted = true;
    else
        enter_scopes(thread, time);
    thread->is_in_gap = is_in_gap;
}

static void note_waiting(struct thread *thread, int64_t time)
{
    size_t count = thread->scopes.count;
    enum scope_kind innermost = count ? thread->scopes.items[count - 1].kind : SCOPE_MARK;
    thread_set_in_call(thread, innermost == SCOPE_WAIT || innermost == SCOPE_IDLE ? time : INT64_MAX);
}

static bool is_over(const struct thread *thread, int64_t time)
{
    return time == THREAD_NO_TIME && thread->has_location;
}

void thread_open_scope(struct thread *thread, int64_t time, struct scope scope)
{
    if (is_over(thread, time))
        return;
    if (thread_records_at(thread, time))
        thread_add_boundary(thread, time, EVT_ENTER, scope.region);
    *array_push(&thread->scopes) = scope;
    note_waiting(thread, time);
}

bool thread_close_scope(struct thread *thread, int64_t time, size_t index)
{
    struct scope *scope = &thread->scopes.items[index];
    if (is_over(thread, time))
        return false;
    if (thread_records_at(thread, time))
        thread_add_boundary(thread, time, EVT_LEAVE, scope->region);
    memmove(scope, scope + 1, (--thread->scopes.count - index) * sizeof *scope);
    note_waiting(thread, time);
    return true;
}

/* Writing */

static void write_block(struct thread *thread)
{
    if (thread->block.records.count == 0 && !thread->block.last)
        return;
    thread->written_until = thread_latest_time(thread);
    evt_write_block(process.writer, &thread->block);
    evt_block_clear(&thread->block);
}

void thread_write(struct thread *thread)
{
    sampler_insert(thread, thread_latest_time(thread));
    write_block(thread);
}

/* A call in progress may still add records at its start, so no sample may follow that yet. */
static void write_until_now(struct thread *thread, int64_t now)
{
    sampler_insert(thread, thread->in_call_since == INT64_MAX ? now : thread_latest_time(thread));
    write_block(thread);
}

void thread_add_pending(struct thread *thread, uint32_t communicator, struct evt_pending pending)
{
    pending.elapsed = thread->reported_at - thread->written_until;
    if (thread->block.details.count < THREAD_DETAILS)
        evt_block_add(&thread->block, thread->written_until, EVT_PENDING, communicator)->pending = pending;
}

void thread_save(struct thread *thread)
{
    thread->is_save_due = false;
    if (!thread->has_location || !process.is_writing)
        return;
    openmp_catch_up(thread);
    thread->reported_at = thread_time(thread);
    write_until_now(thread, thread->reported_at);
    if (thread->call && !thread->is_in_gap)
        process.describe_wait(thread);
    if (thread->block.records.count == 0)
        thread_add_pending(thread, EVT_NONE, (struct evt_pending){EVT_PENDING_NOTHING});
    write_block(thread);
}

void thread_save_itself(struct thread *thread)
{
    thread_save(thread);
    if (thread->has_location)
        evt_writer_flush(process.writer);
}

void thread_close(struct thread *thread, int64_t time)
{
    if (!thread->has_location)
        thread_records_at(thread, sampler_first_time(thread));
    if (thread->has_location && process.is_writing) {
        openmp_catch_up(thread);
        time = max_i64(time, thread_latest_time(thread));
        if (!thread->is_in_gap)
            leave_scopes(thread, time);
        sampler_insert(thread, time);
        /* An empty last block would be taken for that of a killed thread, whose last report still holds. */
        if (thread->block.records.count == 0 && thread->reported_at)
            thread_add_pending(thread, EVT_NONE, (struct evt_pending){EVT_PENDING_NOTHING});
        thread->block.last = true;
        write_block(thread);
    }
    thread->has_location = false;
    sampler_close(&thread->sampler);
    counters_close(&thread->counters);
}

/* The life of a thread */

static void free_thread(struct thread *thread)
{
    evt_block_free(&thread->block);
    map_free(&thread->regions_by_site);
    array_free(&thread->scopes);
    interner_free(&thread->mark_names);
    array_free(&thread->mark_regions);
    array_free(&thread->requests);
    array_free(&thread->statuses);
    pthread_mutex_destroy(&thread->lock);
    free(thread);
}

/* Holding the lock of all threads keeps the keeper away from this one. */
static void end_thread(void *state)
{
    struct thread *thread = state;
    pthread_mutex_lock(&threads.lock);
    unseen_note_end(thread);
    thread_close(thread, process.is_writing ? thread_time(thread) : THREAD_NO_TIME);
    struct thread **link = &threads.first;
    while (*link != thread)
        link = &(*link)->next;
    *link = thread->next;
    pthread_mutex_unlock(&threads.lock);
    here.thread = NULL;
    free_thread(thread);
}

/* The program's own destructors of thread data may still call MPI. The thread then gets a new location. */
static void on_thread_exit(void *state)
{
    bool was_inside = here.is_inside;
    here.is_inside = true;
    guarded(end_thread, state);
    here.is_inside = was_inside;
}

void threads_prepare(void)
{
    pthread_key_create(&thread_key, on_thread_exit);
}

struct thread *thread_make(void)
{
    struct thread *thread = memory_zeroed(1, sizeof *thread);
    thread->in_call_since = INT64_MAX;
    thread->written_until = INT64_MIN;
    thread->id = gettid();
    thread->sight = thread->id == getpid() ? THREAD_SEEN : THREAD_UNSEEN;
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    pthread_mutex_init(&thread->lock, NULL);
    pthread_setspecific(thread_key, thread);
    pthread_mutex_lock(&threads.lock);
    thread->next = threads.first;
    threads.first = thread;
    pthread_mutex_unlock(&threads.lock);
    return here.thread = thread;
}

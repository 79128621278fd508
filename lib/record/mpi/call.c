/* The path of every call: two clock reads, one lookup and two records. */
#include <dlfcn.h>

#include "record/mpi/recorder.h"

/* A slow trickle of records still reaches the file, for evt-merge --follow and for a run that is killed. */
enum { FLUSH_INTERVAL = 500000000 };

struct process process = {.handle_lock = PTHREAD_MUTEX_INITIALIZER};
THREAD_LOCAL struct thread_local_state here;

any_function *find_real_routine(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    any_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static inline void record_boundary(const struct call *call, enum evt_kind kind, int64_t time)
{
    if (UNLIKELY(!call->track || call->region == EVT_NONE))
        return;
    if (UNLIKELY(process.settings.counters))
        counters_record(&call->thread->counters, call->track, time);
    evt_add_bare(call->track, time, kind, call->region);
}

static inline void find_region(struct call *call)
{
    guard_check();
    call->thread = thread_here();
    bool is_wanted = process.is_writing && !process.is_excluded[call->routine];
    call->region = is_wanted ? site_region(call->thread, call->routine, call->site) : EVT_NONE;
}

static inline void record_enter(struct call *call, int64_t time)
{
    call->start = time;
    call->track = thread_track(call->thread, time);
    record_boundary(call, EVT_ENTER, time);
}

void call_enter(struct call *call)
{
    find_region(call);
    record_enter(call, thread_time(call->thread));
}

void call_enter_at(struct call *call, int64_t time)
{
    find_region(call);
    record_enter(call, time);
}

int error_class(int error)
{
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(error, &class);
    return class;
}

/* A message that was too long for its buffer has been received all the same. */
bool call_return(struct call *call, int result)
{
    call->result = result;
    call->has_returned = true;
    call->end = thread_time(call->thread);
    guard_check();
    return LIKELY(result == MPI_SUCCESS) || error_class(result) == MPI_ERR_TRUNCATE ||
           error_class(result) == MPI_ERR_IN_STATUS;
}

__attribute__((noinline)) static void flush(struct thread *thread, int64_t time)
{
    thread->flush_at = time + FLUSH_INTERVAL;
    evt_track_flush(&thread->track);
    evt_writer_flush(process.writer);
    if (!evt_writer_ok(process.writer, &(struct fault){0}))
        process.is_writing = false;
}

void call_end(struct call *call)
{
    record_boundary(call, EVT_LEAVE, call->end);
    if (UNLIKELY(call->end >= call->thread->flush_at) && call->thread->track.writer)
        flush(call->thread, call->end);
}

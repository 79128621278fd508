/* Every MPI call passes through here, at the cost of two readings of the clock, one lookup and two records.
 */
#include "record/mpi/recorder.h"

struct mpi mpi = {.handle_lock = PTHREAD_MUTEX_INITIALIZER};
THREAD_LOCAL struct calling calling;

void call_prepare(struct call *call)
{
    guard_check();
    struct thread *thread = call->thread = thread_here();
    thread_claim(thread);
    if (UNLIKELY(thread->call != call)) {
        thread->call = call;
        thread->sight = THREAD_SEEN;
    }
    const struct callee *callee = &mpi.routines[call->routine];
    if (UNLIKELY(!process.is_writing || mpi.is_excluded[call->routine]))
        call->region = EVT_NONE;
    else if (UNLIKELY(process.settings.depth > 1))
        call->region = site_region_with_callers(thread, callee, call->site);
    else
        call->region = site_region(thread, callee, call->site);
}

static ALWAYS_INLINE void record_boundary(const struct call *call, enum evt_kind kind, int64_t time)
{
    if (LIKELY(call->is_recorded && call->region != EVT_NONE))
        thread_add_boundary(call->thread, time, kind, call->region);
}

static ALWAYS_INLINE void record_enter(struct call *call, int64_t time)
{
    struct thread *thread = call->thread;
    call->start = time;
    call->is_recorded = thread_records_at(thread, time);
    record_boundary(call, EVT_ENTER, time);
    thread_set_in_call(thread, time);
    if (UNLIKELY(thread->is_save_due))
        thread_save_itself(thread);
    thread_release(thread);
}

void call_enter(struct call *call)
{
    record_enter(call, thread_time(call->thread));
}

void call_enter_at(struct call *call, int64_t time)
{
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
    guard_check();
    thread_claim(call->thread);
    call->end = thread_time(call->thread);
    call->awaited.kinds = 0;
    call->is_recorded &= process.is_writing;
    return LIKELY(result == MPI_SUCCESS) || error_class(result) == MPI_ERR_TRUNCATE ||
           error_class(result) == MPI_ERR_IN_STATUS;
}

void call_end(struct call *call)
{
    record_boundary(call, EVT_LEAVE, call->end);
    thread_set_in_call(call->thread, INT64_MAX);
    thread_release(call->thread);
}

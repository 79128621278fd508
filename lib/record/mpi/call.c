/* The path of every call: two clock reads, one lookup and two records. */
#include <dlfcn.h>

#include "record/mpi/recorder.h"

/* A slow trickle of records still reaches the file, for evt-merge --follow and for a run that is killed. */
enum { FLUSH_INTERVAL = 500000000 };

struct process process = {.handle_lock = PTHREAD_MUTEX_INITIALIZER};
_Thread_local struct thread_local_state here;

void (*real_routine(enum routine routine))(void)
{
    static void *_Atomic found[ROUTINE_COUNT];
    void *address = atomic_load_explicit(&found[routine], memory_order_relaxed);
    if (UNLIKELY(!address)) {
        char *symbol = memory_printf("P%s", routine_names[routine]);
        found[routine] = address = dlsym(RTLD_NEXT, symbol);
        free(symbol);
    }
    void (*function)(void);
    memcpy(&function, &address, sizeof function);
    return function;
}

bool call_begin(struct call *call, enum routine routine, const void *return_address)
{
    /* A Fortran binding may ask for a communicator's size on its way to the routine that was called. */
    if (here.is_inside || !process.is_running || (here.fortran_site && here.fortran_routine != routine))
        return false;
    here.is_inside = true;
    call->thread = LIKELY(here.thread) ? here.thread : thread_here();
    call->routine = routine;
    call->site = here.fortran_site ? here.fortran_site : return_address;
    return true;
}

static void record_counters(const struct call *call, int64_t time)
{
    if (process.settings.counters)
        counters_record(&call->thread->counters, call->track, time);
}

static void find_region(struct call *call)
{
    bool is_wanted = process.is_writing && !process.is_excluded[call->routine];
    call->region = is_wanted ? site_region(call->thread, call->routine, call->site) : EVT_NONE;
}

static void record_enter(struct call *call, int64_t time)
{
    call->start = time;
    call->track = thread_track(call->thread, time);
    if (call->track && call->region != EVT_NONE) {
        record_counters(call, time);
        evt_enter(call->track, time, call->region);
    }
}

void call_enter(struct call *call)
{
    find_region(call);
    record_enter(call, recording_time());
}

void call_enter_at(struct call *call, int64_t time)
{
    find_region(call);
    record_enter(call, time);
}

void call_return(struct call *call)
{
    call->end = recording_time();
}

static void flush(struct thread *thread, int64_t time)
{
    thread->flush_at = time + FLUSH_INTERVAL;
    evt_track_flush(&thread->track);
    evt_writer_flush(process.writer);
    if (!evt_writer_ok(process.writer, &(struct fault){0}))
        process.is_writing = false;
}

void call_end(struct call *call)
{
    if (call->track && call->region != EVT_NONE) {
        record_counters(call, call->end);
        evt_leave(call->track, call->end, call->region);
    }
    if (UNLIKELY(call->end >= call->thread->flush_at) && call->thread->track.writer)
        flush(call->thread, call->end);
    here.is_inside = false;
}

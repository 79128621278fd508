/* The recorder's state: one for the process, one per thread, and one per call in progress.
 *
 * The library defines both MPI_X and PMPI_X, because Fortran bindings call the latter, and finds the real
 * routine behind itself. MPI calls made inside an MPI call, the recorder's own included, pass straight
 * through. */
#ifndef EVT_RECORD_RECORDER_H
#define EVT_RECORD_RECORDER_H

#include <mpi.h>

#include "record/counters.h"
#include "record/mpi/guard.h"
#include "record/routine.h"
#include "record/settings.h"
#include "record/tick_clock.h"

#define EXPORTED __attribute__((visibility("default")))

/* MPI's handles are pointers in one library and integers in another. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

struct process {
    struct settings settings;
    atomic_bool is_running;     /* from the end of MPI_Init to the start of MPI_Finalize */
    atomic_bool is_switched_on; /* by MPI_Pcontrol */
    atomic_bool is_writing;     /* this rank is chosen, and its file has not failed */
    bool is_excluded[ROUTINE_COUNT];
    bool has_concurrent_calls; /* MPI_THREAD_MULTIPLE */
    int rank, size;
    int64_t clock_shift; /* from this host's clock to the recording's */
    struct evt_trace *trace;
    struct evt_writer *writer;
    char host[MPI_MAX_PROCESSOR_NAME];
    pthread_mutex_t handle_lock;
};

extern struct process process;

/* Guard the tables of communicators, requests, windows and files, which all threads share. */
static inline void lock_handles(void)
{
    if (process.has_concurrent_calls)
        pthread_mutex_lock(&process.handle_lock);
    guard_check();
}

static inline void unlock_handles(void)
{
    if (process.has_concurrent_calls)
        pthread_mutex_unlock(&process.handle_lock);
}

struct thread {
    struct evt_track track; /* opened at the first record */
    struct tick_clock clock;
    bool is_in_gap;
    int64_t flush_at;
    struct counters counters;
    struct map regions_by_site;
    struct interner mark_names;
    ARRAY(uint32_t) mark_regions; /* by name */
    ARRAY(uint32_t) open_marks;   /* regions, outermost first */
    ARRAY(MPI_Request) requests;  /* as they were before the call in progress */
    ARRAY(MPI_Status) statuses;   /* for a caller that ignores them */
    pthread_mutex_t mark_lock;    /* marks, unlike MPI calls, may meet MPI_Finalize on another thread */
    struct thread *next;
};

static inline int64_t thread_time(struct thread *thread)
{
    return tick_clock_read(&thread->clock) + process.clock_shift;
}

struct call {
    struct thread *thread;
    struct evt_track *track; /* NULL while nothing is recorded */
    enum routine routine;
    const void *site;
    uint32_t region; /* EVT_NONE if the routine is excluded */
    int64_t start, end;
    bool has_returned;
    int result;

    /* What `before` keeps for `after`. */
    MPI_Status status;
    MPI_Message message;
    int64_t moment; /* when the requests or the message were kept */
    uint32_t file_name;
    int64_t file_offset;
};

struct thread_local_state {
    struct thread *thread;
    bool is_inside;
    struct call call;
    struct guard guard; /* the call's */
    /* Set by a Fortran entry point, whose binding will call the C routine. */
    const void *fortran_site;
    enum routine fortran_routine;
};

extern THREAD_LOCAL struct thread_local_state here;

static inline void call_describe(struct call *call, enum routine routine, const void *return_address)
{
    call->routine = routine;
    call->site = here.fortran_site ? here.fortran_site : return_address;
    call->has_returned = false;
}

/* Whether a call is the program's own. */
static inline bool call_is_outermost(enum routine routine)
{
    /* A Fortran binding may ask for a communicator's size on its way to the routine that was called. */
    return !here.is_inside && process.is_running && (!here.fortran_site || here.fortran_routine == routine);
}

/* Begins here.call and its guard, unless the call is to pass straight through. */
static inline bool call_begin(enum routine routine, const void *return_address)
{
    if (UNLIKELY(!call_is_outermost(routine)))
        return false;
    here.is_inside = true;
    call_describe(&here.call, routine, return_address);
    guard_begin(&here.guard);
    return true;
}

/* Ends both, and gives the result. */
static inline int call_finish(void)
{
    guard_end(&here.guard);
    here.is_inside = false;
    return here.call.result;
}

/* These three record a call, under a guard. The second says whether the call has had its effect. Records of
 * the call's start may be added until one of its end has been. */
void call_enter(struct call *call);
bool call_return(struct call *call, int result);
void call_end(struct call *call);

/* For a call whose start is already past: MPI_Init's. */
void call_enter_at(struct call *call, int64_t time);

int error_class(int error);

struct thread *thread_make(void);

/* The calling thread's state, made if need be. */
static inline struct thread *thread_here(void)
{
    return LIKELY(here.thread) ? here.thread : thread_make();
}

/* Opens the track if need be, and records the start or end of a gap. */
void thread_switch(struct thread *thread, int64_t time, bool is_in_gap);

/* The thread's track, or NULL if nothing is to be recorded at this time. */
static inline struct evt_track *thread_track(struct thread *thread, int64_t time)
{
    if (UNLIKELY(!process.is_writing))
        return NULL;
    bool is_in_gap =
        !process.is_switched_on || time < process.settings.from || time >= process.settings.until;
    if (UNLIKELY(!thread->track.writer || is_in_gap != thread->is_in_gap))
        thread_switch(thread, time, is_in_gap);
    return is_in_gap ? NULL : &thread->track;
}

/* Closes the tracks of all threads, for good. */
void threads_finish(int64_t time);

/* The region of a routine called from a site. */
uint32_t site_region(struct thread *thread, enum routine routine, const void *site);

typedef void any_function(void);
any_function *find_real_routine(const char *symbol);

/* The MPI library's own PMPI routine, looked up at first use. */
#define REAL(Name)                                                                                           \
    __extension__({                                                                                          \
        static any_function *_Atomic found;                                                                  \
        any_function *function = atomic_load_explicit(&found, memory_order_relaxed);                         \
        if (UNLIKELY(!function))                                                                             \
            found = function = find_real_routine("PMPI_" #Name);                                             \
        (__typeof__(&PMPI_##Name))function;                                                                  \
    })

/* A line on stderr, also when no memory is left. */
void warn(const char *format, ...) PRINTF_LIKE(1);

#endif

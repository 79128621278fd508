/* The recorder's state: one for the process, one per thread, and one per call in progress.
 *
 * The library defines both MPI_X and PMPI_X, because Fortran bindings call the latter, and finds the real
 * routine behind itself. MPI calls made inside an MPI call, the recorder's own included, pass straight
 * through. */
#ifndef EVT_RECORD_RECORDER_H
#define EVT_RECORD_RECORDER_H

#include <mpi.h>
#include <stdatomic.h>
#include <time.h>

#include "record/counters.h"
#include "record/routine.h"
#include "record/settings.h"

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
}

static inline void unlock_handles(void)
{
    if (process.has_concurrent_calls)
        pthread_mutex_unlock(&process.handle_lock);
}

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline int64_t recording_time(void)
{
    return clock_read(CLOCK_MONOTONIC) + process.clock_shift;
}

struct thread {
    struct evt_track track; /* opened at the first record */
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

struct thread_local_state {
    struct thread *thread;
    bool is_inside;
    /* Set by a Fortran entry point, whose binding will call the C routine. */
    const void *fortran_site;
    enum routine fortran_routine;
};

/* The library is loaded with the program, so it may use the quickest kind of thread-local storage. */
extern _Thread_local struct thread_local_state here __attribute__((tls_model("initial-exec")));

struct call {
    struct thread *thread;
    struct evt_track *track; /* NULL while nothing is recorded */
    enum routine routine;
    const void *site;
    uint32_t region; /* EVT_NONE if the routine is excluded */
    int64_t start, end;

    /* What `before` keeps for `after`. */
    MPI_Status status;
    MPI_Message message;
    uint32_t file_name;
    int64_t file_offset;
};

/* A wrapper calls these four in turn, unless the first returns false. Records of the call's start may be
 * added until one of its end has been. */
bool call_begin(struct call *call, enum routine routine, const void *return_address);
void call_enter(struct call *call);
void call_return(struct call *call);
void call_end(struct call *call);

/* For a call whose start is already past: MPI_Init's. */
void call_enter_at(struct call *call, int64_t time);

/* The calling thread's state, made if need be. */
struct thread *thread_here(void);

/* The thread's track, or NULL if nothing is to be recorded at this time. Records the gap when that changes.
 */
struct evt_track *thread_track(struct thread *thread, int64_t time);

/* Closes the tracks of all threads, for good. */
void threads_finish(int64_t time);

/* The region of a routine called from a site. */
uint32_t site_region(struct thread *thread, enum routine routine, const void *site);

/* The MPI library's own PMPI routine. */
void (*real_routine(enum routine routine))(void);
#define REAL(Name) ((__typeof__(&PMPI_##Name))real_routine(ROUTINE_##Name))

/* A line on stderr. */
void warn(const char *format, ...) PRINTF_LIKE(1);

#endif

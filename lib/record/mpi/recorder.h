/* Holds the state of an MPI call in progress.
 *
 * The library defines both MPI_X and PMPI_X, because Fortran bindings call the latter, and finds the real
 * routine behind itself. MPI calls made inside an MPI call, the recorder's own included, pass straight
 * through. */
#ifndef EVT_RECORD_RECORDER_H
#define EVT_RECORD_RECORDER_H

#include <mpi.h>

#include "record/core/site.h"
#include "record/routine.h"

/* MPI's handles are pointers in one library and integers in another. */
#define HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* Gives the MPI library's own routine. */
#define REAL(Name) HIDDEN(PMPI_##Name)

extern struct mpi {
    struct callee routines[ROUTINE_COUNT];
    bool is_excluded[ROUTINE_COUNT];
    bool has_concurrent_calls; /* MPI_THREAD_MULTIPLE */
    pthread_mutex_t handle_lock;
} mpi;

/* These guard the tables of communicators, requests, windows and files, which all threads share. */
static inline void lock_handles(void)
{
    if (mpi.has_concurrent_calls)
        pthread_mutex_lock(&mpi.handle_lock);
}

static inline void unlock_handles(void)
{
    if (mpi.has_concurrent_calls)
        pthread_mutex_unlock(&mpi.handle_lock);
}

enum awaited_kind {
    AWAITS_SEND = 1,
    AWAITS_RECEIVE = 2,
    AWAITS_COLLECTIVE = 4,
    AWAITS_REQUESTS = 8,
};

/* This says what a call waits for, as its arguments give it. They may be invalid, so MPI is not asked about
 * them. */
struct awaited {
    unsigned kinds; /* a set of enum awaited_kind; empty once the call has returned */
    MPI_Comm handle;
    struct comm *comm; /* of a window or file, in place of the handle */
    int destination, send_tag;
    int source, tag; /* a collective's root is its source */
    int request_count;
};

struct call {
    struct thread *thread;
    bool is_recorded;
    enum routine routine;
    const void *site;
    uint32_t region; /* EVT_NONE if the routine is excluded */
    int64_t start, end;
    bool has_returned;
    int result;
    struct awaited awaited;

    /* A routine's `before` step keeps these for its `after` step. */
    MPI_Status status;
    bool has_status;
    MPI_Message message;
    int64_t moment; /* when the requests or the message were kept */
    uint32_t file_name;
    int64_t file_offset;
};

extern THREAD_LOCAL struct calling {
    struct call call;
    struct guard guard; /* the call's */
    /* A Fortran entry point sets these, before its binding calls the C routine. */
    const void *fortran_site;
    enum routine fortran_routine;
} calling;

static inline void call_describe(struct call *call, enum routine routine, const void *return_address)
{
    call->routine = routine;
    call->site = calling.fortran_site ? calling.fortran_site : return_address;
    call->has_returned = false;
}

/* Says whether a call is the program's own, rather than one that MPI or the recorder makes. */
static inline bool call_is_outermost(enum routine routine)
{
    /* A Fortran binding may ask for a communicator's size on its way to the routine that was called. */
    return !here.is_inside && process.is_running &&
           (!calling.fortran_site || calling.fortran_routine == routine);
}

/* Begins calling.call and its guard, unless the call is to pass straight through. */
static inline bool call_begin(enum routine routine, const void *return_address)
{
    if (UNLIKELY(!call_is_outermost(routine)))
        return false;
    here.is_inside = true;
    call_describe(&calling.call, routine, return_address);
    guard_begin(&calling.guard);
    return true;
}

/* Ends the call and its guard, and returns the call's result. */
static inline int call_finish(void)
{
    guard_end(&calling.guard);
    here.is_inside = false;
    return calling.call.result;
}

/* These four record a call, under a guard. The thread is claimed from the first to the second, and from the
 * third to the fourth; the real routine runs in between. The third says whether the call has had its effect.
 * Records of the call's start may be added until one of its end has been. */
void call_prepare(struct call *call);
void call_enter(struct call *call);
bool call_return(struct call *call, int result);
void call_end(struct call *call);

/* Enters a call whose start is already past, as that of MPI_Init is. */
void call_enter_at(struct call *call, int64_t time);

int error_class(int error);

#endif

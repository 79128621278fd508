/* Holds what is recorded of one thread.
 *
 * A thread gathers its records in a block, which the keeper (keeper.h) must be able to save when the thread
 * hangs. A lock would double the cost of a call, so the thread only sets `is_busy` while it works on its
 * state, and takes the lock if `is_wanted` is set. Another thread sets `is_wanted`, waits long enough for
 * both flags to be seen, and may then use the state if it holds the lock and the thread is not busy. */
#ifndef EVT_RECORD_THREAD_H
#define EVT_RECORD_THREAD_H

#include "record/core/process.h"
#include "record/core/sampler.h"
#include "record/counters.h"

/* A block is written when it has this many records, or this many that have fields. */
enum { THREAD_RECORDS = EVT_BLOCK_USUAL_RECORDS, THREAD_DETAILS = THREAD_RECORDS / 4 };

enum scope_kind {
    SCOPE_MARK,
    SCOPE_LEADER, /* of an OpenMP parallel region */
    SCOPE_WORKER,
    SCOPE_SHARED_WORK,
    SCOPE_TASK,
    SCOPE_WAIT,
    SCOPE_IDLE,
};

/* A scope is an open region that the program has marked, or that OpenMP has reported. */
struct scope {
    uint32_t region;
    enum scope_kind kind;
    void *data; /* its team or task */
};

enum thread_sight {
    THREAD_UNSEEN,     /* nothing shows when it waits */
    THREAD_GNU_OPENMP, /* it is unseen too, and known to be a worker of GCC's runtime */
    THREAD_SEEN,       /* the main thread, one that calls MPI, or one that OpenMP reports on */
};

struct thread {
    atomic_bool is_busy, is_wanted;
    bool is_save_due, has_location, is_in_gap;
    struct evt_block block;
    struct tick_clock clock;
    struct map regions_by_site;
    /* This is the time at which it entered a recorded call or wait, where samples are of no use. Outside of
     * those it is INT64_MAX. */
    _Atomic int64_t in_call_since;
    int64_t written_until; /* the time of the last record that has left the block */
    int64_t reported_at;   /* when its EVT_PENDING records were last written */

    ARRAY(struct scope) scopes; /* outermost first */
    struct interner mark_names;
    ARRAY(uint32_t) mark_regions; /* by name */
    struct counters counters;
    bool has_counters;
    struct sampler sampler;

    const struct call *call; /* its latest MPI call, or NULL */
    struct bytes requests;   /* as they were before that call */
    struct bytes statuses;   /* for a caller that ignores them */

    _Atomic enum thread_sight sight;
    pid_t id;
    clockid_t cpu_clock;
    int64_t early_cpu_time; /* what it used before the recording began */
    pthread_mutex_t lock;
    struct thread *next;
};

struct thread_local_state {
    struct thread *thread;
    /* This is set while the thread is in the recorder or in the MPI library, whose own calls are not
     * recorded. */
    bool is_inside;
};

extern THREAD_LOCAL struct thread_local_state here;

/* These are all threads that the recorder knows. Their lock is taken before any other. */
extern struct threads {
    pthread_mutex_t lock;
    struct thread *first;
    atomic_bool are_ending; /* `is_wanted` stays set from now on */
} threads;

void threads_prepare(void);
struct thread *thread_make(void);

/* Returns the calling thread's state, and makes it if need be. */
static inline struct thread *thread_here(void)
{
    return LIKELY(here.thread) ? here.thread : thread_make();
}

void thread_take_turn(struct thread *thread);

/* A thread works on its own state only between this and thread_release. */
static inline void thread_claim(struct thread *thread)
{
    atomic_store_explicit(&thread->is_busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&thread->is_wanted, memory_order_acquire)))
        thread_take_turn(thread);
}

static inline void thread_release(struct thread *thread)
{
    atomic_store_explicit(&thread->is_busy, false, memory_order_release);
}

/* Claims the calling thread's state and does the work on it, under a guard. It does nothing if
 * `here.is_inside` is set. */
void thread_work(void (*work)(struct thread *thread, void *context), void *context);

static inline int64_t thread_time(struct thread *thread)
{
    return tick_clock_read(&thread->clock) + process.clock_shift;
}

/* An event before MPI_Init or after MPI_Finalize gets this in place of its time. */
#define THREAD_NO_TIME INT64_MIN

static inline int64_t thread_event_time(struct thread *thread)
{
    return process.is_running ? thread_time(thread) : THREAD_NO_TIME;
}

/* No record may be added before this time. */
static inline int64_t thread_latest_time(const struct thread *thread)
{
    size_t count = thread->block.records.count;
    return count ? thread->block.records.items[count - 1].time : thread->written_until;
}

static inline void thread_set_in_call(struct thread *thread, int64_t since)
{
    atomic_store_explicit(&thread->in_call_since, since, memory_order_relaxed);
}

/* Gives the thread its location if need be, and records the start or end of a gap. */
void thread_switch(struct thread *thread, int64_t time, bool is_in_gap);

/* Says whether records may be added for this time, and notes the start or end of a gap. */
static inline bool thread_records_at(struct thread *thread, int64_t time)
{
    if (UNLIKELY(time == THREAD_NO_TIME || !process.is_writing))
        return false;
    bool is_in_gap = !process_records_at(time);
    if (UNLIKELY(!thread->has_location || is_in_gap != thread->is_in_gap))
        thread_switch(thread, time, is_in_gap);
    return !is_in_gap;
}

/* Hands the block to the writer, with the samples up to its last record. */
void thread_write(struct thread *thread);

/* Adds a record and returns its fields, zeroed. Fill them before the next record is added. */
static inline union evt_fields *thread_add(struct thread *thread, int64_t time, enum evt_kind kind,
                                           uint32_t subject)
{
    if (UNLIKELY(thread->block.details.count >= THREAD_DETAILS))
        thread_write(thread);
    return evt_block_add(&thread->block, time, kind, subject);
}

void thread_read_counters(struct thread *thread, int64_t time);

/* Adds an EVT_ENTER or an EVT_LEAVE, with the counters before it. */
static inline void thread_add_boundary(struct thread *thread, int64_t time, enum evt_kind kind,
                                       uint32_t region)
{
    struct evt_block *block = &thread->block;
    if (UNLIKELY(block->records.count >= THREAD_RECORDS))
        thread_write(thread);
    if (UNLIKELY(process.settings.counters))
        thread_read_counters(thread, time);
    evt_block_add_bare(block, time, kind, region);
}

/* Scopes are followed even while nothing is recorded, so that they appear once something is. */
void thread_open_scope(struct thread *thread, int64_t time, struct scope scope);

/* Returns false once the run is over. The scopes then stay as they are, and are closed with the thread. */
bool thread_close_scope(struct thread *thread, int64_t time, size_t index);

/* Adds an operation that the thread is waiting for. process.describe_wait calls this. */
void thread_add_pending(struct thread *thread, uint32_t communicator, struct evt_pending pending);

/* Hands all that the thread has to the writer, followed by what it is waiting for. */
void thread_save(struct thread *thread);

/* Saves the thread and also flushes the file. A thread calls this when its `is_save_due` is set. */
void thread_save_itself(struct thread *thread);

/* Writes the thread's last block. */
void thread_close(struct thread *thread, int64_t time);

#endif

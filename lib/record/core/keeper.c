#include "record/core/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/core/sink.h"
#include "record/core/unseen.h"

/* These are nanoseconds. */
enum {
    ROUND = KEEPER_DELAY / 3, /* one round asks a thread to save itself, and the next does it if need be */
    HEARTBEAT = 500000000,    /* how often a thread that records nothing is reported again */
    FLAGS_SETTLE = 1000000,   /* far longer than a processor takes to show its stores to the others */
    LONGEST_WAIT = 2000000000,
};

void sleep_for(int64_t nanoseconds)
{
    struct timespec rest = {.tv_sec = nanoseconds / 1000000000, .tv_nsec = nanoseconds % 1000000000};
    while (nanosleep(&rest, &rest) != 0 && errno == EINTR)
        continue;
}

int start_own_thread(pthread_t *handle, void *(*run)(void *unused))
{
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    int error = pthread_create(handle, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return error;
}

/* A thread that only computes does not notice that the window has opened, or that it has samples. */
static void save_in_its_stead(struct thread *thread, bool is_urgent)
{
    int64_t first_sample = sampler_first_time(thread);
    if (process.is_running && !thread->has_location)
        thread_records_at(thread, first_sample);
    int64_t now = thread_time(thread);
    if (process.is_running && thread->has_location && thread->in_call_since == INT64_MAX)
        thread_records_at(thread, now);
    if (is_urgent || first_sample != THREAD_NO_TIME || thread->block.records.count ||
        now - thread->reported_at >= HEARTBEAT)
        thread_save(thread);
}

static void visit(struct thread *thread)
{
    pthread_mutex_lock(&thread->lock);
    if (thread->is_wanted && !thread->is_busy)
        save_in_its_stead(thread, false);
    thread->is_wanted = true;
    pthread_mutex_unlock(&thread->lock);
}

struct rounds {
    int64_t saved_at, shown_alive_at;
    int without_threads; /* in a row */
    bool are_over;
};

static void save_all(struct rounds *rounds)
{
    for (struct thread *thread = threads.first; thread; thread = thread->next)
        visit(thread);
    rounds->saved_at = process_time();
    if (rounds->saved_at - rounds->shown_alive_at >= HEARTBEAT) {
        rounds->shown_alive_at = rounds->saved_at;
        unseen_report();
        sink_show_alive();
    }
    evt_writer_flush(process.writer);
    if (!evt_writer_ok(process.writer, &(struct fault){0}))
        process.is_writing = false;
}

static void sample_all(void)
{
    if (!process.is_writing || !process.is_sampling)
        return;
    for (struct thread *thread = threads.first; thread; thread = thread->next)
        sampler_poll(thread);
}

/* A program whose threads all call pthread_exit ends only when its last thread does. So the keeper stops soon
 * after no other thread is left. */
static void make_round(void *context)
{
    struct rounds *rounds = context;
    pthread_mutex_lock(&threads.lock);
    rounds->without_threads = threads.first ? 0 : rounds->without_threads + 1;
    rounds->are_over = threads.are_ending || rounds->without_threads > 2;
    if (!rounds->are_over)
        sample_all();
    if (!rounds->are_over && process_time() - rounds->saved_at >= ROUND)
        save_all(rounds);
    pthread_mutex_unlock(&threads.lock);
}

/* The low numbers are filled with /dev/null, because stdio's list of streams is shared, and a new stream here
 * must not get the number of one of the program's. These are bare system calls because sanitizers assume that
 * all threads have one table. */
void take_own_descriptors(int low, int high)
{
#if defined SYS_close_range && defined CLOSE_RANGE_UNSHARE
    if (syscall(SYS_close_range, high + 1, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return;
    if (high > low + 1)
        syscall(SYS_close_range, low + 1, high - 1, 0);
    if (low > 0)
        syscall(SYS_close_range, 0, low - 1, 0);
    long filler = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY);
    while (filler >= 0 && filler < low - 1)
        filler = syscall(SYS_dup, filler);
#else
    (void)low, (void)high;
#endif
}

static sem_t has_started;
static sigset_t program_mask;

static void *make_rounds(void *context)
{
    struct rounds *rounds = context;
    pthread_setname_np(pthread_self(), "evt-record");
    take_own_descriptors(sink_descriptor(), sink_descriptor());
    sem_post(&has_started);
    do
        sleep_for(process.is_sampling ? SAMPLER_POLL_INTERVAL : ROUND);
    while (guarded(make_round, rounds) && !rounds->are_over);
    return NULL;
}

static void warn_of_no_thread(int error)
{
    if (process.rank == 0)
        warn("no thread can be started (%s), so a run that is killed will lose its last records",
             strerror(error));
}

/* The last thread of a process runs its exit handlers, which need the program's descriptors and signals. This
 * thread has them, so it outlives the thread that makes the rounds. */
static void *keep(void *unused)
{
    pthread_setname_np(pthread_self(), "evt-record");
    struct rounds rounds = {0};
    pthread_t handle;
    int error = pthread_create(&handle, NULL, make_rounds, &rounds);
    if (error) {
        warn_of_no_thread(error);
        sem_post(&has_started);
        return unused;
    }
    pthread_join(handle, NULL);
    if (rounds.without_threads)
        pthread_sigmask(SIG_SETMASK, &program_mask, NULL);
    return unused;
}

void keeper_start(void)
{
    pthread_mutex_lock(&threads.lock);
    unseen_start();
    sample_all();
    pthread_mutex_unlock(&threads.lock);
    pthread_sigmask(SIG_SETMASK, NULL, &program_mask);
    sem_init(&has_started, 0, 0);
    pthread_t handle;
    int error = start_own_thread(&handle, keep);
    if (error) {
        warn_of_no_thread(error);
        return;
    }
    pthread_detach(handle);
    while (sem_wait(&has_started) != 0)
        continue;
}

/* Does the work on each thread as soon as that thread is not busy. Returns false if one stayed busy. */
static bool seize_all(void (*work)(struct thread *thread, int64_t time), int64_t time)
{
    bool has_others = false;
    threads.are_ending = true;
    for (struct thread *thread = threads.first; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->lock);
        thread->is_wanted = true;
        pthread_mutex_unlock(&thread->lock);
        has_others |= thread != here.thread;
    }
    if (has_others)
        sleep_for(FLAGS_SETTLE);
    bool has_all = true;
    for (struct thread *thread = threads.first; thread; thread = thread->next) {
        pthread_mutex_lock(&thread->lock);
        for (int64_t waited = 0; thread->is_busy && waited < LONGEST_WAIT; waited += FLAGS_SETTLE) {
            guard_check();
            sleep_for(FLAGS_SETTLE);
        }
        if (thread->is_busy)
            has_all = false;
        else
            work(thread, time);
        pthread_mutex_unlock(&thread->lock);
    }
    return has_all;
}

/* That happens when a signal handler calls exit. The recorder's locks may then be held by this very thread.
 */
static bool has_interrupted_recorder(void)
{
    return here.thread && here.thread->is_busy;
}

static void save_urgently(struct thread *thread, int64_t time)
{
    (void)time;
    save_in_its_stead(thread, true);
}

/* The process may live on after all, as when MPI_Abort is refused, so the keeper goes on too. */
static void save_now(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&threads.lock);
    if (!threads.are_ending) {
        seize_all(save_urgently, 0);
        threads.are_ending = false;
        unseen_report();
        evt_writer_flush(process.writer);
    }
    pthread_mutex_unlock(&threads.lock);
}

void keeper_save_now(void)
{
    if (!has_interrupted_recorder())
        guarded(save_now, NULL);
}

struct ending {
    int64_t time;
    bool is_whole;
};

static void finish(void *context)
{
    struct ending *ending = context;
    pthread_mutex_lock(&threads.lock);
    unseen_report();
    ending->is_whole = seize_all(thread_close, ending->time);
    process.is_writing = false;
    pthread_mutex_unlock(&threads.lock);
}

bool keeper_finish(int64_t time)
{
    struct ending ending = {.time = time};
    /* If the recorder has given up, this counts as success, and sink_finish reports the failure. */
    return !has_interrupted_recorder() ? !guarded(finish, &ending) || ending.is_whole : guard_has_given_up;
}

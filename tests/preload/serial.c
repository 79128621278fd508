/* A library to preload, which measures the share of a program's CPU time that only one thread can do. Run the
 * program with -j 16. When it exits, a line of fractions goes to the file that $SERIAL_SHARE names: the
 * share, and the three parts that add up to it.
 *
 * The first part is all that the program does while it has only one thread. Each stretch with several threads
 * then adds the greater of two times to one of the other parts. One is the time spent under the busiest lock,
 * where writing to a file counts as holding a lock on it. The other is the time that the busiest thread has
 * beyond the mean of fifteen others. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define REAL(function)                                                                                       \
    static __typeof__(function) *_Atomic real;                                                               \
    if (!real)                                                                                               \
    real = __extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function)

/* Locks are told apart by a hash. Two that share a slot count as one, which can only raise the result. */
enum { JOBS = 16, LOCK_BITS = 16 };

static _Atomic int64_t time_by_lock[1 << LOCK_BITS], all_threads, busiest_thread, all_overhead;
static atomic_int other_threads;
static int64_t stretch_start, shared, locked, uneven;
static int64_t reading_cost = INT32_MAX; /* of a clock; it is taken out of all times */

/* Locks are released in the opposite order to that in which they were taken. */
static _Thread_local int64_t locked_since[JOBS];
static _Thread_local unsigned depth;
static _Thread_local int64_t overhead; /* of its readings of the clock in this stretch */

static int64_t cpu_time(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void begin_holding(void)
{
    locked_since[depth++ % JOBS] = cpu_time(CLOCK_THREAD_CPUTIME_ID);
}

static void end_holding(uint64_t lock)
{
    int64_t held = cpu_time(CLOCK_THREAD_CPUTIME_ID) - locked_since[--depth % JOBS];
    if (!other_threads)
        return;
    time_by_lock[lock * 0x9e3779b97f4a7c15U >> (64 - LOCK_BITS)] += held - reading_cost;
    overhead += 2 * reading_cost;
}

static void count_thread(int64_t time)
{
    all_overhead += overhead;
    time -= overhead;
    overhead = 0;
    all_threads += time;
    for (int64_t most = busiest_thread; time > most;)
        if (atomic_compare_exchange_weak(&busiest_thread, &most, time))
            break;
}

static void end_stretch(void)
{
    count_thread(cpu_time(CLOCK_THREAD_CPUTIME_ID) - stretch_start);
    int64_t lead = busiest_thread - (all_threads - busiest_thread) / (JOBS - 1), longest_held = 0;
    for (size_t i = 0; i < 1 << LOCK_BITS; i++)
        if (time_by_lock[i]) {
            int64_t held = atomic_exchange(&time_by_lock[i], 0);
            longest_held = held > longest_held ? held : longest_held;
        }
    *(longest_held > lead ? &locked : &uneven) += longest_held > lead ? longest_held : lead;
    shared += all_threads;
    all_threads = busiest_thread = 0;
}

/* On one CPU all threads get an equal share of the time, as they would on sixteen. On a few CPUs they do not.
 */
__attribute__((constructor)) static void prepare(void)
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    for (int i = 0; i < 100; i++) {
        int64_t start = cpu_time(CLOCK_THREAD_CPUTIME_ID), cost = cpu_time(CLOCK_THREAD_CPUTIME_ID) - start;
        reading_cost = cost < reading_cost ? cost : reading_cost;
    }
}

__attribute__((destructor)) static void report(void)
{
    double all = (double)(cpu_time(CLOCK_PROCESS_CPUTIME_ID) - all_overhead), alone = all - (double)shared;
    const char *path = getenv("SERIAL_SHARE");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return;
    (void)fprintf(file, "%.3f %.3f %.3f %.3f\n", (alone + (double)(locked + uneven)) / all, alone / all,
                  (double)locked / all, (double)uneven / all);
    (void)fclose(file);
}

struct start {
    void *(*run)(void *);
    void *argument;
};

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    void *result = start.run(start.argument);
    count_thread(cpu_time(CLOCK_THREAD_CPUTIME_ID));
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-*) */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                            void *argument)
{
    REAL(pthread_create);
    int state = PTHREAD_CREATE_JOINABLE;
    if (attributes)
        pthread_attr_getdetachstate(attributes, &state);
    if (state == PTHREAD_CREATE_DETACHED) /* Such a thread only waits for signals, or shows the progress. */
        return real(thread, attributes, run, argument);
    struct start *start = malloc(sizeof *start);
    if (!start)
        abort();
    *start = (struct start){run, argument};
    if (other_threads++ == 0)
        stretch_start = cpu_time(CLOCK_THREAD_CPUTIME_ID);
    return real(thread, attributes, run_thread, start);
}

EXPORTED int pthread_join(pthread_t thread, void **result)
{
    REAL(pthread_join);
    int status = real(thread, result);
    if (--other_threads == 0)
        end_stretch();
    return status;
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *lock)
{
    REAL(pthread_mutex_lock);
    int status = real(lock);
    begin_holding();
    return status;
}

EXPORTED int pthread_mutex_unlock(pthread_mutex_t *lock)
{
    REAL(pthread_mutex_unlock);
    end_holding((uintptr_t)lock);
    return real(lock);
}

EXPORTED int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    REAL(pthread_cond_wait);
    end_holding((uintptr_t)lock);
    int status = real(condition, lock);
    begin_holding();
    return status;
}

EXPORTED ssize_t write(int descriptor, const void *bytes, size_t size)
{
    REAL(write);
    struct stat file = {0};
    fstat(descriptor, &file);
    begin_holding();
    ssize_t written = real(descriptor, bytes, size);
    end_holding(file.st_ino);
    return written;
}
/* NOLINTEND(readability-inconsistent-*) */

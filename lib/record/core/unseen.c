#include "record/core/unseen.h"

#include "record/core/site.h"

/* Libraries keep helper threads that mostly sleep. They count if together they use one part in this many of
 * the elapsed time, and each of them at least this many nanoseconds. */
enum { NOTABLE_SHARE = 20, LEAST_CPU_TIME = 1000000, LEAST_TOTAL_CPU_TIME = 20000000 };

struct tally {
    int64_t threads, cpu_time;
    bool has_workers;
};

static struct tally ended;
static int64_t reported;

static void count(struct tally *tally, const struct thread *thread)
{
    if (thread->sight == THREAD_SEEN)
        return;
    int64_t cpu_time = clock_read(thread->cpu_clock) - thread->early_cpu_time;
    bool is_worker = thread->sight == THREAD_GNU_OPENMP;
    tally->threads += is_worker || cpu_time >= LEAST_CPU_TIME;
    tally->cpu_time += cpu_time;
    tally->has_workers |= is_worker;
}

void unseen_start(void)
{
    ended = (struct tally){0};
    for (struct thread *thread = threads.first; thread; thread = thread->next)
        thread->early_cpu_time = clock_read(thread->cpu_clock);
}

void unseen_note_end(const struct thread *thread)
{
    count(&ended, thread);
}

void unseen_report(void)
{
    struct tally all = ended;
    for (const struct thread *thread = threads.first; thread; thread = thread->next)
        count(&all, thread);
    int64_t notable = max_i64((process_time() - process.started_at) / NOTABLE_SHARE, LEAST_TOTAL_CPU_TIME);
    if (!all.has_workers && all.cpu_time < notable)
        return;
    if (max_i64(all.threads, 1) > reported) {
        reported = max_i64(all.threads, 1);
        process_add_number((uint32_t)process.rank, EVT_KEY_UNSEEN_THREADS, reported);
    }
}

/* New threads make themselves known, so that they are sampled and counted even if they call nothing of ours.
 */

struct birth {
    void *(*start)(void *argument);
    void *argument;
    bool is_inside; /* it is the MPI library's thread, or the recorder's */
    bool is_gnu_openmp;
};

static void introduce(struct thread *thread, void *context)
{
    const struct birth *birth = context;
    if (birth->is_gnu_openmp)
        thread->sight = THREAD_GNU_OPENMP;
}

static void *start_thread(void *context)
{
    struct birth birth = *(struct birth *)context;
    free(context);
    here.is_inside = birth.is_inside;
    thread_work(introduce, &birth);
    return birth.start(birth.argument);
}

static bool is_in_gnu_openmp(const void *address)
{
    const char *path = module_at(address).path;
    return path && strstr(path, "libgomp");
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are reserved. */
EXPORTED int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *),
                            void *argument)
{
    process_prepare();
    struct birth *birth = malloc(sizeof *birth);
    if (!birth)
        return HIDDEN(pthread_create)(handle, attributes, start, argument);
    *birth = (struct birth){start, argument, here.is_inside,
                            !here.is_inside && is_in_gnu_openmp(__builtin_return_address(0))};
    int error = HIDDEN(pthread_create)(handle, attributes, start_thread, birth);
    if (error)
        free(birth);
    return error;
}

#include "engine/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/number.h"

struct pool {
    parallel_task *run;
    void *context;
    size_t tasks;
    atomic_size_t next;
};

struct worker {
    struct pool *pool;
    struct background background;
    unsigned number;
    size_t failed_task; /* SIZE_MAX if none */
    struct fault fault;
};

unsigned parallel_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void *run_background(void *argument)
{
    const struct background *task = argument;
    task->run(task->context);
    return NULL;
}

bool parallel_start(struct background *task, void (*run)(void *context), void *context)
{
    *task = (struct background){.run = run, .context = context};
    return task->is_running = pthread_create(&task->thread, NULL, run_background, task) == 0;
}

void parallel_wait(struct background *task)
{
    if (task->is_running)
        pthread_join(task->thread, NULL);
    task->is_running = false;
}

static void work(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    for (size_t task; (task = atomic_fetch_add(&pool->next, 1)) < pool->tasks;) {
        if (!pool->run(pool->context, task, worker->number, &worker->fault)) {
            worker->failed_task = task;
            atomic_store(&pool->next, pool->tasks);
        }
    }
}

bool parallel_run(size_t tasks, unsigned jobs, parallel_task *run, void *context, struct fault *fault)
{
    struct pool pool = {.run = run, .context = context, .tasks = tasks};
    size_t count = max_size(min_size(jobs, tasks), 1);
    struct worker *workers = memory_zeroed(count, sizeof *workers);
    for (unsigned i = 0; i < count; i++)
        workers[i] = (struct worker){.pool = &pool, .number = i, .failed_task = SIZE_MAX};

    /* The caller is worker 0, so the tasks get done even if no thread can be made. */
    size_t started = 1;
    while (started < count && parallel_start(&workers[started].background, work, &workers[started]))
        started++;
    work(&workers[0]);
    const struct worker *first_failed = &workers[0];
    for (size_t i = 1; i < started; i++) {
        parallel_wait(&workers[i].background);
        if (workers[i].failed_task < first_failed->failed_task)
            first_failed = &workers[i];
    }
    bool done = first_failed->failed_task == SIZE_MAX;
    if (!done)
        fault_forward(fault, &first_failed->fault);
    free(workers);
    return done;
}

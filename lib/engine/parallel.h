/* The thread pool: numbered tasks on several threads, or one task beside the caller's work. */
#ifndef EVT_ENGINE_PARALLEL_H
#define EVT_ENGINE_PARALLEL_H

#include <pthread.h>
#include <stddef.h>

#include "base/fault.h"

/* `worker` is below the number of jobs and belongs to one thread, for indexing state that tasks reuse. */
typedef bool parallel_task(void *context, size_t task, unsigned worker, struct fault *fault);

/* The CPUs that this process may use. */
unsigned parallel_cpus(void);

/* Starts the tasks in order, and none after one has failed. Reports the failed task with the lowest number.
 */
bool parallel_run(size_t tasks, unsigned jobs, parallel_task *run, void *context, struct fault *fault);

/* A task that runs beside its caller. Idle when zeroed. */
struct background {
    void (*run)(void *context);
    void *context;
    pthread_t thread;
    bool is_running;
};

/* False if no thread can be made; the task has then not been run. */
bool parallel_start(struct background *task, void (*run)(void *context), void *context);

/* Returns once the task has ended, or at once if it is idle. */
void parallel_wait(struct background *task);

#endif

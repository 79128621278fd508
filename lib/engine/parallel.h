/* The thread pool runs numbered tasks on several threads, or one task beside the caller's own work. */
#ifndef EVT_ENGINE_PARALLEL_H
#define EVT_ENGINE_PARALLEL_H

#include <pthread.h>
#include <stddef.h>

#include "base/fault.h"

/* `worker` identifies the thread and is below the number of jobs. Use it to index state that tasks reuse. */
typedef bool parallel_task(void *context, size_t task, unsigned worker, struct fault *fault);

/* Returns the number of CPUs that this process may use. */
unsigned parallel_cpus(void);

/* Starts the tasks in order, and starts no more once one has failed. If several fail, the one with the lowest
 * number is reported. */
bool parallel_run(size_t tasks, unsigned jobs, parallel_task *run, void *context, struct fault *fault);

/* A task that runs beside its caller. A zeroed one is idle. */
struct background {
    void (*run)(void *context);
    void *context;
    pthread_t thread;
    bool is_running;
};

/* Returns false, without running the task, if no thread can be made. */
bool parallel_start(struct background *task, void (*run)(void *context), void *context);

/* Returns once the task has ended, or at once if it is idle. */
void parallel_wait(struct background *task);

#endif

/* Runs numbered tasks on several threads. */
#ifndef EVT_ENGINE_PARALLEL_H
#define EVT_ENGINE_PARALLEL_H

#include <stddef.h>

#include "base/fault.h"

/* `worker` is below the number of jobs and belongs to one thread, for indexing state that tasks reuse. */
typedef bool parallel_task(void *context, size_t task, unsigned worker, struct fault *fault);

/* The CPUs that this process may use. */
unsigned parallel_cpus(void);

/* Starts the tasks in order, and none after one has failed. Reports the failed task with the lowest number.
 */
bool parallel_run(size_t tasks, unsigned jobs, parallel_task *run, void *context, struct fault *fault);

#endif

/* Records OpenMP's regions, loops, barriers, tasks and locks, if the runtime has OMPT, as LLVM's does. */
#ifndef EVT_RECORD_OPENMP_H
#define EVT_RECORD_OPENMP_H

#include "record/core/thread.h"

/* LLVM's runtime tells a worker that its region has ended only when the next begins, which may be never. This
 * ends the region at its true time, if that has come, and leaves the worker idle. */
void openmp_catch_up(struct thread *thread);

#endif

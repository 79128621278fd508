/* Measures work and waiting in OpenMP constructs.
 *
 * The innermost OpenMP region decides whether time is work or waiting, so a task that runs in a barrier is
 * work. A call of class idle inside a construct is waiting too. The time is charged to the innermost
 * construct that does work. If there is none, it is charged to the wait itself. */
#ifndef EVT_ANALYSIS_METRICS_OPENMP_H
#define EVT_ANALYSIS_METRICS_OPENMP_H

#include "analysis/profile/profiling.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"
#include "engine/tally.h"

struct openmp_row {
    struct place place;
    const char *name;
    int64_t calls, barrier;
    struct tally work; /* the nanoseconds of work on each thread */
};

/* Set `by`, and zero the rest. */
struct openmp_times {
    enum view_by by;
    struct keyed_rows rows; /* holds struct openmp_row, by place and then by falling time */
    struct profiling profiling;
};

struct pass openmp_pass(struct openmp_times *times);
void openmp_times_free(void *times);

#endif

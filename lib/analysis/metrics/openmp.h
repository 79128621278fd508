/* Work and waiting in OpenMP constructs.
 *
 * Time is work or waiting as the innermost OpenMP region around it says, so a task that runs in a barrier is
 * work. It is charged to the innermost construct that does work, or without one to the wait itself. */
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
    struct tally work; /* nanoseconds of each thread */
};

/* Set `by`, and zero the rest. */
struct openmp_times {
    enum view_by by;
    struct keyed_rows rows; /* of struct openmp_row, by place and falling time */
    struct profiling profiling;
};

struct pass openmp_pass(struct openmp_times *times);
void openmp_times_free(void *times);

#endif

/* Work and waiting in OpenMP constructs.
 *
 * Time is work or waiting as the innermost OpenMP region around it says, so a task that runs in a barrier is
 * work. It is charged to the innermost construct that does work, or without one to the wait itself. */
#ifndef EVT_ANALYSIS_METRICS_OPENMP_H
#define EVT_ANALYSIS_METRICS_OPENMP_H

#include "engine/place.h"
#include "evt/feed.h"

struct openmp_row {
    struct place place;
    const char *name;
    int64_t threads, calls;
    int64_t work, barrier;      /* nanoseconds over all threads */
    int64_t min_work, max_work; /* of one of those threads */
};

/* Empty when zeroed. */
struct openmp_times {
    ARRAY(struct openmp_row) rows; /* by place and falling time */
};

bool openmp_times_of(struct feed *feed, enum view_by by, struct openmp_times *times, struct fault *fault);

#endif

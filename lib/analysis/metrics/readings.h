/* Readings of counters, put aside on disk so that each rank's can be taken in time order, in any order of
 * ranks. */
#ifndef EVT_ANALYSIS_METRICS_READINGS_H
#define EVT_ANALYSIS_METRICS_READINGS_H

#include <pthread.h>

#include "base/map.h"
#include "base/memory.h"
#include "spill/sorter.h"
#include "spill/spill.h"

struct reading {
    int64_t rank, time; /* the key */
    double value;
    int64_t counter;
};

enum { READINGS_AT_ONCE = 512 };

/* Empty when zeroed. Add all, seal, then take. Threads may add at the same time, and take for different
 * ranks. */
struct readings {
    pthread_mutex_t lock;
    struct sorter *sorter; /* NULL until one is added */
    struct spill file;
    struct map rank_numbers;
    ARRAY(struct reading_range) ranges;
};

void readings_add(struct readings *readings, struct reading reading);
bool readings_seal(struct readings *readings, struct fault *fault);

/* Takes a rank's next readings from before a time. There are no more of them once `count` is 0. */
bool readings_take(struct readings *readings, uint32_t rank, int64_t before,
                   struct reading taken[READINGS_AT_ONCE], size_t *count, struct fault *fault);
void readings_free(struct readings *readings);

#endif

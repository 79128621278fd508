/* Keeps readings of counters on disk. Each rank's readings can then be taken in the order of time, and the
 * ranks in any order. */
#ifndef EVT_ANALYSIS_METRICS_READINGS_H
#define EVT_ANALYSIS_METRICS_READINGS_H

#include <pthread.h>

#include "base/map.h"
#include "base/memory.h"
#include "spill/sorter.h"
#include "spill/spill.h"

struct reading {
    int64_t rank, time; /* readings are sorted by these two */
    double value;
    int64_t counter;
};

enum { READINGS_AT_ONCE = 512 };

/* A zeroed struct is empty. Add all readings, seal them, and then take them. Several threads may add at once,
 * and may take the readings of different ranks at once. */
struct readings {
    pthread_mutex_t lock;
    struct sorter *sorter; /* NULL until a reading is added */
    struct spill file;
    struct map rank_numbers;
    ARRAY(struct reading_range) ranges;
};

void readings_add(struct readings *readings, struct reading reading);
bool readings_seal(struct readings *readings, struct fault *fault);

/* Takes a rank's next readings that lie before a given time. When `count` is 0, there are no more of them. */
bool readings_take(struct readings *readings, uint32_t rank, int64_t before,
                   struct reading taken[READINGS_AT_ONCE], size_t *count, struct fault *fault);
void readings_free(struct readings *readings);

#endif

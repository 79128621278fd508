/* The exclusive time of each region in equal parts of the run, which are called bins. It is exact, so the
 * bins add up to the flat profile.
 *
 * A thread that calls MPI is computing whenever it is outside all calls, from its first record to its last.
 * Any other thread is idle then. A gap in the recording counts as neither.
 *
 * On a thread that has only samples, each sample fills the period before it. Such bins add up to a little
 * less than the flat profile if a period begins before the run or before the previous sample. */
#ifndef EVT_ANALYSIS_TIME_TIME_PROFILE_H
#define EVT_ANALYSIS_TIME_TIME_PROFILE_H

#include "engine/bins.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"
#include "spill/item_runs.h"
#include "spill/sorter.h"

#define IDLE_TIME "(idle)"

/* These stand in for rows of the trace. */
#define OUTSIDE_ROW (EVT_NONE - 1)
#define IDLE_ROW EVT_NONE

struct time_cell {
    struct place place;
    uint32_t bin;
    struct evt_span span; /* of the bin */
    uint32_t row;         /* of the trace, or OUTSIDE_ROW or IDLE_ROW */
    int64_t exclusive;
    /* Its share of the bin on all threads or all GPU streams of the place, or NAN. */
    double cpu_share, gpu_share;
};

/* Set the first two members, and zero the rest. Cells that do not fit in memory wait in a scratch file. */
struct time_profile {
    struct bins bins; /* these cover the trace's span, which the feed must know in advance */
    enum view_by by;
    size_t cell_count;

    /* The rest is private. */
    const struct evt_trace *trace;
    struct keyed_rows places; /* holds struct timed_place */
    pthread_mutex_t lock;
    struct sorter *waiting;
    struct item_runs cells; /* holds struct spent; a key is made of a place's index and a bin */
    ARRAY(struct realm_times) splits;
    uint32_t latest_bin; /* that of the cell which was read last, whose span is kept */
    struct evt_span latest_span;
};

struct pass time_profile_pass(struct time_profile *profile);

/* Cells are ordered by place, bin and falling time, with idle time last. No cell has the time 0. */
struct time_cell time_profile_cell(struct time_profile *profile, size_t index);

/* The name of a cell's row. */
const char *time_profile_name(const struct time_profile *profile, uint32_t row);

/* A hint that the cells are being shown in order, and have come to this one. */
void time_profile_expect_names(struct time_profile *profile, size_t index);

void time_profile_free(void *result);

#endif

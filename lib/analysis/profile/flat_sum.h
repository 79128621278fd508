/* Inside the flat profile: the sums that call paths, samples and attributes are added to. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_SUM_H
#define EVT_ANALYSIS_PROFILE_FLAT_SUM_H

#include "analysis/profile/flat.h"

enum flat_measure { MEASURE_TIME, MEASURE_CALLS, MEASURE_SAMPLES, MEASURE_COUNTER };

/* The values of a spread. Whether the measure is inclusive is known only at the end, so both are kept. */
enum { FLAT_INCLUSIVE, FLAT_EXCLUSIVE, FLAT_CALLS };

/* A row has a cell for each realm in which it occurs, and one for each counter. */
struct flat_cell {
    uint32_t label; /* EVT_NONE for the total that shares are of */
    uint32_t slot;  /* an enum realm, or REALM_COUNT plus the id of a counter */
    struct cost cost;
    struct sampled sampled;
    amount inclusive, exclusive; /* of the measure, or of the counter */
};

/* The cells of one place. Empty when zeroed. */
struct flat_cells {
    struct map numbers;
    ARRAY(struct flat_cell) list;
};

void flat_cells_add(struct flat_cells *cells, const struct flat_cell *part);
void flat_cells_free(struct flat_cells *cells);

/* Some cells of one place, as they wait in the sorter. They follow this header, and are not aligned. */
struct waiting_cells {
    int64_t place_id;
    struct place place;
};

/* What all threads share until the rows are made. */
struct flat_making {
    enum flat_measure measure;
    unsigned present; /* enum cost_part, of any part */
    struct flat_cells cells;
    struct spreader spreader;
    struct all_lengths lengths;
    struct map counter_numbers;
    ARRAY(bool) is_on_calls; /* by the name of an attribute */

    pthread_mutex_t lock;
    struct sorter *waiting;
};

/* One thread's sums. Empty when zeroed. */
struct flat_sum {
    struct flat_cells cells; /* of the whole run; or else of the location in hand, until they are flushed */
    struct spread_sums spread;
    unsigned present;
    bool is_merged;

    /* Of the location in hand. */
    const struct visit *visit;
    amount totals[REALM_COUNT];
};

/* Some of a row's cost on one location. */
struct flat_part {
    const struct cost *cost;
    struct sampled sampled;
    const struct metric_cost *metrics;
    const uint32_t *counters; /* the id of each of those */
    size_t metric_count;
    bool recursive;    /* lies inside another part of its row */
    bool is_outermost; /* lies inside no other part */
    bool is_aside;     /* repeats time that other parts hold */
};

/* Between these two, parts are added for the visit's location. The visit's result is the flat profile. */
void flat_sum_begin(struct flat_sum *sum, const struct visit *visit);
void flat_sum_add(struct flat_sum *sum, uint32_t label, const struct flat_part *part);
void flat_sum_end(struct flat_sum *sum);

/* A hint that a thread's part of this row will soon be added. */
static ALWAYS_INLINE void flat_sum_expect(const struct flat_sum *sum, uint32_t label)
{
    map_expect(&sum->cells.numbers, map_pair(label, REALM_CPU));
}

void flat_sum_combine(struct flat_profile *flat, struct flat_sum *sum);
void flat_sum_free(struct flat_sum *sum);

/* Makes the rows from the combined sums. */
bool flat_make_rows(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault);

void flat_making_free(struct flat_profile *flat);

/* The steps of the pass for FLAT_ATTRIBUTE, but for `finish`. */
struct pass flat_attribute_pass(struct flat_profile *flat);

#endif

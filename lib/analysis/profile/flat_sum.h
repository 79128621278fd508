/* How call paths, samples and attributes are added to a flat profile. Private to the flat profile. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_SUM_H
#define EVT_ANALYSIS_PROFILE_FLAT_SUM_H

#include "analysis/profile/flat_cells.h"

/* The values of a spread. Whether the measure is inclusive is known only at the end, so both are kept. */
enum { FLAT_INCLUSIVE, FLAT_EXCLUSIVE, FLAT_CALLS };

/* An item of the sorter. Some packed cells of the place follow it. */
struct waiting_cells {
    int64_t place_id;
    struct place place;
};

/* What all threads share until the rows are made. */
struct flat_making {
    unsigned present; /* every enum cost_part that any part has */
    struct flat_cells cells;
    struct all_lengths lengths;
    ARRAY(struct percentiles) percentiles; /* by label, of the place whose rows are being made */
    struct map counter_ids;                /* of the counters that the profile has */
    ARRAY(bool) is_on_calls;               /* by the name of an attribute */

    pthread_mutex_t lock;
    struct sorter *waiting; /* the cells of rows by place, which can be too many to hold */
};

/* One thread's sums. Empty when zeroed. */
struct flat_sum {
    struct flat_cells cells; /* of the whole run, or with rows by place only of the current location */
    struct spread_sums spread;
    unsigned present;
    bool is_merged;
    const struct visit *visit; /* of the current location */
    enum realm realm;          /* of the current location */
};

/* Some of a row's cost on one location. */
struct flat_part {
    const struct cost *cost;
    const struct sampled *sampled; /* or NULL */
    const struct metric_cost *metrics;
    const uint32_t *counters; /* the id of each of the metrics */
    size_t metric_count;
    bool recursive;    /* it lies inside another part of its row */
    bool is_outermost; /* it lies inside no other part */
    bool is_aside;     /* it repeats time that other parts hold */
};

/* The parts of the visit's location are added between `begin` and `end`. The visit's result must be the flat
 * profile. */
void flat_sum_begin(struct flat_sum *sum, const struct visit *visit);
void flat_sum_add(struct flat_sum *sum, uint32_t label, const struct flat_part *part);
void flat_sum_end(struct flat_sum *sum);

void flat_sum_combine(struct flat_profile *flat, struct flat_sum *sum);
void flat_sum_free(struct flat_sum *sum);

/* Makes the rows from the combined sums. */
bool flat_make_rows(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault);

void flat_making_free(struct flat_profile *flat);

/* The pass for FLAT_ATTRIBUTE, without its `finish`. */
struct pass flat_attribute_pass(struct flat_profile *flat);

#endif

/* Inside the flat profile: the sums that call paths, samples and attributes are added to. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_SUM_H
#define EVT_ANALYSIS_PROFILE_FLAT_SUM_H

#include "analysis/profile/flat.h"

enum flat_measure { MEASURE_TIME, MEASURE_CALLS, MEASURE_SAMPLES, MEASURE_COUNTER };

/* Set the first four members, and zero the rest. */
struct flat_sum {
    const struct evt_trace *trace;
    const struct flat_options *options;
    enum flat_measure measure;
    struct flat_profile *flat;

    ARRAY(enum evt_class) categories; /* by group */
    ARRAY(struct row_sum) row_sums;   /* beside the profile's rows */
    ARRAY(struct place_sum) place_sums;
    ARRAY(struct member) members; /* the ranks or threads that spreads are over */
    struct map row_numbers, place_numbers, member_numbers;
    ARRAY(uint32_t) positions; /* by row: where the latest member has its sum, if it has one */
    uint32_t latest_member;
    unsigned present; /* enum cost_part, of any part */
};

/* Some of a group's cost on one location. */
struct flat_part {
    struct cost cost;
    struct sampled sampled;
    const struct metric_cost *metrics; /* may be NULL if there are none */
    const uint32_t *counters;          /* the same list for all parts, though it may grow */
    size_t metric_count;
    bool recursive;       /* lies inside another part of its group */
    bool is_outermost;    /* lies inside no other part */
    bool stands_for_time; /* samples of a location that has no calls */
    bool repeats_host;    /* on a GPU stream it is a summary, whatever its group is */
};

/* The number of the group with this name. */
uint32_t flat_sum_group(struct flat_sum *sum, const char *name, enum evt_class category);

void flat_sum_add(struct flat_sum *sum, uint32_t location, uint32_t group, const struct flat_part *part);

/* Completes the profile and frees the sums. `counters` is the parts' list. */
void flat_sum_finish(struct flat_sum *sum, const uint32_t *counters, size_t count);

/* Reads the feed to its end, and adds its calls by the value of the options' attribute. */
bool flat_sum_by_attribute(struct flat_sum *sum, struct feed *feed, struct fault *fault);

#endif

/* Inside the flat profile: the sums that call paths, samples and attributes are added to. */
#ifndef EVT_ANALYSIS_PROFILE_FLAT_SUM_H
#define EVT_ANALYSIS_PROFILE_FLAT_SUM_H

#include "analysis/profile/flat_spread.h"

enum flat_measure { MEASURE_TIME, MEASURE_CALLS, MEASURE_SAMPLES, MEASURE_COUNTER };

/* Set the first four members, and zero the rest. */
struct flat_sum {
    const struct evt_trace *trace;
    const struct flat_options *options;
    enum flat_measure measure;
    struct flat_profile *flat;

    ARRAY(struct flat_group) groups;
    ARRAY(uint32_t) named_groups;   /* beside the profile's names */
    ARRAY(struct row_sum) row_sums; /* beside the profile's rows */
    ARRAY(struct place_sum) place_sums;
    struct map row_numbers, place_numbers;
    struct flat_spreading spreading;

    /* Of the location that parts were added for last. */
    bool has_location;
    uint32_t location, place;
    enum realm realm;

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
    bool repeats_host;    /* it is a summary, whatever its group is */
};

/* The number of the group with this name. */
uint32_t flat_sum_group(struct flat_sum *sum, const char *name, enum evt_class category);

/* A further group. Its name is borrowed, and no other has it. */
uint32_t flat_sum_new_group(struct flat_sum *sum, const char *name);

/* Raises a group's class to that of one of its members. */
void flat_sum_classify(struct flat_sum *sum, uint32_t group, enum evt_class category);

void flat_sum_add(struct flat_sum *sum, uint32_t location, uint32_t group, const struct flat_part *part);

/* Completes the profile and frees the sums. `counters` is the parts' list. */
bool flat_sum_finish(struct flat_sum *sum, const uint32_t *counters, size_t count, struct fault *fault);

/* Reads the feed to its end, and adds its calls by the value of the options' attribute. */
bool flat_sum_by_attribute(struct flat_sum *sum, struct feed *feed, struct fault *fault);

#endif

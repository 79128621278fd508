/* For many keys, such as call paths: the least and the most that any one rank sums to.
 *
 * A rank's locations can come at any time, so what they add waits in the spill sorter, and memory does not
 * grow with the number of ranks. */
#ifndef EVT_ENGINE_RANK_RANGES_H
#define EVT_ENGINE_RANK_RANGES_H

#include "evt/trace.h"
#include "spill/sorter.h"

enum { RANK_RANGE_VALUES = 3 };

/* Over the ranks that have the key. */
struct rank_range {
    uint32_t ranks;
    double least[RANK_RANGE_VALUES], most[RANK_RANGE_VALUES];
};

struct keyed_sums {
    uint32_t key;
    double values[RANK_RANGE_VALUES];
};

/* Ready when zeroed. */
struct rank_ranges {
    ARRAY(struct rank_range) ranges; /* by key, once finished */
    size_t all_ranks;                /* of the trace, once finished */
    ARRAY(struct keyed_sums) sums;
    ARRAY(uint32_t) places; /* by key: 0, or one more than its index in `sums` */
    struct sorter *waiting;
};

/* The key's values, to add to. They belong to the location of the next flush. */
double *rank_ranges_sums(struct rank_ranges *ranges, uint32_t key);
void rank_ranges_flush(struct rank_ranges *ranges, const struct evt_location *location);
bool rank_ranges_finish(struct rank_ranges *ranges, const struct evt_trace *trace, struct fault *fault);

/* Zeroed for a key that no rank has. */
struct rank_range rank_range_of(const struct rank_ranges *ranges, uint32_t key);

/* The least value, where ranks without the key count as 0. */
double rank_range_floor(const struct rank_range *range, size_t value, size_t all_ranks);
void rank_ranges_free(struct rank_ranges *ranges);

#endif

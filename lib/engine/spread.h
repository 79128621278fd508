/* Finds the least and the most that any one rank has, for each of many keys, such as regions or call paths.
 *
 * Each thread adds up a location in its own sums, and hands them to a spreader that all threads share. The
 * locations of a rank can end at any time, so their sums wait in the spill sorter, and memory does not grow
 * with the number of ranks. Keys are small numbers that mean the same on all threads, such as rows of the
 * trace. */
#ifndef EVT_ENGINE_SPREAD_H
#define EVT_ENGINE_SPREAD_H

#include <stdatomic.h>

#include "engine/place.h"
#include "spill/sorter.h"

enum { SPREAD_VALUES = 3, SPREAD_TOP = 3, SPREAD_BATCH = 1024 };

/* The extremes of each value over the ranks that have the key. */
struct spread_range {
    uint32_t ranks;
    double least[SPREAD_VALUES], most[SPREAD_VALUES];
};

/* The ranks that have the most of one value, the largest first. Among equal values the lower rank comes
 * first. */
struct spread_top {
    uint32_t members[SPREAD_TOP];
    double values[SPREAD_TOP];
    /* The sum over all members, not only these. Ranks are added in any order, so use it only for other
     * members. */
    double sum;
};

struct keyed_sums {
    uint32_t key;
    double values[SPREAD_VALUES];
};

/* Empty when zeroed. */
struct spread_sums {
    ARRAY(struct keyed_sums) list;
    ARRAY(uint32_t) positions; /* by key: 0, or one more than its index in the list */
    bool is_whole_member;      /* see spread_begin */
};

/* Ready when zeroed. */
struct spreader {
    /* Set this beforehand to compare threads, devices or hosts instead of ranks. Whatever is compared is
     * called a member. The value of a host is the mean of its ranks. */
    enum view_by by;
    /* To find the top ranks, set this to 1 plus the index of the value to compare. Do so before finishing,
     * and before any spread_begin. */
    unsigned top_value;

    /* These are known once the spreader has finished. */
    size_t all_ranks; /* including the ranks that have no key */
    ARRAY(struct spread_range) ranges;
    /* By key; a key with fewer ranks than SPREAD_TOP uses only as many entries. */
    ARRAY(struct spread_top) tops;
    ARRAY(struct place) members; /* in no fixed order */

    pthread_mutex_t lock;
    struct sorter *waiting;
    struct map locations_of_ranks; /* how many each has */
    atomic_bool has_counted_locations;
};

/* Announces that all sums of a location are about to be added. The location may then flush only at its end,
 * or when spread_is_full says so. If it is the only one of its rank and has few keys, its sums need not wait
 * in the sorter. */
void spread_begin(struct spreader *spreader, struct spread_sums *sums, const struct evt_trace *trace,
                  uint32_t location);

/* Returns the key's SPREAD_VALUES values, for the caller to add to. They will count for the location that is
 * named in the next flush. */
static inline double *spread_values(struct spread_sums *sums, uint32_t key)
{
    uint32_t *position = array_at(&sums->positions, key);
    if (!*position) {
        array_reserve(&sums->list, sums->list.count + 1);
        sums->list.items[sums->list.count++] = (struct keyed_sums){.key = key};
        *position = (uint32_t)sums->list.count;
    }
    return sums->list.items[*position - 1].values;
}

/* A location with very many keys saves memory if it flushes whenever this is true. */
static inline bool spread_is_full(const struct spread_sums *sums)
{
    return sums->list.count >= SPREAD_BATCH;
}

/* Hands the sums over and empties them. A location may do so any number of times. */
void spread_flush(struct spreader *spreader, struct spread_sums *sums, const struct evt_trace *trace,
                  uint32_t location);
void spread_sums_free(struct spread_sums *sums);

bool spreader_finish(struct spreader *spreader, const struct evt_trace *trace, struct fault *fault);

/* The range is zeroed for a key that no rank has. */
struct spread_range spread_of(const struct spreader *spreader, uint32_t key);

/* The least value, where ranks without the key count as 0. */
double spread_floor(const struct spread_range *range, size_t value, size_t all_ranks);
void spreader_free(struct spreader *spreader);

#endif

/* The time that one thread spends outside any call, split by the calls before and after it. Private to the
 * profile.
 *
 * That time is computation only on a thread that calls MPI. Other threads, such as OpenMP's workers, may just
 * as well be asleep. Time that was not recorded is left out. */
#ifndef EVT_ANALYSIS_PROFILE_OUTSIDE_H
#define EVT_ANALYSIS_PROFILE_OUTSIDE_H

#include "analysis/profile/profile.h"

/* Set `before` to EVT_NONE and `is_wanted` as need be, and zero the rest. */
struct outside_time {
    struct map numbers;
    ARRAY(struct outside_cost) costs;
    bool is_wanted, has_records, is_paused;
    struct evt_record last; /* the last record of the earlier blocks */
    /* The first record of the block that has not been taken yet, and how many calls are open there. */
    size_t next, depth;

    /* These describe the current stretch outside calls, whose next call is not known yet. */
    uint32_t before;
    int64_t time;
    ARRAY(amount) growth; /* by the tree's metrics */
    bool has_gap;
};

bool outside_is_measured(const struct evt_trace *trace);

/* Takes the block's records up to the one at `end`, without that one. The rest of a block may be skipped if
 * it lies inside a call. */
void outside_follow(struct outside_time *outside, const struct evt_trace *trace,
                    const struct evt_block *block, size_t end);

/* Call these two after outside_follow has taken the record that they are about. */
void outside_take_gap(struct outside_time *outside, const struct evt_gap *gap);
void outside_add_growth(struct outside_time *outside, size_t metric, amount growth);

/* `depth` is the number of calls that are open after the block. */
void outside_end_block(struct outside_time *outside, const struct evt_trace *trace,
                       const struct evt_block *block, size_t depth);

/* If the time is computation, this lets the location's profile point to its costs. */
void outside_complete(struct outside_time *outside, const struct evt_trace *trace,
                      struct location_profile *profile);
struct outside_time outside_clone(const struct outside_time *outside);
void outside_free(struct outside_time *outside);

#endif

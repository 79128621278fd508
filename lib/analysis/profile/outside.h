/* Inside the profile: the time that one thread spends outside any call, by the calls before and after it.
 *
 * That time is computation only on a thread that calls MPI. Other threads, such as OpenMP's workers, may as
 * well be asleep. Time that was not recorded is left out. */
#ifndef EVT_ANALYSIS_PROFILE_OUTSIDE_H
#define EVT_ANALYSIS_PROFILE_OUTSIDE_H

#include "analysis/profile/profile.h"

/* Set `before` to EVT_NONE and `is_wanted` as need be, and zero the rest. */
struct outside_time {
    struct map numbers;
    ARRAY(struct outside_cost) costs;
    bool is_wanted, has_records, is_paused;
    struct evt_record last; /* of the earlier blocks */

    /* The stretch that has begun, and whose next call is not yet known. */
    uint32_t before;
    int64_t time;
    ARRAY(amount) growth; /* by the tree's metrics */
    bool has_gap;
};

bool outside_is_measured(const struct evt_trace *trace);

/* `next` points into a rising list of the block's records that lie in no call. Takes those before the record
 * at `end`, and returns the first of the others. */
const uint32_t *outside_take(struct outside_time *outside, const struct evt_trace *trace,
                             const struct evt_block *block, const uint32_t *next, size_t end);

/* These two follow outside_take for their record. */
void outside_take_gap(struct outside_time *outside, const struct evt_gap *gap);
void outside_add_growth(struct outside_time *outside, size_t metric, amount growth);

void outside_end_block(struct outside_time *outside, const struct evt_trace *trace,
                       const struct evt_block *block);

/* Lends the costs to the location's profile, if they are computation. */
void outside_complete(struct outside_time *outside, const struct evt_trace *trace,
                      const struct call_tree *tree, struct location_profile *profile);
void outside_free(struct outside_time *outside);

#endif

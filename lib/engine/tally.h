/* The count, sum and range of some integers. */
#ifndef EVT_ENGINE_TALLY_H
#define EVT_ENGINE_TALLY_H

#include "base/number.h"

/* It is empty when zeroed. */
struct tally {
    int64_t count, sum, min, max;
};

static inline void tally_merge(struct tally *tally, const struct tally *other)
{
    if (!other->count)
        return;
    tally->min = tally->count ? min_i64(tally->min, other->min) : other->min;
    tally->max = tally->count ? max_i64(tally->max, other->max) : other->max;
    tally->count += other->count;
    tally->sum += other->sum;
}

static inline void tally_add(struct tally *tally, int64_t value)
{
    tally_merge(tally, &(struct tally){1, value, value, value});
}

#endif

/* The spread of a flat profile's row over the ranks, which is worked out only when it is asked for. */
#include <math.h>

#include "analysis/profile/flat_sum.h"

/* A damaged profile may hold counts that no longer fit an integer after they have been rounded to a
 * double. */
static int64_t whole_count(double count)
{
    return count >= 0x1p62 ? INT64_C(1) << 62 : count > 0 ? (int64_t)count : 0;
}

static void add_top(const struct flat_profile *flat, const struct spread_top *top, struct spread *spread)
{
    if (flat->spreader.by == BY_HOST)
        spread->mean = top->sum / (double)flat->spread_size;
    spread->top_count = min_size((size_t)spread->callers, SPREAD_TOP);
    for (size_t i = 0; i < spread->top_count; i++) {
        spread->top[i] = &flat->spreader.members.items[top->members[i]];
        spread->culprit_count += spread->max > spread->min && 2 * top->values[i] > spread->max + spread->mean;
    }
}

static struct spread spread_over_members(const struct flat_profile *flat, const struct flat_row *row)
{
    struct spread_range range = spread_of(&flat->spreader, row->label);
    size_t value = flat->measures_inclusive ? FLAT_INCLUSIVE : FLAT_EXCLUSIVE;
    bool has_all = range.ranks >= flat->spread_size;
    bool has_calls = row->cost.present & COST_CALLS;
    struct spread spread = {
        .min = spread_floor(&range, value, flat->spread_size),
        .mean = amount_as_real(row->value) / (double)flat->spread_size,
        .max = has_all || range.most[value] > 0 ? range.most[value] : 0,
        .callers = range.ranks,
        .min_calls =
            has_calls ? whole_count(spread_floor(&range, FLAT_CALLS, flat->spread_size)) : EVT_UNKNOWN,
        .max_calls = has_calls ? whole_count(range.most[FLAT_CALLS]) : EVT_UNKNOWN,
    };
    if (range.ranks && flat->spreader.top_value)
        add_top(flat, &flat->spreader.tops.items[row->label], &spread);
    return spread;
}

/* Where the source has summed over its ranks, only the extremes that it noted are known. */
static struct spread spread_as_merged(const struct flat_profile *flat, const struct flat_row *row)
{
    bool has_range = row->cost.present & COST_RANK_RANGE && flat->measure == MEASURE_TIME;
    double min = has_range ? (double)row->cost.rank_min : NAN;
    return (struct spread){
        .min = row->cost.merged_ranks < flat->spread_size ? fmin(min, 0) : min,
        .mean = amount_as_real(row->value) / (double)flat->spread_size,
        .max = has_range ? (double)row->cost.rank_max : NAN,
        .callers = row->cost.merged_ranks,
        .min_calls = EVT_UNKNOWN,
        .max_calls = EVT_UNKNOWN,
    };
}

struct spread flat_spread_of(const struct flat_profile *flat, const struct flat_row *row)
{
    return row->cost.merged_ranks > 1 ? spread_as_merged(flat, row) : spread_over_members(flat, row);
}

void flat_expect_row(const struct flat_profile *flat, size_t index)
{
    if (index >= flat->rows.count)
        return;
    const struct flat_row *row = &flat->rows.items[index];
    __builtin_prefetch(row->name);
    if (row->label < flat->spreader.ranges.count) {
        __builtin_prefetch(&flat->spreader.ranges.items[row->label]);
        __builtin_prefetch(&flat->spreader.ranges.items[row->label].most[SPREAD_VALUES - 1]);
    }
    if (row->label < flat->spreader.tops.count)
        __builtin_prefetch(&flat->spreader.tops.items[row->label]);
}

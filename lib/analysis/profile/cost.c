/* The arithmetic of analysis/profile/profile.h. */
#include <math.h>

#include "analysis/profile/profile.h"

amount amount_of(struct evt_value value)
{
    static const double largest = 1e24;
    if (value.type == EVT_INTEGER)
        return amount_of_integer(value.bits);
    if (value.type == EVT_UNSIGNED)
        return (amount)(uint64_t)value.bits * AMOUNT_UNIT;
    double real = real_of_bits(value.bits);
    if (isnan(real))
        return 0;
    double whole;
    double fraction = modf(fmin(fmax(real, -largest), largest), &whole);
    return (amount)whole * AMOUNT_UNIT + llround(fraction * (double)AMOUNT_UNIT);
}

double amount_as_real(amount value)
{
    return (double)((long double)value / (long double)AMOUNT_UNIT);
}

struct evt_value amount_as_value(amount value)
{
    amount whole = value / AMOUNT_UNIT;
    bool is_integer = whole * AMOUNT_UNIT == value && whole >= INT64_MIN && whole <= INT64_MAX;
    return is_integer ? evt_integer((int64_t)whole) : evt_real(amount_as_real(value));
}

void cost_add(struct cost *sum, const struct cost *part, bool recursive)
{
    if (!part->present)
        return;
    if (part->present & COST_VISIT_RANGE) {
        bool is_first = !(sum->present & COST_VISIT_RANGE);
        sum->min_visit = is_first ? part->min_visit : min_i64(sum->min_visit, part->min_visit);
        sum->max_visit = max_i64(sum->max_visit, part->max_visit);
    }
    /* The two parts may have their extremes on different ranks, so the extremes of their sum are unknown. */
    bool was_empty = !sum->present;
    sum->present = was_empty ? part->present : (sum->present | part->present) & ~(unsigned)COST_RANK_RANGE;
    sum->rank_min = was_empty ? part->rank_min : 0;
    sum->rank_max = was_empty ? part->rank_max : 0;
    sum->first_visit = was_empty ? part->first_visit : min_i64(sum->first_visit, part->first_visit);
    sum->merged_ranks = (uint32_t)max_size(sum->merged_ranks, part->merged_ranks);
    sum->calls += part->calls;
    sum->child_calls += part->child_calls;
    sum->repaired_calls += part->repaired_calls;
    sum->inclusive += recursive ? 0 : part->inclusive;
    sum->exclusive += part->exclusive;
    sum->every_visit += part->every_visit;
}

void metric_cost_add(struct metric_cost *sum, const struct metric_cost *part, bool recursive)
{
    sum->present |= part->present;
    sum->inclusive += recursive ? 0 : part->inclusive;
    sum->exclusive += part->exclusive;
}

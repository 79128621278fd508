#include "analysis/profile/gate.h"

#include <math.h>

#include "base/order.h"
#include "base/text/text.h"

const char *const verdict_names[VERDICT_COUNT] = {"pass", "fail", "ignored"};

/* A value fails only if it lies this many mean deviations above the median of the equal runs. Waiting gets
 * more room, because it has a long tail, and because each of its many kinds has a chance to fail. */
static const double work_deviations = 4, waiting_deviations = 10;

static enum activity activity_in(const struct comparison *comparison, const struct compared_entry *entry)
{
    bool counts_calls = comparison->metric && text_equals(comparison->metric, "calls");
    return counts_calls ? ACTIVITY_WORK : entry->activity;
}

/* Time outside calls would be new in every run if the base's source cannot show it. */
static bool is_comparable(const struct comparison *comparison, const struct compared_entry *entry)
{
    return !entry->is_outside || comparison->runs.items[0].has_outside;
}

static double total_work(const struct comparison *comparison, const struct compared_run *run)
{
    double total = 0;
    for (size_t i = 0; i < comparison->entries.count; i++) {
        const struct compared_entry *entry = &comparison->entries.items[i];
        double value = run->values.items[i].value;
        if (activity_in(comparison, entry) == ACTIVITY_WORK && is_comparable(comparison, entry))
            total = comparison->inclusive ? fmax(total, value) : total + value;
    }
    return total;
}

struct compared_value gate_value(const struct comparison *comparison, const struct compared_run *run,
                                 uint32_t entry)
{
    if (entry == GATE_RUN_TIME)
        return (struct compared_value){comparison->measures_time ? run->run_time : run->total, NAN};
    return entry == GATE_TOTAL ? (struct compared_value){total_work(comparison, run), NAN}
                               : run->values.items[entry];
}

/* Works out the highest value that passes, from the base and its other runs. Using the median and the mean
 * deviation from it keeps one disturbed run from raising the limit much. A value that one of those runs has
 * reached never fails. */
static double limit_of(const struct gate *gate, const struct comparison *comparison, uint32_t entry,
                       double deviations)
{
    ARRAY(double) values = {0};
    *array_push(&values) = gate_value(comparison, &comparison->runs.items[0], entry).value;
    for (size_t i = 0; i < comparison->noise.count; i++)
        *array_push(&values) = gate_value(comparison, &comparison->noise.items[i], entry).value;
    double median = sort_for_median(values.items, values.count);
    double deviation = 0;
    for (size_t i = 0; comparison->noise.count && i < values.count; i++)
        deviation += fabs(values.items[i] - median) / (double)comparison->noise.count;
    double margin = fmax(fabs(median) * gate->percent / 100, deviations * deviation);
    double limit = fmax(median + margin, values.items[values.count - 1]);
    array_free(&values);
    return limit;
}

static struct judgement judge_against(double value, double limit)
{
    /* Means over ranks are rounded, which must not push growth of exactly the limit over it. */
    static const double rounding = 1e-13;
    return (struct judgement){value > limit + fabs(limit) * rounding ? VERDICT_FAIL : VERDICT_PASS, limit};
}

/* The inclusive time of functions such as main includes MPI_Init and MPI_Finalize, so the run time is judged
 * in their place. */
static bool encloses_run(const struct comparison *comparison, uint32_t entry)
{
    const struct compared_run *base = &comparison->runs.items[0];
    if (!comparison->inclusive || !comparison->measures_time || !base->has_setup)
        return false;
    return gate_value(comparison, base, entry).value > base->run_time;
}

struct judgement gate_judge(const struct gate *gate, const struct comparison *comparison,
                            const struct compared_run *run, uint32_t entry)
{
    static const struct judgement ignored = {VERDICT_IGNORED, NAN};
    const struct compared_run *base = &comparison->runs.items[0];
    double value = gate_value(comparison, run, entry).value;
    if (entry == GATE_RUN_TIME && (!comparison->measures_time || run->has_run_time != base->has_run_time))
        return ignored;
    if (entry != GATE_RUN_TIME && encloses_run(comparison, entry))
        return ignored;
    if (entry == GATE_RUN_TIME || entry == GATE_TOTAL)
        return judge_against(value, limit_of(gate, comparison, entry, work_deviations));

    const struct compared_entry *about = &comparison->entries.items[entry];
    enum activity activity = activity_in(comparison, about);
    if (activity == ACTIVITY_SETUP || (activity == ACTIVITY_WAITING && !comparison->noise.count) ||
        !is_comparable(comparison, about) || value * 100 < gate->min_share * base->total)
        return ignored;
    if (activity == ACTIVITY_WORK)
        return judge_against(value, limit_of(gate, comparison, entry, work_deviations));
    /* Waiting may also grow by the same percentage of the total, because a small wait can double without
     * harm. */
    double harmless = gate_value(comparison, base, entry).value + base->total * gate->percent / 100;
    return judge_against(value, fmax(limit_of(gate, comparison, entry, waiting_deviations), harmless));
}

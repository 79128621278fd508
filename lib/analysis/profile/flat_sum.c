#include "analysis/profile/flat_sum.h"

#include "base/text/text.h"

enum { MOST_HELD_CELLS = 2048, WAITING_MEMORY = 8 << 20 };

static void set_cells_aside(struct flat_sum *sum)
{
    struct flat_profile *flat = sum->visit->result;
    struct flat_making *making = flat->making;
    struct place place = place_of(sum->visit->trace, flat->options.by, sum->visit->block->location);
    if (!sum->cells.count)
        return;
    pthread_mutex_lock(&making->lock);
    if (!making->waiting)
        making->waiting = sorter_new(1, WAITING_MEMORY);
    struct waiting_cells *item =
        sorter_add(making->waiting, sizeof *item + flat_cells_packed_size(&sum->cells));
    *item = (struct waiting_cells){place.id, place};
    flat_cells_pack(&sum->cells, item + 1);
    pthread_mutex_unlock(&making->lock);
    flat_cells_clear(&sum->cells);
}

void flat_sum_begin(struct flat_sum *sum, const struct visit *visit)
{
    sum->visit = visit;
    sum->realm = realm_of(&visit->trace->locations.items[visit->block->location]);
    /* In a profile stream, it shows only at the end whether the top ranks go by inclusive values. */
    struct flat_profile *flat = visit->result;
    if (flat->options.by == BY_DEFAULT && flat->options.spreads != SPREADS_NONE &&
        !(flat->spreader.top_value && visit->trace->flags & EVT_PROFILE))
        spread_begin(&flat->spreader, &sum->spread, visit->trace, visit->block->location);
}

/* A part's measure, as its spread needs it. */
struct measured {
    double inclusive, exclusive;
};

/* Several counters may have the name that was asked for. */
static __attribute__((noinline)) struct measured
measure_counter(struct flat_sum *sum, uint32_t label, const struct flat_part *part, enum realm realm)
{
    const char *wanted = ((const struct flat_profile *)sum->visit->result)->options.metric;
    struct metric_cost all = {0};
    for (size_t i = 0; i < part->metric_count; i++)
        if (text_equals(sum->visit->trace->counters.items[part->counters[i]].name, wanted))
            metric_cost_add(&all, &part->metrics[i], part->recursive);
    metric_cost_add(flat_cell_for(&sum->cells, FLAT_MEASURES + realm, label), &all, false);
    sum->cells.totals[realm] += all.exclusive;
    return (struct measured){amount_as_real(all.inclusive), amount_as_real(all.exclusive)};
}

/* Adds the part's measure to the realm's total. */
static ALWAYS_INLINE struct measured measure(struct flat_sum *sum, uint32_t label,
                                             const struct flat_part *part, enum realm realm)
{
    enum flat_measure kind = ((const struct flat_profile *)sum->visit->result)->measure;
    if (kind == MEASURE_COUNTER)
        return measure_counter(sum, label, part, realm);
    const struct cost *cost = part->cost;
    int64_t inclusive = part->recursive ? 0 : cost->inclusive, exclusive = cost->exclusive;
    if (kind == MEASURE_CALLS) {
        inclusive = exclusive = cost->calls;
    } else if (kind == MEASURE_SAMPLES) {
        inclusive = part->sampled ? part->sampled->inclusive : 0;
        exclusive = part->sampled ? part->sampled->exclusive : 0;
    }
    /* In a source without exclusive times, the outermost calls add up to the total. */
    bool is_only_inclusive = (cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    bool stands_for_all = is_only_inclusive && part->is_outermost && kind == MEASURE_TIME;
    sum->cells.totals[realm] += amount_of_integer(stands_for_all ? inclusive : exclusive);
    return (struct measured){(double)inclusive, (double)exclusive};
}

void flat_sum_add(struct flat_sum *sum, uint32_t label, const struct flat_part *part)
{
    struct flat_profile *flat = sum->visit->result;
    enum realm realm = part->is_aside ? REALM_ASIDE : sum->realm;
    cost_add(flat_cell_for(&sum->cells, FLAT_COSTS + realm, label), part->cost, part->recursive);
    if (part->sampled)
        sampled_add(flat_cell_for(&sum->cells, FLAT_SAMPLES + realm, label), part->sampled);
    for (size_t i = 0; i < part->metric_count; i++)
        if (part->metrics[i].present)
            metric_cost_add(flat_cell_for(&sum->cells, FLAT_COUNTERS + part->counters[i], label),
                            &part->metrics[i], part->recursive);
    sum->present |= part->cost->present;
    sum->is_merged |= part->cost->merged_ranks > 0;

    struct measured measured = measure(sum, label, part, realm);
    if (flat->options.by != BY_DEFAULT) {
        if (sum->cells.count >= MOST_HELD_CELLS)
            set_cells_aside(sum);
    } else if (flat->options.spreads != SPREADS_NONE) {
        double *values = spread_values(&sum->spread, label);
        values[FLAT_INCLUSIVE] += measured.inclusive;
        values[FLAT_EXCLUSIVE] += measured.exclusive;
        values[FLAT_CALLS] += (double)part->cost->calls;
        if (spread_is_full(&sum->spread))
            spread_flush(&flat->spreader, &sum->spread, sum->visit->trace, sum->visit->block->location);
    }
}

void flat_sum_end(struct flat_sum *sum)
{
    struct flat_profile *flat = sum->visit->result;
    if (flat->options.by != BY_DEFAULT)
        set_cells_aside(sum);
    spread_flush(&flat->spreader, &sum->spread, sum->visit->trace, sum->visit->block->location);
    sum->visit = NULL;
}

void flat_sum_combine(struct flat_profile *flat, struct flat_sum *sum)
{
    flat->making->present |= sum->present;
    flat->is_merged |= sum->is_merged;
    flat_cells_absorb(&flat->making->cells, &sum->cells);
}

void flat_sum_free(struct flat_sum *sum)
{
    flat_cells_free(&sum->cells);
    spread_sums_free(&sum->spread);
}

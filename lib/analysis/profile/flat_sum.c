/* Measures the parts of a flat profile and adds them up, on each thread. */
#include "analysis/profile/flat_sum.h"

#include "base/text/text.h"

enum { MOST_HELD_CELLS = 2048, WAITING_MEMORY = 8 << 20 };

static struct flat_cell *cell_for(struct flat_cells *cells, uint32_t label, uint32_t slot)
{
    uint32_t number = map_number(&cells->numbers, map_pair(label, slot));
    if (number == cells->list.count)
        *array_push(&cells->list) = (struct flat_cell){.label = label, .slot = slot};
    return &cells->list.items[number];
}

static void add_sampled(struct sampled *sum, const struct sampled *part)
{
    sum->count += part->count;
    sum->exclusive += part->exclusive;
    sum->inclusive += part->inclusive;
}

void flat_cells_add(struct flat_cells *cells, const struct flat_cell *part)
{
    struct flat_cell *cell = cell_for(cells, part->label, part->slot);
    cost_add(&cell->cost, &part->cost, false);
    add_sampled(&cell->sampled, &part->sampled);
    cell->inclusive += part->inclusive;
    cell->exclusive += part->exclusive;
}

void flat_cells_free(struct flat_cells *cells)
{
    map_free(&cells->numbers);
    array_free(&cells->list);
}

/* A part's measure, exactly for its row and as reals for its spread. */
struct measured {
    amount inclusive, exclusive;
    double real_inclusive, real_exclusive;
};

static struct measured measured_of(int64_t inclusive, int64_t exclusive)
{
    return (struct measured){amount_of_integer(inclusive), amount_of_integer(exclusive), (double)inclusive,
                             (double)exclusive};
}

static struct measured measure(const struct flat_profile *flat, const struct evt_trace *trace,
                               const struct flat_part *part)
{
    enum flat_measure measure = flat->making->measure;
    if (measure == MEASURE_COUNTER) {
        struct metric_cost total = {0};
        for (size_t i = 0; i < part->metric_count; i++)
            if (text_equals(trace->counters.items[part->counters[i]].name, flat->options.metric))
                metric_cost_add(&total, &part->metrics[i], part->recursive);
        return (struct measured){total.inclusive, total.exclusive, amount_as_real(total.inclusive),
                                 amount_as_real(total.exclusive)};
    }
    if (measure == MEASURE_CALLS)
        return measured_of(part->cost->calls, part->cost->calls);
    if (measure == MEASURE_SAMPLES)
        return measured_of(part->sampled.inclusive, part->sampled.exclusive);
    return measured_of(part->recursive ? 0 : part->cost->inclusive, part->cost->exclusive);
}

/* Rows by place can be very many, so their cells wait in the sorter. */
static void set_cells_aside(struct flat_sum *sum)
{
    struct flat_profile *flat = sum->visit->result;
    struct flat_making *making = flat->making;
    struct place place = place_of(sum->visit->trace, flat->options.by, sum->visit->block->location);
    size_t size = sum->cells.list.count * sizeof(struct flat_cell);
    if (!size)
        return;
    pthread_mutex_lock(&making->lock);
    if (!making->waiting)
        making->waiting = sorter_new(1, WAITING_MEMORY);
    struct waiting_cells *item = sorter_add(making->waiting, sizeof *item + size);
    *item = (struct waiting_cells){place.id, place};
    memcpy(item + 1, sum->cells.list.items, size);
    pthread_mutex_unlock(&making->lock);
    map_free(&sum->cells.numbers);
    sum->cells.list.count = 0;
}

void flat_sum_begin(struct flat_sum *sum, const struct visit *visit)
{
    sum->visit = visit;
    memset(sum->totals, 0, sizeof sum->totals);
}

static void add_counters(struct flat_sum *sum, uint32_t label, const struct flat_part *part)
{
    for (size_t i = 0; i < part->metric_count; i++) {
        if (!part->metrics[i].present)
            continue;
        struct flat_cell *cell = cell_for(&sum->cells, label, REALM_COUNT + part->counters[i]);
        cell->cost.present |= part->metrics[i].present;
        cell->inclusive += part->recursive ? 0 : part->metrics[i].inclusive;
        cell->exclusive += part->metrics[i].exclusive;
    }
}

void flat_sum_add(struct flat_sum *sum, uint32_t label, const struct flat_part *part)
{
    const struct flat_profile *flat = sum->visit->result;
    const struct evt_trace *trace = sum->visit->trace;
    struct measured measured = measure(flat, trace, part);
    enum realm realm =
        part->is_aside ? REALM_ASIDE : realm_of(&trace->locations.items[sum->visit->block->location]);
    struct flat_cell *cell = cell_for(&sum->cells, label, realm);
    cost_add(&cell->cost, part->cost, part->recursive);
    add_sampled(&cell->sampled, &part->sampled);
    cell->inclusive += measured.inclusive;
    cell->exclusive += measured.exclusive;
    add_counters(sum, label, part);
    sum->present |= part->cost->present;
    sum->is_merged |= part->cost->merged_ranks > 0;

    bool is_only_inclusive = (part->cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    bool stands_for_all = is_only_inclusive && part->is_outermost && flat->making->measure == MEASURE_TIME;
    sum->totals[realm] += stands_for_all ? measured.inclusive : measured.exclusive;

    if (flat->options.by != BY_DEFAULT) {
        if (sum->cells.list.count >= MOST_HELD_CELLS)
            set_cells_aside(sum);
    } else if (!flat->options.omits_spreads) {
        double *values = spread_values(&sum->spread, label);
        values[FLAT_INCLUSIVE] += measured.real_inclusive;
        values[FLAT_EXCLUSIVE] += measured.real_exclusive;
        values[FLAT_CALLS] += (double)part->cost->calls;
    }
}

void flat_sum_end(struct flat_sum *sum)
{
    struct flat_profile *flat = sum->visit->result;
    for (enum realm realm = REALM_CPU; realm < REALM_ASIDE; realm++)
        if (sum->totals[realm])
            cell_for(&sum->cells, EVT_NONE, realm)->exclusive += sum->totals[realm];
    if (flat->options.by != BY_DEFAULT)
        set_cells_aside(sum);
    spread_flush(&flat->making->spreader, &sum->spread, sum->visit->trace, sum->visit->block->location);
    sum->visit = NULL;
}

void flat_sum_combine(struct flat_profile *flat, struct flat_sum *sum)
{
    flat->making->present |= sum->present;
    flat->is_merged |= sum->is_merged;
    if (!flat->making->cells.list.count) {
        flat_cells_free(&flat->making->cells);
        flat->making->cells = sum->cells;
        sum->cells = (struct flat_cells){0};
    }
    for (size_t i = 0; i < sum->cells.list.count; i++)
        flat_cells_add(&flat->making->cells, &sum->cells.list.items[i]);
}

void flat_sum_free(struct flat_sum *sum)
{
    flat_cells_free(&sum->cells);
    spread_sums_free(&sum->spread);
}

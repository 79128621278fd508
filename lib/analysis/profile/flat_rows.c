/* Makes the rows of a flat profile from its cells, place by place, with their shares, spreads and order. */
#include <math.h>

#include "analysis/profile/flat_sum.h"
#include "base/order.h"
#include "spill/paged.h"

enum { PLACED_MEMORY = 8 << 20 };

struct place_rows {
    struct place place;
    uint32_t first, count;
};

/* The rows of all places. Each is stored with its counters behind it. */
struct placed_rows {
    struct paged stored;
    size_t stored_count;
    ARRAY(struct place_rows) places;
    ARRAY(uint32_t) order; /* of the stored rows */
    struct flat_row in_hand;
};

static int compare_counters(const void *left, const void *right)
{
    const struct flat_counter *a = left, *b = right;
    int order = strcmp(a->counter.name, b->counter.name);
    return order ? order : strcmp(a->counter.scope, b->counter.scope);
}

static void order_counters(struct flat_profile *flat)
{
    array_sort(&flat->counters, compare_counters);
    for (uint32_t i = 0; i < flat->counters.count; i++)
        map_put(&flat->making->counter_numbers, flat->counters.items[i].id, i);
}

static amount measure_in(const struct flat_profile *flat, const struct flat_cell *cell)
{
    return flat->measures_inclusive ? cell->inclusive : cell->exclusive;
}

static double share_of(const struct flat_profile *flat, const struct flat_cell *cell)
{
    const struct flat_cells *cells = &flat->making->cells;
    uint32_t total = map_get(&cells->numbers, map_pair(EVT_NONE, cell->slot));
    amount part = measure_in(flat, cell);
    amount whole = total == MAP_ABSENT ? 0 : cells->list.items[total].exclusive;
    return part && whole > 0 ? amount_as_real(part) / amount_as_real(whole) : NAN;
}

static void add_cell(struct flat_profile *flat, struct flat_row *row, const struct flat_cell *cell)
{
    if (cell->slot >= REALM_COUNT) {
        uint32_t number = map_get(&flat->making->counter_numbers, cell->slot - REALM_COUNT);
        row->metrics[number] = (struct metric_cost){cell->cost.present, cell->inclusive, cell->exclusive};
        flat->counters.items[number].has_fractions |= amount_as_value(cell->inclusive).type == EVT_REAL ||
                                                      amount_as_value(cell->exclusive).type == EVT_REAL;
        return;
    }
    cost_add(&row->cost, &cell->cost, false);
    row->sampled.count += cell->sampled.count;
    row->sampled.exclusive += cell->sampled.exclusive;
    row->sampled.inclusive += cell->sampled.inclusive;
    row->value += measure_in(flat, cell);
    if (cell->slot != REALM_ASIDE)
        *(cell->slot == REALM_CPU ? &row->cpu_share : &row->gpu_share) = share_of(flat, cell);
}

/* The middle of a bucket may lie outside the lengths that occurred. */
static void set_percentiles(struct flat_row *row, const struct percentiles *percentiles)
{
    row->percentiles.are_known = true;
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        row->percentiles.lengths[i] =
            min_i64(max_i64(percentiles->lengths[i], row->cost.min_visit), row->cost.max_visit);
}

/* Fills `rows` from the cells, and gives each row's number by its label. */
static struct map gather_rows(struct flat_profile *flat, const struct evt_trace *trace, struct place place)
{
    const struct flat_cells *cells = &flat->making->cells;
    struct map numbers = {0};
    for (size_t i = 0; i < cells->list.count; i++)
        if (cells->list.items[i].label != EVT_NONE)
            map_number(&numbers, cells->list.items[i].label);
    flat->rows.count = flat->metrics.count = 0;
    array_extend(&flat->rows, numbers.count);
    array_extend(&flat->metrics, numbers.count * flat->counters.count);
    for (size_t i = 0; i < cells->list.count; i++) {
        const struct flat_cell *cell = &cells->list.items[i];
        if (cell->label == EVT_NONE)
            continue;
        uint32_t number = map_get(&numbers, cell->label);
        struct flat_row *row = &flat->rows.items[number];
        if (!row->name) {
            struct row_label label = row_label_at(&flat->labels, trace, cell->label);
            *row = (struct flat_row){label.name,
                                     label.site,
                                     label.category,
                                     place,
                                     .metrics = flat->metrics.items + number * flat->counters.count,
                                     .cpu_share = NAN,
                                     .gpu_share = NAN};
        }
        add_cell(flat, row, cell);
    }
    struct percentiles percentiles;
    for (uint32_t label; lengths_next(&flat->making->lengths, place.id, &label, &percentiles);)
        if (map_get(&numbers, label) != MAP_ABSENT)
            set_percentiles(&flat->rows.items[map_get(&numbers, label)], &percentiles);
    return numbers;
}

/* Spreads */

/* A damaged profile may hold counts that no longer fit once they have been doubles. */
static int64_t whole_count(double count)
{
    return (int64_t)fmax(fmin(count, 0x1p62), 0);
}

static struct spread spread_over_members(const struct flat_profile *flat, const struct flat_row *row,
                                         uint32_t label)
{
    const struct spreader *spreader = &flat->making->spreader;
    struct spread_range range = spread_of(spreader, label);
    size_t value = spreader->top_value - 1;
    bool has_all = range.ranks >= flat->spread_size;
    bool has_calls = row->cost.present & COST_CALLS;
    struct spread spread = {
        .min = spread_floor(&range, value, flat->spread_size),
        .mean = amount_as_real(row->value) / (double)flat->spread_size,
        .max = has_all ? range.most[value] : fmax(range.most[value], 0),
        .callers = range.ranks,
        .min_calls =
            has_calls ? whole_count(spread_floor(&range, FLAT_CALLS, flat->spread_size)) : EVT_UNKNOWN,
        .max_calls = has_calls ? whole_count(range.most[FLAT_CALLS]) : EVT_UNKNOWN,
        .top_count = min_size(range.ranks, SPREAD_TOP),
    };
    if (spreader->by == BY_HOST && range.ranks)
        spread.mean = spreader->tops.items[label].sum / (double)flat->spread_size;
    for (size_t i = 0; i < spread.top_count; i++) {
        const struct spread_top *top = &spreader->tops.items[label];
        spread.top[i] = spreader->members.items[top->members[i]];
        spread.culprit_count += spread.max > spread.min && 2 * top->values[i] > spread.max + spread.mean;
    }
    return spread;
}

/* All that is left of the ranks is what the source noted as it merged them. */
static struct spread spread_as_merged(const struct flat_profile *flat, const struct flat_row *row)
{
    bool has_range = row->cost.present & COST_RANK_RANGE && flat->making->measure == MEASURE_TIME;
    double min = has_range ? (double)row->cost.rank_min : NAN;
    return (struct spread){
        .min = (size_t)row->cost.merged_ranks < flat->spread_size ? fmin(min, 0) : min,
        .mean = amount_as_real(row->value) / (double)flat->spread_size,
        .max = has_range ? (double)row->cost.rank_max : NAN,
        .callers = row->cost.merged_ranks,
        .min_calls = EVT_UNKNOWN,
        .max_calls = EVT_UNKNOWN,
    };
}

/* `labels` has that of each row. */
static bool add_spreads(struct flat_profile *flat, const struct evt_trace *trace, const uint32_t *labels,
                        struct fault *fault)
{
    struct spreader *spreader = &flat->making->spreader;
    spreader->top_value = 1 + (flat->measures_inclusive ? FLAT_INCLUSIVE : FLAT_EXCLUSIVE);
    if (!spreader_finish(spreader, trace, fault))
        return false;
    flat->spread_size = spreader->all_ranks;
    size_t ranks;
    free(evt_ranks(trace, &ranks));
    flat->spans_ranks = ranks > 1;
    for (size_t i = 0; i < flat->rows.count; i++)
        flat->spread_size =
            max_size(flat->spread_size, (size_t)max_i64(flat->rows.items[i].cost.merged_ranks, 0));
    if (flat->options.omits_spreads)
        return true;
    flat->spreads = memory_zeroed(flat->rows.count, sizeof *flat->spreads);
    for (size_t i = 0; i < flat->rows.count; i++) {
        struct flat_row *row = &flat->rows.items[i];
        row->spread = &flat->spreads[i];
        *row->spread = row->cost.merged_ranks > 1 ? spread_as_merged(flat, row)
                                                  : spread_over_members(flat, row, labels[i]);
    }
    return true;
}

/* Order */

static int compare_values(const void *context, uint32_t first, uint32_t second)
{
    const struct flat_row *rows = context, *a = &rows[first], *b = &rows[second];
    return a->value != b->value ? COMPARE(b->value, a->value)
                                : compare_names_and_sites(a->name, a->site, b->name, b->site);
}

static struct order order_rows(const struct flat_profile *flat)
{
    const struct flat_row *rows = flat->rows.items;
    struct order order = {0};
    for (uint32_t i = 0; i < flat->rows.count; i++)
        order_add(&order, order_falling_real((double)rows[i].value), i);
    order_sort(&order);
    order_break_ties(&order, compare_values, rows);
    for (size_t i = 0; i < order.count; i++)
        order.items[i].key = rows[order.items[i].index].category == EVT_CLASS_SUMMARY;
    order_sort(&order);
    return order;
}

/* The label of each row, in the given order. For the caller to free. */
static uint32_t *labels_in_order(const struct map *numbers, const struct order *order)
{
    uint32_t *by_row = memory_zeroed(order->count, sizeof *by_row);
    for (size_t i = 0; i < numbers->capacity; i++)
        if (numbers->slots[i].value != MAP_ABSENT)
            by_row[numbers->slots[i].value] = (uint32_t)numbers->slots[i].key;
    uint32_t *labels = memory_zeroed(order->count, sizeof *labels);
    for (size_t i = 0; i < order->count; i++)
        labels[i] = by_row[order->items[i].index];
    free(by_row);
    return labels;
}

/* The spreads are made last, so that they lie in the order in which tables read them. */
static bool make_whole_run(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    struct map numbers = gather_rows(flat, trace, (struct place){0});
    flat_cells_free(&flat->making->cells);
    struct order order = order_rows(flat);
    uint32_t *labels = labels_in_order(&numbers, &order);
    map_free(&numbers);
    order_apply(&order, flat->rows.items, sizeof *flat->rows.items);
    array_free(&order);
    bool done = add_spreads(flat, trace, labels, fault);
    free(labels);
    return done;
}

/* Rows by place */

static void store_place(struct flat_profile *flat, const struct evt_trace *trace, struct place place)
{
    struct placed_rows *placed = flat->placed;
    struct map numbers = gather_rows(flat, trace, place);
    map_free(&numbers);
    map_free(&flat->making->cells.numbers);
    flat->making->cells.list.count = 0;
    *array_push(&placed->places) =
        (struct place_rows){place, (uint32_t)placed->stored_count, (uint32_t)flat->rows.count};
    struct order order = order_rows(flat);
    for (size_t i = 0; i < order.count; i++) {
        const struct flat_row *row = &flat->rows.items[order.items[i].index];
        struct flat_row *stored = paged_change(&placed->stored, placed->stored_count++);
        *stored = *row;
        memcpy(stored + 1, row->metrics, flat->counters.count * sizeof *row->metrics);
    }
    array_free(&order);
}

static int compare_place_rows(const void *a, const void *b)
{
    return compare_places(&((const struct place_rows *)a)->place, &((const struct place_rows *)b)->place);
}

static bool order_places(struct placed_rows *placed, struct fault *fault)
{
    array_sort(&placed->places, compare_place_rows);
    for (size_t i = 0; i < placed->places.count; i++)
        for (uint32_t row = 0; row < placed->places.items[i].count; row++)
            *array_push(&placed->order) = placed->places.items[i].first + row;
    /* This writes out what has changed, so that a full disk is noticed before any row is shown. */
    for (size_t row = 0; row < min_size(placed->stored_count, 2 * placed->stored.frame_count * PAGED_ITEMS);
         row += PAGED_ITEMS)
        paged_get(&placed->stored, row);
    return paged_ok(&placed->stored, fault);
}

static bool make_places(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    struct flat_making *making = flat->making;
    flat->placed = memory_zeroed(1, sizeof *flat->placed);
    paged_start(&flat->placed->stored,
                sizeof(struct flat_row) + flat->counters.count * sizeof(struct metric_cost), PLACED_MEMORY);
    struct place place = {0};
    enum step step = STEP_END;
    const void *next;
    size_t size;
    while (making->waiting && (step = sorter_next(making->waiting, &next, &size, fault)) == STEP_ITEM) {
        const struct waiting_cells *item = next;
        if (making->cells.list.count && item->place.id != place.id)
            store_place(flat, trace, place);
        place = item->place;
        struct flat_cell cell;
        for (size_t at = sizeof *item; at < size; at += sizeof cell) {
            memcpy(&cell, (const char *)next + at, sizeof cell);
            flat_cells_add(&making->cells, &cell);
        }
    }
    store_place(flat, trace, place);
    array_free(&flat->rows);
    return step == STEP_END && order_places(flat->placed, fault);
}

bool flat_make_rows(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    const struct flat_making *making = flat->making;
    bool source_is_inclusive = making->present & COST_RANK_RANGE ||
                               (making->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    flat->measures_time = making->measure == MEASURE_TIME || making->measure == MEASURE_SAMPLES;
    flat->measures_inclusive =
        flat->options.inclusive || (making->measure == MEASURE_TIME && source_is_inclusive);
    flat->trace_flags = trace->flags;
    order_counters(flat);
    return (flat->options.by == BY_DEFAULT ? make_whole_run : make_places)(flat, trace, fault) &&
           fault_forward(fault, &making->lengths.fault);
}

size_t flat_row_count(const struct flat_profile *flat)
{
    return flat->placed ? flat->placed->order.count : flat->rows.count;
}

const struct flat_row *flat_row_at(const struct flat_profile *flat, size_t index)
{
    struct placed_rows *placed = flat->placed;
    if (!placed)
        return &flat->rows.items[index];
    struct flat_row *stored = paged_item(&placed->stored, placed->order.items[index], false);
    placed->in_hand = *stored;
    placed->in_hand.metrics = (struct metric_cost *)(stored + 1);
    return &placed->in_hand;
}

void flat_making_free(struct flat_profile *flat)
{
    struct flat_making *making = flat->making;
    if (!making)
        return;
    flat_cells_free(&making->cells);
    spreader_free(&making->spreader);
    all_lengths_free(&making->lengths);
    map_free(&making->counter_numbers);
    array_free(&making->is_on_calls);
    sorter_free(making->waiting);
    free(making);
    flat->making = NULL;
}

void flat_profile_free(struct flat_profile *flat)
{
    flat_making_free(flat);
    if (flat->placed) {
        paged_free(&flat->placed->stored);
        array_free(&flat->placed->places);
        array_free(&flat->placed->order);
        free(flat->placed);
    }
    array_free(&flat->rows);
    array_free(&flat->counters);
    array_free(&flat->metrics);
    free(flat->spreads);
    row_labels_free(&flat->labels);
    *flat = (struct flat_profile){0};
}

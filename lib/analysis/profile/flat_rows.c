/* Makes the rows of a flat profile from its cells, place by place, with their shares and their order. */
#include <math.h>

#include "analysis/profile/flat_sum.h"
#include "base/order.h"
#include "spill/item_runs.h"

enum { PLACED_MEMORY = 8 << 20 };

/* A place, and the index of the run that holds its rows. */
struct place_run {
    struct place place;
    size_t run;
};

/* The rows of all places. Each is stored with its counters behind it. */
struct placed_rows {
    struct item_runs stored;
    ARRAY(struct place_run) places;
    struct flat_row in_hand;
};

static int compare_counters(const void *left, const void *right)
{
    const struct flat_counter *a = left, *b = right;
    int order = strcmp(a->counter.name, b->counter.name);
    return order ? order : strcmp(a->counter.scope, b->counter.scope);
}

/* The row's measure in one realm. */
static amount measure_in(const struct flat_profile *flat, uint32_t label, enum realm realm)
{
    const struct flat_cells *cells = &flat->making->cells;
    bool is_inclusive = flat->measures_inclusive;
    if (flat->measure == MEASURE_COUNTER) {
        const struct metric_cost *metric = flat_cell_find(cells, FLAT_MEASURES + realm, label);
        return !metric ? 0 : is_inclusive ? metric->inclusive : metric->exclusive;
    }
    if (flat->measure == MEASURE_SAMPLES) {
        const struct sampled *sampled = flat_cell_find(cells, FLAT_SAMPLES + realm, label);
        return !sampled ? 0 : amount_of_integer(is_inclusive ? sampled->inclusive : sampled->exclusive);
    }
    const struct cost *cost = flat_cell_find(cells, FLAT_COSTS + realm, label);
    if (!cost)
        return 0;
    return amount_of_integer(flat->measure == MEASURE_CALLS ? cost->calls
                             : is_inclusive                 ? cost->inclusive
                                                            : cost->exclusive);
}

/* What the order of a row depends on. */
struct ranked_row {
    amount value;
    struct row_label label;
    uint32_t number; /* of the label */
};

/* An ARRAY with a name. */
struct ranked_rows {
    struct ranked_row *items;
    size_t count, capacity;
};

static void list_rows(const struct flat_profile *flat, const struct evt_trace *trace,
                      struct ranked_rows *rows)
{
    const struct flat_cells *cells = &flat->making->cells;
    for (enum realm realm = REALM_CPU; realm < REALM_COUNT && realm < cells->columns.count; realm++) {
        const struct flat_column *column = &cells->columns.items[FLAT_COSTS + realm];
        for (size_t i = 0; i < column->labels.count; i++) {
            uint32_t label = column->labels.items[i];
            bool is_listed = false;
            amount value = 0;
            for (enum realm other = REALM_CPU; other < REALM_COUNT; other++) {
                is_listed |= other < realm && flat_cell_find(cells, FLAT_COSTS + other, label);
                value += measure_in(flat, label, other);
            }
            if (!is_listed)
                *array_push(rows) =
                    (struct ranked_row){value, row_label_at(&flat->labels, trace, label), label};
        }
    }
}

static int compare_rows(const void *context, uint32_t first, uint32_t second)
{
    const struct ranked_row *rows = context, *a = &rows[first], *b = &rows[second];
    return a->value != b->value
               ? COMPARE(b->value, a->value)
               : compare_names_and_sites(a->label.name, a->label.site, b->label.name, b->label.site);
}

/* The labels that have cells, by falling value, with summaries last. */
static struct order order_labels(const struct flat_profile *flat, const struct evt_trace *trace)
{
    struct ranked_rows rows = {0};
    list_rows(flat, trace, &rows);
    struct order order = {0};
    for (uint32_t i = 0; i < rows.count; i++)
        order_add(&order, order_falling_real(amount_as_real(rows.items[i].value)), i);
    order_sort(&order);
    order_break_ties(&order, compare_rows, rows.items);
    for (size_t i = 0; i < rows.count; i++) {
        const struct ranked_row *row = &rows.items[order.items[i].index];
        order.items[i] = (struct ordered){row->label.category == EVT_CLASS_SUMMARY, row->number};
    }
    order_sort(&order);
    array_free(&rows);
    return order;
}

static void add_realm(const struct flat_profile *flat, struct flat_row *row, enum realm realm)
{
    const struct flat_cells *cells = &flat->making->cells;
    const struct cost *cost = flat_cell_find(cells, FLAT_COSTS + realm, row->label);
    if (!cost)
        return;
    cost_add(&row->cost, cost, false);
    const struct sampled *sampled = flat_cell_find(cells, FLAT_SAMPLES + realm, row->label);
    if (sampled)
        sampled_add(&row->sampled, sampled);
    amount part = measure_in(flat, row->label, realm), whole = cells->totals[realm];
    row->value += part;
    if (realm != REALM_ASIDE && part && whole > 0)
        *(realm == REALM_CPU ? &row->cpu_share : &row->gpu_share) =
            amount_as_real(part) / amount_as_real(whole);
}

/* A percentile is the middle of a bucket, so it has to be kept between the shortest and the longest call. */
static void add_percentiles(struct flat_row *row, const struct percentiles *found)
{
    row->percentiles.are_known = found->are_known;
    for (size_t i = 0; i < PERCENTILE_COUNT; i++)
        row->percentiles.lengths[i] =
            min_i64(max_i64(found->lengths[i], row->cost.min_visit), row->cost.max_visit);
}

/* Rows are made in an order in which their cells lie all over memory, so later ones are fetched meanwhile. */
static ALWAYS_INLINE void expect_row(const struct flat_profile *flat, const struct order *order, size_t index)
{
    if (index + FLAT_ROWS_AHEAD >= order->count)
        return;
    uint32_t label = order->items[index + FLAT_ROWS_AHEAD].index;
    const struct cost *cost = flat_cell_find(&flat->making->cells, FLAT_COSTS + REALM_CPU, label);
    if (cost) {
        __builtin_prefetch(cost);
        __builtin_prefetch(&cost->rank_max);
    }
}

/* `metrics` has room for the row's counters. */
static void make_row(struct flat_profile *flat, const struct evt_trace *trace, uint32_t number,
                     struct metric_cost *metrics, struct flat_row *row)
{
    struct row_label label = row_label_at(&flat->labels, trace, number);
    *row = (struct flat_row){label.name,         label.site,       label.category,  number,
                             .metrics = metrics, .cpu_share = NAN, .gpu_share = NAN};
    for (enum realm realm = REALM_CPU; realm < REALM_COUNT; realm++)
        add_realm(flat, row, realm);
    for (size_t i = 0; i < flat->counters.count; i++) {
        struct flat_counter *counter = &flat->counters.items[i];
        const struct metric_cost *cell =
            flat_cell_find(&flat->making->cells, FLAT_COUNTERS + counter->id, number);
        metrics[i] = cell ? *cell : (struct metric_cost){0};
        counter->has_fractions |= amount_as_value(metrics[i].inclusive).type == EVT_REAL ||
                                  amount_as_value(metrics[i].exclusive).type == EVT_REAL;
    }
    if (flat->options.finds_percentiles)
        add_percentiles(row, array_at(&flat->making->percentiles, number));
}

/* Takes the percentiles of a place's rows out of the sorter. */
static void find_percentiles(struct flat_making *making, uint32_t place)
{
    struct percentiles percentiles;
    making->percentiles.count = 0;
    for (uint32_t label; lengths_next(&making->lengths, place, &label, &percentiles);)
        *array_at(&making->percentiles, label) = percentiles;
}

static bool finish_spreads(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    if (flat->spreader.top_value && flat->measures_inclusive)
        flat->spreader.top_value = 1 + FLAT_INCLUSIVE;
    if (!spreader_finish(&flat->spreader, trace, fault))
        return false;
    flat->spread_size = flat->spreader.all_ranks;
    size_t ranks;
    free(evt_ranks(trace, &ranks));
    flat->spans_ranks = ranks > 1;
    return true;
}

static bool make_whole_run(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    if (!finish_spreads(flat, trace, fault))
        return false;
    find_percentiles(flat->making, 0);
    struct order order = order_labels(flat, trace);
    struct flat_row *rows = array_reserve(&flat->rows, order.count);
    struct metric_cost *metrics = array_reserve(&flat->metrics, order.count * flat->counters.count);
    for (size_t i = 0; i < order.count; i++) {
        expect_row(flat, &order, i);
        make_row(flat, trace, order.items[i].index, metrics + i * flat->counters.count, &rows[i]);
        flat->spread_size = max_size(flat->spread_size, rows[i].cost.merged_ranks);
    }
    flat->rows.count = order.count;
    array_free(&order);
    return true;
}

/* Rows by place */

static void store_place(struct flat_profile *flat, const struct evt_trace *trace, struct place place)
{
    struct placed_rows *placed = flat->placed;
    find_percentiles(flat->making, place.id);
    struct order order = order_labels(flat, trace);
    if (order.count)
        *array_push(&placed->places) = (struct place_run){place, placed->stored.runs.count};
    for (size_t i = 0; i < order.count; i++) {
        expect_row(flat, &order, i);
        struct flat_row *stored = item_runs_add(&placed->stored, placed->places.count);
        make_row(flat, trace, order.items[i].index, (struct metric_cost *)(stored + 1), stored);
        stored->place = place;
    }
    array_free(&order);
    flat_cells_clear(&flat->making->cells);
}

static int compare_place_runs(const void *a, const void *b)
{
    return compare_places(&((const struct place_run *)a)->place, &((const struct place_run *)b)->place);
}

/* The sorter gave the places by id, which is not the order in which they are shown. */
static bool order_places(struct placed_rows *placed, struct fault *fault)
{
    array_sort(&placed->places, compare_place_runs);
    for (size_t i = 0; i < placed->places.count; i++)
        placed->stored.runs.items[placed->places.items[i].run].key = i;
    return item_runs_sort(&placed->stored, fault);
}

static bool make_places(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    struct flat_making *making = flat->making;
    flat->placed = memory_zeroed(1, sizeof *flat->placed);
    item_runs_start(&flat->placed->stored,
                    sizeof(struct flat_row) + flat->counters.count * sizeof(struct metric_cost),
                    PLACED_MEMORY);
    struct place place = {0};
    enum step step = STEP_END;
    const void *next;
    size_t size;
    while (making->waiting && (step = sorter_next(making->waiting, &next, &size, fault)) == STEP_ITEM) {
        const struct waiting_cells *item = next;
        if (making->cells.count && item->place.id != place.id)
            store_place(flat, trace, place);
        place = item->place;
        flat_cells_add_packed(&making->cells, item + 1, size - sizeof *item);
    }
    store_place(flat, trace, place);
    return step == STEP_END && order_places(flat->placed, fault);
}

bool flat_make_rows(struct flat_profile *flat, const struct evt_trace *trace, struct fault *fault)
{
    const struct flat_making *making = flat->making;
    bool source_is_inclusive = making->present & COST_RANK_RANGE ||
                               (making->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    flat->measures_time = flat->measure == MEASURE_TIME || flat->measure == MEASURE_SAMPLES;
    flat->measures_inclusive =
        flat->options.inclusive || (flat->measure == MEASURE_TIME && source_is_inclusive);
    flat->trace_flags = trace->flags;
    array_sort(&flat->counters, compare_counters);
    return (flat->options.by == BY_DEFAULT ? make_whole_run : make_places)(flat, trace, fault) &&
           fault_forward(fault, &making->lengths.fault);
}

size_t flat_row_count(const struct flat_profile *flat)
{
    return flat->placed ? flat->placed->stored.count : flat->rows.count;
}

const struct flat_row *flat_row_at(const struct flat_profile *flat, size_t index)
{
    struct placed_rows *placed = flat->placed;
    if (!placed)
        return &flat->rows.items[index];
    uint64_t key;
    struct flat_row *stored = item_runs_at(&placed->stored, index, &key);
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
    array_free(&making->percentiles);
    all_lengths_free(&making->lengths);
    map_free(&making->counter_ids);
    array_free(&making->is_on_calls);
    sorter_free(making->waiting);
    free(making);
    flat->making = NULL;
}

void flat_profile_free(struct flat_profile *flat)
{
    profiling_free(&flat->profiling);
    flat_making_free(flat);
    if (flat->placed) {
        item_runs_free(&flat->placed->stored);
        array_free(&flat->placed->places);
        free(flat->placed);
    }
    array_free(&flat->rows);
    array_free(&flat->counters);
    array_free(&flat->metrics);
    spreader_free(&flat->spreader);
    row_labels_free(&flat->labels);
    *flat = (struct flat_profile){0};
}

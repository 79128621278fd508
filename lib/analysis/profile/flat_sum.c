/* Adds up the parts of a flat profile, and derives its shares and order. */
#include "analysis/profile/flat_sum.h"

#include <math.h>

#include "base/order.h"
#include "base/text/text.h"

struct flat_group {
    const char *name;
    enum evt_class category;
    uint32_t latest_place, latest_row; /* which saves most lookups; the place is EVT_NONE at first */
};

struct row_sum {
    uint32_t group, place;
    struct measured in[REALM_COUNT];
};

struct place_sum {
    struct place place;
    amount total[REALM_COUNT];
};

uint32_t flat_sum_new_group(struct flat_sum *sum, const char *name)
{
    *array_push(&sum->groups) = (struct flat_group){.name = name, .latest_place = EVT_NONE};
    return (uint32_t)sum->groups.count - 1;
}

void flat_sum_classify(struct flat_sum *sum, uint32_t group, enum evt_class category)
{
    enum evt_class *highest = &sum->groups.items[group].category;
    *highest = category > *highest ? category : *highest;
}

uint32_t flat_sum_group(struct flat_sum *sum, const char *name, enum evt_class category)
{
    struct interner *names = &sum->flat->names;
    uint32_t number = interner_add(names, name, strlen(name));
    if (number == sum->named_groups.count)
        *array_push(&sum->named_groups) = flat_sum_new_group(sum, names->keys.items[number].bytes);
    flat_sum_classify(sum, sum->named_groups.items[number], category);
    return sum->named_groups.items[number];
}

static struct measured measured_of(int64_t inclusive, int64_t exclusive)
{
    return (struct measured){amount_of(evt_integer(inclusive)), amount_of(evt_integer(exclusive))};
}

static struct measured measure_counter(const struct flat_sum *sum, const struct flat_part *part)
{
    struct metric_cost total = {0};
    for (size_t i = 0; i < part->metric_count; i++)
        if (text_equals(sum->trace->counters.items[part->counters[i]].name, sum->options->metric))
            metric_cost_add(&total, &part->metrics[i], false);
    return (struct measured){total.inclusive, total.exclusive};
}

static struct measured measure(const struct flat_sum *sum, const struct flat_part *part)
{
    if (sum->measure == MEASURE_COUNTER)
        return measure_counter(sum, part);
    if (sum->measure == MEASURE_CALLS)
        return measured_of(part->cost.calls, part->cost.calls);
    if (sum->measure == MEASURE_SAMPLES || part->stands_for_time)
        return measured_of(part->sampled.inclusive, part->sampled.exclusive);
    return measured_of(part->cost.inclusive, part->cost.exclusive);
}

static void turn_to(struct flat_sum *sum, uint32_t location)
{
    const struct flat_options *options = sum->options;
    struct place place = place_of(sum->trace, options->by, location);
    sum->has_location = true;
    sum->location = location;
    sum->realm = realm_of(&sum->trace->locations.items[location]);
    sum->place = map_number(&sum->place_numbers, place.id);
    array_at(&sum->place_sums, sum->place)->place = place;
    if (options->by == BY_DEFAULT)
        flat_spreading_turn_to(
            &sum->spreading,
            place_of(sum->trace, options->spreads_over_threads ? BY_THREAD : BY_RANK, location));
}

static uint32_t row_for(struct flat_sum *sum, uint32_t number)
{
    struct flat_group *group = &sum->groups.items[number];
    if (group->latest_place == sum->place)
        return group->latest_row;
    uint32_t row = sum->options->by == BY_DEFAULT
                       ? (uint32_t)sum->row_sums.count
                       : map_number(&sum->row_numbers, map_pair(sum->place, number));
    if (row == sum->row_sums.count) {
        *array_push(&sum->row_sums) = (struct row_sum){.group = number, .place = sum->place};
        array_push(&sum->flat->rows)->place = sum->place_sums.items[sum->place].place;
    }
    group->latest_place = sum->place;
    return group->latest_row = row;
}

static void add_to_row(struct flat_row *row, const struct flat_part *part)
{
    cost_add(&row->cost, &part->cost, part->recursive);
    row->sampled.count += part->sampled.count;
    row->sampled.exclusive += part->sampled.exclusive;
    row->sampled.inclusive += part->recursive ? 0 : part->sampled.inclusive;
    if (part->metric_count > row->metrics.capacity) { /* no room to spare, as there are many rows */
        row->metrics.items = memory_resize(row->metrics.items, part->metric_count, sizeof *part->metrics);
        row->metrics.capacity = part->metric_count;
    }
    for (size_t i = 0; i < part->metric_count; i++)
        metric_cost_add(array_at(&row->metrics, i), &part->metrics[i], part->recursive);
}

static bool wants_spreads(const struct flat_options *options)
{
    return options->by == BY_DEFAULT && !options->omits_spreads;
}

void flat_sum_add(struct flat_sum *sum, uint32_t location, uint32_t group, const struct flat_part *part)
{
    if (!sum->has_location || location != sum->location)
        turn_to(sum, location);
    uint32_t row = row_for(sum, group);
    add_to_row(&sum->flat->rows.items[row], part);
    sum->present |= part->cost.present;
    sum->flat->is_merged |= part->cost.merged_ranks > 0;

    struct measured measured = measure(sum, part);
    if (part->recursive && sum->measure != MEASURE_CALLS)
        measured.inclusive = 0;
    enum realm realm = sum->realm;
    if (sum->groups.items[group].category == EVT_CLASS_SUMMARY || part->repeats_host)
        realm = REALM_ASIDE;
    measured_add(&sum->row_sums.items[row].in[realm], measured);

    bool is_only_inclusive = (part->cost.present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    bool stands_for_all = is_only_inclusive && part->is_outermost && sum->measure == MEASURE_TIME;
    sum->place_sums.items[sum->place].total[realm] +=
        stands_for_all ? measured.inclusive : measured.exclusive;

    if (wants_spreads(sum->options))
        flat_spreading_add(&sum->spreading, row, measured, part->cost.calls);
}

static double share_of(const struct flat_sum *sum, const struct row_sum *row, enum realm realm)
{
    amount part = measured_in(sum->flat, row->in[realm]),
           whole = sum->place_sums.items[row->place].total[realm];
    return part && whole > 0 ? amount_as_real(part) / amount_as_real(whole) : NAN;
}

static void complete_row(const struct flat_sum *sum, struct flat_row *row, const struct row_sum *of_row)
{
    row->name = sum->groups.items[of_row->group].name;
    row->category = sum->groups.items[of_row->group].category;
    for (enum realm realm = 0; realm < REALM_COUNT; realm++)
        row->value += measured_in(sum->flat, of_row->in[realm]);
    row->cpu_share = share_of(sum, of_row, REALM_CPU);
    row->gpu_share = share_of(sum, of_row, REALM_GPU);
}

static size_t spread_size_of(const struct flat_sum *sum)
{
    size_t size = 0;
    if (!sum->options->spreads_over_threads)
        free(evt_ranks(sum->trace, &size));
    for (size_t i = 0; i < sum->flat->rows.count; i++)
        size = max_size(size, (size_t)max_i64(sum->flat->rows.items[i].cost.merged_ranks, 0));
    return max_size(size, sum->spreading.members.count);
}

struct numbered_counter {
    struct evt_counter counter;
    size_t number;
};

static int compare_counters(const void *left, const void *right)
{
    const struct evt_counter *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->scope, b->scope);
}

static void order_counters(struct flat_sum *sum, const uint32_t *counters, size_t count)
{
    ARRAY(struct numbered_counter) sorted = {0};
    for (size_t i = 0; i < count; i++)
        *array_push(&sorted) = (struct numbered_counter){sum->trace->counters.items[counters[i]], i};
    array_sort(&sorted, compare_counters);
    for (size_t i = 0; i < count; i++)
        *array_push(&sum->flat->counters) = sorted.items[i].counter;

    struct metric_cost *unsorted = memory_zeroed(count, sizeof *unsorted);
    for (size_t r = 0; count && r < sum->flat->rows.count; r++) {
        struct flat_row *row = &sum->flat->rows.items[r];
        array_extend(&row->metrics, count);
        memcpy(unsorted, row->metrics.items, count * sizeof *unsorted);
        for (size_t i = 0; i < count; i++)
            row->metrics.items[i] = unsorted[sorted.items[i].number];
    }
    free(unsorted);
    array_free(&sorted);
}

static int compare_values(const void *context, uint32_t first, uint32_t second)
{
    const struct flat_row *rows = context, *a = &rows[first], *b = &rows[second];
    return a->value != b->value ? COMPARE(b->value, a->value) : strcmp(a->name, b->name);
}

static int compare_place_sums(const void *context, uint32_t a, uint32_t b)
{
    const struct place_sum *sums = context;
    return compare_places(&sums[a].place, &sums[b].place);
}

static void sort_rows(const struct flat_sum *sum)
{
    struct flat_row *rows = sum->flat->rows.items;
    uint32_t *positions = order_positions(sum->place_sums.count, compare_place_sums, sum->place_sums.items);
    struct order order = {0};
    for (uint32_t i = 0; i < sum->flat->rows.count; i++)
        order_add(&order, order_falling_real((double)rows[i].value), i);
    order_sort(&order);
    order_break_ties(&order, compare_values, rows);
    for (size_t i = 0; i < order.count; i++) {
        uint32_t row = order.items[i].index;
        order.items[i].key = 2 * (uint64_t)positions[sum->row_sums.items[row].place] +
                             (rows[row].category == EVT_CLASS_SUMMARY);
    }
    order_sort(&order);
    order_apply(&order, rows, sizeof *rows);
    array_free(&order);
    free(positions);
}

static void free_sums(struct flat_sum *sum)
{
    array_free(&sum->groups);
    array_free(&sum->named_groups);
    array_free(&sum->row_sums);
    array_free(&sum->place_sums);
    map_free(&sum->row_numbers);
    map_free(&sum->place_numbers);
    flat_spreading_free(&sum->spreading);
}

bool flat_sum_finish(struct flat_sum *sum, const uint32_t *counters, size_t count, struct fault *fault)
{
    struct flat_profile *flat = sum->flat;
    bool source_is_inclusive = sum->present & COST_RANK_RANGE ||
                               (sum->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    flat->measures_time = sum->measure == MEASURE_TIME || sum->measure == MEASURE_SAMPLES;
    flat->measures_inclusive =
        sum->options->inclusive || (sum->measure == MEASURE_TIME && source_is_inclusive);

    for (size_t i = 0; i < flat->rows.count; i++)
        complete_row(sum, &flat->rows.items[i], &sum->row_sums.items[i]);
    if (sum->options->by == BY_DEFAULT)
        flat->spread_size = spread_size_of(sum);
    bool done = !wants_spreads(sum->options) ||
                flat_spreading_finish(&sum->spreading, flat, sum->measure == MEASURE_TIME, fault);
    order_counters(sum, counters, count);
    sort_rows(sum);
    free_sums(sum);
    return done;
}

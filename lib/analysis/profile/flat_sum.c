/* Adds up the parts of a flat profile, and derives its shares, spreads and order. */
#include "analysis/profile/flat_sum.h"

#include <math.h>

#include "base/text.h"

/* Whether the measure is inclusive is known only at the end, so both are kept. */
struct measured {
    amount inclusive, exclusive;
};

struct row_sum {
    uint32_t group, place;
    struct measured in[REALM_COUNT];
};

/* A row's lowest and highest members, exactly. */
struct extremes {
    amount min, top[SPREAD_TOP];
};

struct member_sum {
    struct measured measured;
    int64_t calls;
    uint32_t row;
};

struct member {
    struct place place;
    ARRAY(struct member_sum) sums;
};

struct place_sum {
    amount total[REALM_COUNT];
};

uint32_t flat_sum_group(struct flat_sum *sum, const char *name, enum evt_class category)
{
    uint32_t group = interner_add(&sum->flat->names, name, strlen(name));
    enum evt_class *highest = array_at(&sum->categories, group);
    *highest = category > *highest ? category : *highest;
    return group;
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

static void add_measured(struct measured *to, struct measured part)
{
    to->inclusive += part.inclusive;
    to->exclusive += part.exclusive;
}

static uint32_t row_for(struct flat_sum *sum, uint32_t location, uint32_t group)
{
    struct place place = place_of(sum->trace, sum->options->by, location);
    uint32_t row = map_number(&sum->row_numbers, map_pair(place.id, group));
    if (row == sum->row_sums.count) {
        uint32_t place_number = map_number(&sum->place_numbers, place.id);
        array_extend(&sum->place_sums, place_number + 1);
        *array_push(&sum->row_sums) = (struct row_sum){.group = group, .place = place_number};
        array_push(&sum->flat->rows)->place = place;
    }
    return row;
}

static void add_to_row(struct flat_row *row, const struct flat_part *part)
{
    cost_add(&row->cost, &part->cost, part->recursive);
    row->sampled.count += part->sampled.count;
    row->sampled.exclusive += part->sampled.exclusive;
    row->sampled.inclusive += part->recursive ? 0 : part->sampled.inclusive;
    for (size_t i = 0; i < part->metric_count; i++)
        metric_cost_add(array_at(&row->metrics, i), &part->metrics[i], part->recursive);
}

/* Parts come location by location, so one index by row serves each member in turn. */
static struct member *member_for(struct flat_sum *sum, uint32_t location)
{
    struct place place =
        place_of(sum->trace, sum->options->spreads_over_threads ? BY_THREAD : BY_RANK, location);
    uint32_t number = map_number(&sum->member_numbers, place.id);
    struct member *member = array_at(&sum->members, number);
    member->place = place;
    for (uint32_t i = 0; number != sum->latest_member && i < member->sums.count; i++)
        sum->positions.items[member->sums.items[i].row] = i;
    sum->latest_member = number;
    return member;
}

static void add_to_member(struct flat_sum *sum, uint32_t location, uint32_t row, struct measured measured,
                          int64_t calls)
{
    struct member *member = member_for(sum, location);
    uint32_t *position = array_at(&sum->positions, row);
    if (*position >= member->sums.count || member->sums.items[*position].row != row) {
        *position = (uint32_t)member->sums.count;
        array_push(&member->sums)->row = row;
    }
    member->sums.items[*position].calls += calls;
    add_measured(&member->sums.items[*position].measured, measured);
}

void flat_sum_add(struct flat_sum *sum, uint32_t location, uint32_t group, const struct flat_part *part)
{
    uint32_t row = row_for(sum, location, group);
    add_to_row(&sum->flat->rows.items[row], part);
    sum->present |= part->cost.present;
    sum->flat->is_merged |= part->cost.merged_ranks > 0;

    struct measured measured = measure(sum, part);
    if (part->recursive && sum->measure != MEASURE_CALLS)
        measured.inclusive = 0;
    enum realm realm = realm_of(&sum->trace->locations.items[location]);
    if (sum->categories.items[group] == EVT_CLASS_SUMMARY || (part->repeats_host && realm == REALM_GPU))
        realm = REALM_ASIDE;
    struct row_sum *of_row = &sum->row_sums.items[row];
    add_measured(&of_row->in[realm], measured);

    bool is_only_inclusive = (part->cost.present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE;
    bool stands_for_all = is_only_inclusive && part->is_outermost && sum->measure == MEASURE_TIME;
    sum->place_sums.items[of_row->place].total[realm] +=
        stands_for_all ? measured.inclusive : measured.exclusive;

    if (sum->options->by == BY_DEFAULT)
        add_to_member(sum, location, row, measured, part->cost.calls);
}

static amount chosen(const struct flat_sum *sum, struct measured measured)
{
    return sum->flat->measures_inclusive ? measured.inclusive : measured.exclusive;
}

static double share_of(const struct flat_sum *sum, const struct row_sum *row, enum realm realm)
{
    amount part = chosen(sum, row->in[realm]), whole = sum->place_sums.items[row->place].total[realm];
    return part && whole > 0 ? amount_as_real(part) / amount_as_real(whole) : NAN;
}

static void complete_row(const struct flat_sum *sum, struct flat_row *row, const struct row_sum *of_row)
{
    row->name = sum->flat->names.keys.items[of_row->group].bytes;
    row->category = sum->categories.items[of_row->group];
    for (enum realm realm = 0; realm < REALM_COUNT; realm++)
        row->value += chosen(sum, of_row->in[realm]);
    row->cpu_share = share_of(sum, of_row, REALM_CPU);
    row->gpu_share = share_of(sum, of_row, REALM_GPU);
}

/* Keeps the largest few; of equal ones, the lowest place. */
static void offer_to_top(struct spread *spread, amount *values, amount value, const struct place *place)
{
    size_t at = spread->top_count;
    for (; at > 0; at--) {
        if (value < values[at - 1] ||
            (value == values[at - 1] && compare_places(place, &spread->top[at - 1]) > 0))
            break;
        if (at < SPREAD_TOP) {
            values[at] = values[at - 1];
            spread->top[at] = spread->top[at - 1];
        }
    }
    if (at < SPREAD_TOP) {
        values[at] = value;
        spread->top[at] = *place;
    }
    spread->top_count = min_size(spread->top_count + 1, SPREAD_TOP);
}

static void spread_member(struct flat_sum *sum, const struct place *place, const struct member_sum *member,
                          struct extremes *of_row)
{
    struct spread *spread = sum->flat->rows.items[member->row].spread;
    amount value = chosen(sum, member->measured);
    bool is_first = spread->callers++ == 0;
    if (is_first || value < of_row->min)
        of_row->min = value;
    spread->min_calls = is_first ? member->calls : min_i64(spread->min_calls, member->calls);
    spread->max_calls = max_i64(spread->max_calls, member->calls);
    offer_to_top(spread, of_row->top, value, place);
}

static void complete_spread(const struct flat_sum *sum, struct flat_row *row, const struct extremes *of_row)
{
    struct spread *spread = row->spread;
    spread->min = amount_as_real(of_row->min);
    spread->mean = amount_as_real(row->value) / (double)sum->flat->spread_size;
    spread->max = amount_as_real(of_row->top[0]);
    if ((size_t)spread->callers < sum->flat->spread_size) {
        spread->min = fmin(spread->min, 0);
        spread->max = fmax(spread->max, 0);
        spread->min_calls = 0;
    }
    if (!(row->cost.present & COST_CALLS))
        spread->min_calls = spread->max_calls = EVT_UNKNOWN;
}

/* All that is left of the ranks is what the source noted as it merged them. */
static void take_merged_spread(const struct flat_sum *sum, struct flat_row *row)
{
    bool has_range = row->cost.present & COST_RANK_RANGE && sum->measure == MEASURE_TIME;
    *row->spread = (struct spread){
        .min = has_range ? (double)row->cost.rank_min : NAN,
        .mean = amount_as_real(row->value) / (double)sum->flat->spread_size,
        .max = has_range ? (double)row->cost.rank_max : NAN,
        .callers = row->cost.merged_ranks,
        .min_calls = EVT_UNKNOWN,
        .max_calls = EVT_UNKNOWN,
    };
    if ((size_t)row->spread->callers < sum->flat->spread_size)
        row->spread->min = fmin(row->spread->min, 0);
}

static size_t spread_size_of(const struct flat_sum *sum)
{
    size_t size = 0;
    if (!sum->options->spreads_over_threads)
        free(evt_ranks(sum->trace, &size));
    for (size_t i = 0; i < sum->flat->rows.count; i++)
        size = max_size(size, (size_t)max_i64(sum->flat->rows.items[i].cost.merged_ranks, 0));
    return max_size(size, sum->members.count);
}

static void complete_spreads(struct flat_sum *sum)
{
    struct flat_profile *flat = sum->flat;
    flat->spread_size = spread_size_of(sum);
    flat->spreads = memory_zeroed(flat->rows.count, sizeof *flat->spreads);
    for (size_t i = 0; i < flat->rows.count; i++)
        flat->rows.items[i].spread = &flat->spreads[i];
    struct extremes *extremes = memory_zeroed(flat->rows.count, sizeof *extremes);
    for (size_t m = 0; m < sum->members.count; m++) {
        const struct member *member = &sum->members.items[m];
        for (size_t i = 0; i < member->sums.count; i++)
            spread_member(sum, &member->place, &member->sums.items[i], &extremes[member->sums.items[i].row]);
    }
    for (size_t i = 0; i < flat->rows.count; i++) {
        if (flat->rows.items[i].cost.merged_ranks > 1)
            take_merged_spread(sum, &flat->rows.items[i]);
        else
            complete_spread(sum, &flat->rows.items[i], &extremes[i]);
    }
    free(extremes);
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

static int compare_rows(const void *left, const void *right)
{
    const struct flat_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(a->category == EVT_CLASS_SUMMARY, b->category == EVT_CLASS_SUMMARY);
    if (!order)
        order = COMPARE(b->value, a->value);
    return order ? order : strcmp(a->name, b->name);
}

static void free_sums(struct flat_sum *sum)
{
    array_free(&sum->categories);
    array_free(&sum->row_sums);
    array_free(&sum->positions);
    array_free(&sum->place_sums);
    for (size_t i = 0; i < sum->members.count; i++)
        array_free(&sum->members.items[i].sums);
    array_free(&sum->members);
    map_free(&sum->row_numbers);
    map_free(&sum->place_numbers);
    map_free(&sum->member_numbers);
}

void flat_sum_finish(struct flat_sum *sum, const uint32_t *counters, size_t count)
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
        complete_spreads(sum);
    order_counters(sum, counters, count);
    free_sums(sum);
    array_sort(&flat->rows, compare_rows);
}

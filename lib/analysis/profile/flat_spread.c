#include "analysis/profile/flat_spread.h"

#include <math.h>

enum { WAITING_MEMORY = 8 << 20, MAX_ITEM_SUMS = 4096 };

struct member_sum {
    struct measured measured;
    int64_t calls;
    uint32_t row;
};

/* A row's lowest and highest members, exactly. */
struct extremes {
    amount min, top[SPREAD_TOP];
};

/* An item of the sorter is the member's number and some sums, which are not aligned there. */
static void set_sums_aside(struct flat_spreading *spreading)
{
    for (size_t i = 0; i < spreading->sums.count; i += MAX_ITEM_SUMS) {
        if (!spreading->waiting)
            spreading->waiting = sorter_new(1, WAITING_MEMORY);
        size_t size = min_size(MAX_ITEM_SUMS, spreading->sums.count - i) * sizeof(struct member_sum);
        int64_t *item = sorter_add(spreading->waiting, sizeof *item + size);
        *item = spreading->member;
        memcpy(item + 1, spreading->sums.items + i, size);
    }
    spreading->sums.count = 0;
}

void flat_spreading_turn_to(struct flat_spreading *spreading, struct place member)
{
    uint32_t number = map_number(&spreading->member_numbers, member.id);
    *array_at(&spreading->members, number) = member;
    if (number != spreading->member)
        set_sums_aside(spreading);
    spreading->member = number;
}

void flat_spreading_add(struct flat_spreading *spreading, uint32_t row, struct measured measured,
                        int64_t calls)
{
    uint32_t *position = array_at(&spreading->positions, row);
    if (*position < spreading->sums.count && spreading->sums.items[*position].row == row) {
        spreading->sums.items[*position].calls += calls;
        measured_add(&spreading->sums.items[*position].measured, measured);
    } else {
        *position = (uint32_t)spreading->sums.count;
        *array_push(&spreading->sums) = (struct member_sum){measured, calls, row};
    }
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

static void spread_member(struct flat_spreading *spreading, struct flat_profile *flat,
                          struct extremes *extremes)
{
    for (size_t i = 0; i < spreading->sums.count; i++) {
        const struct member_sum *sum = &spreading->sums.items[i];
        struct spread *spread = &flat->spreads[sum->row];
        struct extremes *of_row = &extremes[sum->row];
        amount value = measured_in(flat, sum->measured);
        bool is_first = spread->callers++ == 0;
        if (is_first || value < of_row->min)
            of_row->min = value;
        spread->min_calls = is_first ? sum->calls : min_i64(spread->min_calls, sum->calls);
        spread->max_calls = max_i64(spread->max_calls, sum->calls);
        offer_to_top(spread, of_row->top, value, &spreading->members.items[spreading->member]);
    }
    spreading->sums.count = 0;
}

static bool spread_members(struct flat_spreading *spreading, struct flat_profile *flat,
                           struct extremes *extremes, struct fault *fault)
{
    set_sums_aside(spreading);
    enum step step = STEP_END;
    const void *next;
    size_t size;
    while (spreading->waiting && (step = sorter_next(spreading->waiting, &next, &size, fault)) == STEP_ITEM) {
        const int64_t *item = next;
        if (*item != spreading->member)
            spread_member(spreading, flat, extremes);
        spreading->member = (uint32_t)*item;
        struct member_sum sum;
        for (size_t at = sizeof *item; at < size; at += sizeof sum) {
            memcpy(&sum, (const char *)next + at, sizeof sum);
            flat_spreading_add(spreading, sum.row, sum.measured, sum.calls);
        }
    }
    spread_member(spreading, flat, extremes);
    return step == STEP_END;
}

static void complete_spread(const struct flat_profile *flat, struct flat_row *row,
                            const struct extremes *of_row)
{
    struct spread *spread = row->spread;
    spread->min = amount_as_real(of_row->min);
    spread->mean = amount_as_real(row->value) / (double)flat->spread_size;
    spread->max = amount_as_real(of_row->top[0]);
    if ((size_t)spread->callers < flat->spread_size) {
        spread->min = fmin(spread->min, 0);
        spread->max = fmax(spread->max, 0);
        spread->min_calls = 0;
    }
    if (!(row->cost.present & COST_CALLS))
        spread->min_calls = spread->max_calls = EVT_UNKNOWN;
}

/* All that is left of the ranks is what the source noted as it merged them. */
static void take_merged_spread(const struct flat_profile *flat, struct flat_row *row, bool is_time)
{
    bool has_range = row->cost.present & COST_RANK_RANGE && is_time;
    *row->spread = (struct spread){
        .min = has_range ? (double)row->cost.rank_min : NAN,
        .mean = amount_as_real(row->value) / (double)flat->spread_size,
        .max = has_range ? (double)row->cost.rank_max : NAN,
        .callers = row->cost.merged_ranks,
        .min_calls = EVT_UNKNOWN,
        .max_calls = EVT_UNKNOWN,
    };
    if ((size_t)row->spread->callers < flat->spread_size)
        row->spread->min = fmin(row->spread->min, 0);
}

bool flat_spreading_finish(struct flat_spreading *spreading, struct flat_profile *flat, bool is_time,
                           struct fault *fault)
{
    flat->spreads = memory_zeroed(flat->rows.count, sizeof *flat->spreads);
    struct extremes *extremes = memory_zeroed(flat->rows.count, sizeof *extremes);
    bool done = spread_members(spreading, flat, extremes, fault);
    for (size_t i = 0; i < flat->rows.count; i++) {
        struct flat_row *row = &flat->rows.items[i];
        row->spread = &flat->spreads[i];
        if (row->cost.merged_ranks > 1)
            take_merged_spread(flat, row, is_time);
        else
            complete_spread(flat, row, &extremes[i]);
    }
    free(extremes);
    return done;
}

void flat_spreading_free(struct flat_spreading *spreading)
{
    array_free(&spreading->members);
    map_free(&spreading->member_numbers);
    array_free(&spreading->sums);
    array_free(&spreading->positions);
    sorter_free(spreading->waiting);
}

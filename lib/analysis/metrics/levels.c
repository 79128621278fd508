#include "analysis/metrics/levels.h"

#include <math.h>

#include "base/text/text.h"

/* If two threads have readings at the same time, the higher reading counts as the later one. */
static void add_level(void *sum, const void *other)
{
    struct gauge_level *level = sum;
    const struct gauge_level *added = other;
    level->peak = fmax(level->peak, added->peak);
    if (added->last_time > level->last_time ||
        (added->last_time == level->last_time && added->last > level->last)) {
        level->last = added->last;
        level->last_time = added->last_time;
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    const struct gauge_levels *levels = visit->result;
    const struct evt_block *block = visit->block;
    uint32_t rank = visit->trace->locations.items[block->location].rank;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        const struct evt_counter *gauge =
            record->kind == EVT_COUNTER ? &visit->trace->counters.items[record->subject] : NULL;
        if (!gauge || gauge->mode != EVT_GAUGE || (levels->name && !text_equals(gauge->name, levels->name)))
            continue;
        double value = evt_number(block->details.items[i].value);
        uint32_t bin = bins_find(&levels->bins, record->time);
        struct gauge_level *level =
            keyed_row(visit->location, (struct row_key){rank, record->subject, bin}, sizeof *level);
        *level = (struct gauge_level){
            rank, bin, *gauge, level->gauge.name ? fmax(level->peak, value) : value, value, record->time};
    }
    if (block->last)
        keyed_rows_fold(visit->part, visit->location, add_level);
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_fold(&((struct gauge_levels *)result)->rows, part, add_level);
    return true;
}

int gauge_levels_compare_series(const struct gauge_level *a, const struct gauge_level *b)
{
    int order = COMPARE(a->rank, b->rank);
    order = order ? order : strcmp(a->gauge.name, b->gauge.name);
    order = order ? order : strcmp(a->gauge.scope, b->gauge.scope);
    order = order ? order : strcmp(a->gauge.unit, b->gauge.unit);
    return order ? order : COMPARE(a->gauge.at_calls, b->gauge.at_calls);
}

static int compare_levels(const void *left, const void *right)
{
    const struct gauge_level *a = left, *b = right;
    int order = gauge_levels_compare_series(a, b);
    return order ? order : COMPARE(a->bin, b->bin);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct gauge_levels *levels = result;
    (void)trace;
    keyed_rows_sort(&levels->rows, compare_levels);
    return levels->rows.count || !levels->name ||
           fail_usage(fault, "--metric: no gauge named '%s' has readings; without it, all gauges are listed",
                      levels->name);
}

struct pass gauge_levels_pass(struct gauge_levels *levels)
{
    return (struct pass){.result = levels,
                         .part_size = sizeof(struct keyed_rows),
                         .location_size = sizeof(struct keyed_rows),
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = keyed_rows_free,
                         .free_part = keyed_rows_free};
}

void gauge_levels_free(void *levels)
{
    keyed_rows_free(&((struct gauge_levels *)levels)->rows);
}

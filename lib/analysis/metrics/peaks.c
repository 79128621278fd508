#include "analysis/metrics/peaks.h"

#include <math.h>

#include "analysis/metrics/readings.h"
#include "base/text/text.h"
#include "engine/call_stack.h"
#include "engine/offer.h"

/* One gauge at one place. */
struct series {
    struct place place;
    uint32_t counter;
    struct peak whole;
};

struct node_peak {
    uint32_t series, node;
    struct peak peak;
};

struct watch {
    const struct evt_trace *trace;
    const char *gauge;
    enum view_by by;
    struct call_tree tree;
    struct call_stacks stacks;
    struct readings apart; /* those of metric sources */
    ARRAY(bool) was_read;  /* by counter, for gauges */
    ARRAY(struct series) series;
    ARRAY(struct node_peak) node_peaks;
    struct map series_numbers, node_peak_numbers;
};

static void peak_add(struct peak *sum, struct peak part)
{
    bool is_earlier = part.time < sum->time || (part.time == sum->time && part.rank < sum->rank);
    int64_t readings = sum->readings + part.readings;
    if (!sum->readings || part.value > sum->value || (part.value == sum->value && is_earlier))
        *sum = part;
    sum->readings = readings;
}

static struct peak peak_of(struct reading reading)
{
    return (struct peak){1, reading.value, reading.time, (uint32_t)reading.rank};
}

static uint32_t series_for(struct watch *watch, uint32_t location, struct reading reading)
{
    struct place place = place_of(watch->trace, watch->by, location);
    uint32_t number = map_number(&watch->series_numbers, map_pair(place.id, (uint32_t)reading.counter));
    if (number == watch->series.count)
        *array_push(&watch->series) = (struct series){place, (uint32_t)reading.counter};
    return number;
}

static void add_to_node(struct watch *watch, uint32_t series, uint32_t node, struct reading reading)
{
    uint32_t number = map_number(&watch->node_peak_numbers, map_pair(series, node));
    if (number == watch->node_peaks.count)
        *array_push(&watch->node_peaks) = (struct node_peak){series, node};
    peak_add(&watch->node_peaks.items[number].peak, peak_of(reading));
}

static uint32_t node_at(struct watch *watch, const struct evt_block *block, size_t index)
{
    return call_stack_node_at(call_stack_of(&watch->stacks, block), block, index, &watch->tree, watch->trace);
}

static uint32_t node_of_path(struct watch *watch, uint32_t path)
{
    ARRAY(uint32_t) regions = {0};
    for (; path != EVT_NONE; path = watch->trace->paths.items[path].parent)
        *array_push(&regions) = watch->trace->paths.items[path].region;
    uint32_t node = EVT_ROW_PATH;
    while (regions.count)
        node = call_tree_child(&watch->tree, watch->trace, node, regions.items[--regions.count]);
    array_free(&regions);
    return node;
}

/* NAN for a record that has none. */
static double level_in(const struct evt_record *record, const union evt_fields *fields)
{
    const struct evt_row_value *value = &fields->row_value;
    if (record->kind == EVT_COUNTER)
        return evt_number(fields->value);
    if (record->kind == EVT_STATISTIC && fields->statistic.count > 0)
        return real_of_bits(fields->statistic.max);
    if (record->kind == EVT_ROW_VALUE && value->present & (EVT_HAS_EXCLUSIVE | EVT_HAS_INCLUSIVE))
        return evt_number((struct evt_value){
            value->type, value->present & EVT_HAS_EXCLUSIVE ? value->exclusive : value->inclusive});
    return NAN;
}

static bool is_watched(struct watch *watch, uint32_t counter)
{
    if (counter == EVT_NONE || watch->trace->counters.items[counter].mode != EVT_GAUGE)
        return false;
    *array_at(&watch->was_read, counter) = true;
    return !watch->gauge || text_equals(watch->trace->counters.items[counter].name, watch->gauge);
}

static void take_readings(struct watch *watch, const struct evt_block *block, uint32_t *row_path)
{
    const struct evt_location *location = &watch->trace->locations.items[block->location];
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind == EVT_ROW)
            *row_path = record->subject;
        struct reading reading = {location->rank, record->time, level_in(record, &block->details.items[i]),
                                  record->subject};
        if (!isfinite(reading.value) || !is_watched(watch, record->subject))
            continue;
        uint32_t series = series_for(watch, block->location, reading);
        peak_add(&watch->series.items[series].whole, peak_of(reading));
        if (record->kind == EVT_ROW_VALUE)
            add_to_node(watch, series, node_of_path(watch, *row_path), reading);
        else if (record->kind == EVT_COUNTER && location->kind == EVT_METRIC_SOURCE)
            readings_add(&watch->apart, reading);
        else
            add_to_node(watch, series, node_at(watch, block, block->owners.items[i]), reading);
    }
}

static bool first_pass(struct watch *watch, struct feed *feed, struct fault *fault)
{
    ARRAY(uint32_t) row_paths = {0}; /* by location: of a profile's latest row */
    const struct evt_block *block;
    while (feed_next(feed, &block)) {
        while (row_paths.count <= block->location)
            *array_push(&row_paths) = EVT_NONE;
        take_readings(watch, block, &row_paths.items[block->location]);
        call_stack_end_block(call_stack_of(&watch->stacks, block), block);
    }
    array_free(&row_paths);
    return feed_ok(feed, fault);
}

static bool place_readings(struct watch *watch, const struct evt_block *block, struct fault *fault)
{
    const struct evt_record *records = block->records.items;
    uint32_t rank = watch->trace->locations.items[block->location].rank;
    struct reading taken[READINGS_AT_ONCE];
    for (size_t index = 0, count = block->records.count; count;) {
        if (!readings_take(&watch->apart, rank, records[block->records.count - 1].time, taken, &count, fault))
            return false;
        for (size_t i = 0; i < count; i++) {
            while (records[index].time <= taken[i].time)
                index++;
            add_to_node(watch, series_for(watch, block->location, taken[i]), node_at(watch, block, index),
                        taken[i]);
        }
    }
    call_stack_end_block(call_stack_of(&watch->stacks, block), block);
    return true;
}

/* From rank to location. */
static struct map main_threads_of(const struct evt_trace *trace)
{
    struct map threads = {0};
    uint32_t *sorted = evt_sorted_locations(trace);
    for (size_t i = trace->locations.count; i-- > 0;)
        if (realm_of(&trace->locations.items[sorted[i]]) == REALM_CPU)
            map_put(&threads, trace->locations.items[sorted[i]].rank, sorted[i]);
    free(sorted);
    return threads;
}

static bool second_pass(struct watch *watch, struct feed *feed, struct fault *fault)
{
    struct map main_threads = main_threads_of(watch->trace);
    bool done = readings_seal(&watch->apart, fault) && feed_rewind(feed, 0, fault);
    const struct evt_block *block;
    while (done && feed_next(feed, &block))
        if (map_get(&main_threads, watch->trace->locations.items[block->location].rank) == block->location)
            done = place_readings(watch, block, fault);
    map_free(&main_threads);
    return done && feed_ok(feed, fault);
}

static struct peak_row row_of(const struct watch *watch, const struct series *series)
{
    return (struct peak_row){series->place, watch->trace->counters.items[series->counter]};
}

static void add_region_rows(const struct watch *watch, struct peaks *peaks)
{
    struct map numbers = {0};
    const struct tree_node *nodes = watch->tree.nodes.items;
    for (size_t i = 0; i < watch->node_peaks.count; i++) {
        const struct node_peak *found = &watch->node_peaks.items[i];
        for (uint32_t node = found->node; node >= TREE_ROOTS; node = nodes[node].parent) {
            uint32_t number = map_number(&numbers, map_pair(found->series, nodes[node].row));
            if (number == peaks->rows.count)
                *array_push(&peaks->rows) = row_of(watch, &watch->series.items[found->series]);
            struct peak_row *row = &peaks->rows.items[number];
            row->region = call_tree_node_name(&watch->tree, watch->trace, node);
            peak_add(&row->inclusive, found->peak);
            if (node == found->node)
                peak_add(&row->own, found->peak);
        }
    }
    map_free(&numbers);
}

static int compare_rows(const void *left, const void *right)
{
    const struct peak_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = strcmp(a->gauge.name, b->gauge.name);
    if (!order)
        order = strcmp(a->gauge.scope, b->gauge.scope);
    if (order || !a->region || !b->region)
        return order ? order : COMPARE(!b->region, !a->region);
    order = COMPARE(b->inclusive.value, a->inclusive.value);
    return order ? order : strcmp(a->region, b->region);
}

static void collect(const struct watch *watch, struct peaks *peaks)
{
    add_region_rows(watch, peaks);
    for (size_t i = 0; i < watch->series.count; i++) {
        struct peak_row row = row_of(watch, &watch->series.items[i]);
        row.inclusive = row.own = watch->series.items[i].whole;
        if (row.own.readings)
            *array_push(&peaks->rows) = row;
    }
    array_sort(&peaks->rows, compare_rows);
}

static bool check_gauge(const struct watch *watch, struct fault *fault)
{
    struct offer offer = {0};
    for (size_t counter = 0; counter < watch->was_read.count; counter++)
        if (watch->was_read.items[counter])
            offer_add(&offer, watch->trace->counters.items[counter].name);
    return offer_take(&offer, "gauge", watch->gauge, fault);
}

bool peaks_of(struct feed *feed, const char *gauge, enum view_by by, struct peaks *peaks, struct fault *fault)
{
    struct watch watch = {feed_trace(feed), gauge, by};
    bool done = first_pass(&watch, feed, fault) && check_gauge(&watch, fault) &&
                (!watch.apart.sorter || second_pass(&watch, feed, fault));
    if (done)
        collect(&watch, peaks);
    call_tree_free(&watch.tree);
    call_stacks_free(&watch.stacks);
    readings_free(&watch.apart);
    array_free(&watch.was_read);
    array_free(&watch.series);
    array_free(&watch.node_peaks);
    map_free(&watch.series_numbers);
    map_free(&watch.node_peak_numbers);
    return done;
}

#include "analysis/metrics/peaks.h"

#include <math.h>

#include "base/text/text.h"
#include "engine/open_calls.h"

/* The readings of one gauge at one place while one path was open. */
struct path_peak {
    struct place place;
    uint32_t counter, node;
    struct peak peak;
};

struct peaks_part {
    struct call_tree tree;
    struct keyed_rows paths; /* holds struct path_peak */
    ARRAY(bool) was_read;    /* for each counter that is a gauge, whether it had a reading */
};

static void peak_add(struct peak *sum, struct peak part)
{
    bool is_earlier = part.time < sum->time || (part.time == sum->time && part.rank < sum->rank);
    int64_t readings = sum->readings + part.readings;
    if (!sum->readings || part.value > sum->value || (part.value == sum->value && is_earlier))
        *sum = part;
    sum->readings = readings;
}

/* The node EVT_NONE stands for the whole run. */
static void add_reading(const struct visit *visit, uint32_t node, struct reading reading)
{
    struct peaks_part *part = visit->part;
    struct place place =
        place_of(visit->trace, ((const struct peaks *)visit->result)->by, visit->block->location);
    uint32_t counter = (uint32_t)reading.counter;
    struct path_peak *path = keyed_row(&part->paths, (struct row_key){place.id, counter, node}, sizeof *path);
    *path = (struct path_peak){place, counter, node, path->peak};
    peak_add(&path->peak, (struct peak){1, reading.value, reading.time, (uint32_t)reading.rank});
}

static uint32_t node_of_path(struct call_tree *tree, const struct evt_trace *trace, uint32_t path)
{
    ARRAY(uint32_t) regions = {0};
    for (; path != EVT_NONE; path = trace->paths.items[path].parent)
        *array_push(&regions) = trace->paths.items[path].region;
    uint32_t node = EVT_ROW_PATH;
    while (regions.count)
        node = call_tree_child(tree, trace, node, regions.items[--regions.count]);
    array_free(&regions);
    return node;
}

/* Returns NAN for a record that has no level. */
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

static bool is_watched(const struct visit *visit, uint32_t counter)
{
    const char *gauge = ((const struct peaks *)visit->result)->gauge;
    if (counter == EVT_NONE || visit->trace->counters.items[counter].mode != EVT_GAUGE)
        return false;
    *array_at(&((struct peaks_part *)visit->part)->was_read, counter) = true;
    return !gauge || text_equals(visit->trace->counters.items[counter].name, gauge);
}

/* A location's state is the node of a profile's latest row. */
static bool take_readings(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct call_tree *tree = &((struct peaks_part *)visit->part)->tree;
    const struct evt_block *block = visit->block;
    const struct evt_location *location = &visit->trace->locations.items[block->location];
    uint32_t *row_node = visit->location;
    call_paths_prepare(tree, visit);
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind == EVT_ROW)
            *row_node = node_of_path(tree, visit->trace, record->subject);
        struct reading reading = {location->rank, record->time, level_in(record, &block->details.items[i]),
                                  record->subject};
        if (!isfinite(reading.value) || !is_watched(visit, record->subject))
            continue;
        add_reading(visit, EVT_NONE, reading);
        if (record->kind == EVT_ROW_VALUE)
            add_reading(visit, *row_node, reading);
        else if (record->kind == EVT_COUNTER && location->kind == EVT_METRIC_SOURCE)
            readings_add(&((struct peaks *)visit->result)->of_sources, reading);
        else
            add_reading(visit, call_path_of(tree, visit, visit->calls->inside[i]), reading);
    }
    return true;
}

/* The second read gives the readings of a rank's metric sources to the calls of its main thread. */
static bool attribute_readings(const struct visit *visit, struct fault *fault)
{
    struct peaks *peaks = visit->result;
    struct call_tree *tree = &((struct peaks_part *)visit->part)->tree;
    const struct evt_block *block = visit->block;
    uint32_t rank = visit->trace->locations.items[block->location].rank;
    if (map_get(&peaks->main_threads, rank) != block->location)
        return true;
    call_paths_prepare(tree, visit);
    struct call_cursor cursor = call_cursor_start(visit->calls);
    const struct evt_record *record = block->records.items;
    struct reading taken[READINGS_AT_ONCE];
    for (size_t count = block->records.count; count;) {
        int64_t end = block->records.items[block->records.count - 1].time;
        if (!readings_take(&peaks->of_sources, rank, end, taken, &count, fault))
            return false;
        for (size_t i = 0; i < count; i++) {
            while (record->time <= taken[i].time)
                call_cursor_pass(&cursor, record++);
            add_reading(visit, call_path_of(tree, visit, cursor.innermost), taken[i]);
        }
    }
    return true;
}

/* Returns a map from each rank to the location of its main thread. */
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

/* The row EVT_NONE stands for the whole run. */
static void add_to_row(struct peaks *peaks, const struct evt_trace *trace, const struct path_peak *path,
                       uint32_t region_row, bool is_innermost)
{
    struct row_key key = {path->place.id, path->counter, region_row};
    struct peak_row *row = keyed_row(&peaks->rows, key, sizeof *row);
    row->place = path->place;
    row->gauge = trace->counters.items[path->counter];
    row->region = region_row == EVT_NONE ? NULL : trace->rows.items[region_row].name;
    peak_add(&row->inclusive, path->peak);
    if (is_innermost)
        peak_add(&row->own, path->peak);
}

static bool add_part(void *result, void *state, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct peaks *peaks = result;
    const struct peaks_part *part = state;
    const struct tree_node *nodes = part->tree.nodes.items;
    for (size_t i = 0; i < part->paths.count; i++) {
        const struct path_peak *path = (const struct path_peak *)part->paths.items + i;
        if (path->node == EVT_NONE)
            add_to_row(peaks, trace, path, EVT_NONE, true);
        else
            for (uint32_t node = path->node; node >= TREE_ROOTS; node = nodes[node].parent)
                add_to_row(peaks, trace, path, nodes[node].row, node == path->node);
    }
    for (size_t counter = 0; counter < part->was_read.count; counter++)
        if (part->was_read.items[counter])
            known_names_add(&peaks->gauges, trace->counters.items[counter].name);
    return true;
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

static void free_part(void *state)
{
    struct peaks_part *part = state;
    call_tree_free(&part->tree);
    keyed_rows_free(&part->paths);
    array_free(&part->was_read);
}

struct pass peaks_pass(struct peaks *peaks)
{
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = peaks,
                         .part_size = sizeof(struct peaks_part),
                         .location_size = sizeof(uint32_t),
                         .take_block = take_readings,
                         .combine = add_part,
                         .free_part = free_part};
}

bool peaks_complete(struct peaks *peaks, struct feed *feed, struct fault *fault)
{
    if (!known_names_check(&peaks->gauges, "gauge", peaks->gauge, fault))
        return false;
    if (peaks->of_sources.sorter) {
        struct pass second = peaks_pass(peaks);
        second.take_block = attribute_readings;
        peaks->main_threads = main_threads_of(feed_trace(feed));
        if (!readings_seal(&peaks->of_sources, fault) || !driver_run(feed, &second, 1, fault))
            return false;
    }
    keyed_rows_sort(&peaks->rows, compare_rows);
    return true;
}

void peaks_free(void *result)
{
    struct peaks *peaks = result;
    keyed_rows_free(&peaks->rows);
    readings_free(&peaks->of_sources);
    map_free(&peaks->main_threads);
    interner_free(&peaks->gauges.names);
}

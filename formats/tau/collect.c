#include "formats/tau/collect.h"

enum { KEY_WORDS = 4 };

struct row {
    uint32_t timer;
    struct cost cost;
};

struct location {
    struct tau_user_events events;
    bool is_collected;
};

struct collector {
    struct tau_collection *collection;
    struct evt_trace *trace;
    ARRAY(struct location) locations;
    uint64_t left_out[EVT_KIND_COUNT];

    /* Of the location that has ended. */
    ARRAY(uint32_t) row_numbers; /* by timer; left over from earlier locations unless that row is its own */
    ARRAY(struct row) rows;
    ARRAY(struct metric_cost) metrics;
};

static void see_block(void *context, const struct evt_block *block)
{
    struct collector *collector = context;
    struct tau_user_events *events = &array_at(&collector->locations, block->location)->events;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (!tau_user_events_add(events, collector->trace, record, &block->details.items[i]))
            collector->left_out[record->kind]++;
    }
    uint64_t instants = 0;
    for (size_t i = 0; i < block->records.count; i++)
        instants += block->records.items[i].kind == EVT_INSTANT;
    collector->left_out[EVT_INSTANT] += instants;
}

static void add_to_row(struct collector *collector, const struct location_profile *profile, size_t index,
                       uint32_t timer, bool recursive)
{
    size_t count = profile->metric_count;
    uint32_t number = *array_at(&collector->row_numbers, timer);
    if (number >= collector->rows.count || collector->rows.items[number].timer != timer)
        number = collector->row_numbers.items[timer] = (uint32_t)collector->rows.count;
    struct row *row = array_at(&collector->rows, number);
    row->timer = timer;
    cost_add(&row->cost, &profile->costs[index], recursive);
    array_extend(&collector->metrics, collector->rows.count * count);
    for (size_t i = 0; i < count; i++)
        metric_cost_add(&collector->metrics.items[number * count + i], &profile->metrics[index * count + i],
                        recursive);
}

static bool has_values(const struct location_profile *profile, size_t index)
{
    unsigned present = profile->costs[index].present;
    for (size_t i = 0; i < profile->metric_count; i++)
        present |= profile->metrics[index * profile->metric_count + i].present;
    return present != 0;
}

static void fold(struct collector *collector, const struct location_profile *profile)
{
    struct tau_collection *collection = collector->collection;
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &collection->tree.nodes.items[profile->nodes[i]];
        struct tau_node_timers timers = tau_timers_of(&collection->table, profile->nodes[i]);
        if (!has_values(profile, i))
            continue;
        collection->has_time |= (profile->costs[i].present & (COST_INCLUSIVE | COST_EXCLUSIVE)) != 0;
        if (node->form == profile->flat_form)
            add_to_row(collector, profile, i, timers.flat, node->recursive);
        if (timers.path != EVT_NONE)
            add_to_row(collector, profile, i, timers.path, timers.path_is_recursive);
    }
}

static void fill_rows(const struct collector *collector, struct tau_thread_item *item)
{
    size_t uncounted = 0;
    for (size_t i = 0; i < item->row_count; i++) {
        const struct cost *cost = &collector->rows.items[i].cost;
        bool has_calls = cost->present & COST_CALLS;
        tau_item_rows(item)[i] = (struct tau_sums){.timer = collector->rows.items[i].timer,
                                                   .calls = has_calls ? cost->calls : EVT_UNKNOWN,
                                                   .child_calls = cost->child_calls,
                                                   .exclusive = cost->exclusive,
                                                   .inclusive = cost->inclusive};
        uncounted += !has_calls;
        item->merged_ranks = max_i64(item->merged_ranks, cost->merged_ranks);
    }
    evt_note(collector->trace, EVT_GUESSED, "numbers of calls, as 1 where the source has none", uncounted);
    for (size_t i = 0; i < item->row_count * item->metric_count; i++)
        tau_item_metrics(item)[i] =
            (struct tau_metric_sums){amount_as_value(collector->metrics.items[i].exclusive),
                                     amount_as_value(collector->metrics.items[i].inclusive)};
}

static bool see_location(void *context, const struct location_profile *profile, struct fault *fault)
{
    struct collector *collector = context;
    const struct evt_location *source = &collector->trace->locations.items[profile->location];
    struct location *location = array_at(&collector->locations, profile->location);
    fold(collector, profile);

    size_t rows = collector->rows.count, events = location->events.list.count;
    size_t row_size = sizeof(struct tau_sums) + profile->metric_count * sizeof(struct tau_metric_sums);
    struct tau_thread_item *item =
        sorter_add(collector->collection->threads,
                   sizeof *item + rows * row_size + events * sizeof(struct tau_gathered_event));
    *item = (struct tau_thread_item){source->rank, source->thread,        source->lane, profile->location,
                                     rows,         profile->metric_count, events};
    fill_rows(collector, item);
    for (size_t i = 0; i < events; i++)
        tau_item_events(item)[i] = location->events.list.items[i];

    tau_user_events_free(&location->events);
    location->is_collected = true;
    collector->rows.count = collector->metrics.count = 0;
    return sorter_ok(collector->collection->threads, fault);
}

static bool add_idle_threads(struct collector *collector, struct fault *fault)
{
    for (uint32_t id = 0; id < collector->trace->locations.count; id++) {
        const struct evt_location *location = &collector->trace->locations.items[id];
        bool is_idle = !array_at(&collector->locations, id)->is_collected && location->kind == EVT_THREAD &&
                       !location->lane;
        if (is_idle && !see_location(collector, &(struct location_profile){.location = id}, fault))
            return false;
    }
    return true;
}

/* What only marks a moment of a call or message that is counted anyway is no loss worth a word. */
static void note_left_out(const struct collector *collector)
{
    static const char *const names[EVT_KIND_COUNT] = {[EVT_INSTANT] = "instants",
                                                      [EVT_ATTRIBUTE] = "attributes",
                                                      [EVT_LINK] = "links",
                                                      [EVT_ITERATION] = "loop iteration records",
                                                      [EVT_LOCK] = "lock records",
                                                      [EVT_SAMPLE] = "samples",
                                                      [EVT_GAP] = "recording gap records"};
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        if (names[kind])
            evt_note(collector->trace, EVT_DROPPED, names[kind], collector->left_out[kind]);
    const struct tau_timer_table *table = &collector->collection->table;
    evt_note(collector->trace, EVT_REPAIRED, "names that TAU cannot hold", table->changed_names);
    evt_note(collector->trace, EVT_REPAIRED, "call paths too long for pprof, cut to their last names",
             table->cut_paths);
}

bool tau_collect(struct tau_collection *collection, struct feed *feed, uint64_t depth, struct fault *fault)
{
    *collection = (struct tau_collection){
        .table = {.trace = feed_trace(feed), .tree = &collection->tree, .depth = depth},
        .threads = sorter_new(KEY_WORDS, SORTER_USUAL_MEMORY)};
    output_to_memory(&collection->table.text);
    struct collector collector = {.collection = collection, .trace = feed_trace(feed)};
    struct profile_visitor visitor = {see_location, see_block, &collector, .takes_any_order = true};
    bool ok = profile_walk(feed, &collection->tree, &visitor, fault) && add_idle_threads(&collector, fault);
    note_left_out(&collector);
    for (size_t i = 0; i < collector.locations.count; i++)
        tau_user_events_free(&collector.locations.items[i].events);
    array_free(&collector.locations);
    array_free(&collector.row_numbers);
    array_free(&collector.rows);
    array_free(&collector.metrics);
    return ok;
}

void tau_collection_free(struct tau_collection *collection)
{
    call_tree_free(&collection->tree);
    tau_timer_table_free(&collection->table);
    sorter_free(collection->threads);
}

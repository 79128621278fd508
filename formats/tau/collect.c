#include "formats/tau/collect.h"

#include "engine/driver.h"

enum { KEY_WORDS = 4 };

struct row {
    uint32_t timer;
    struct cost cost;
};

/* Threads take turns at it, once for each location. */
struct collector {
    struct tau_collection *collection;
    struct evt_trace *trace;
    pthread_mutex_t lock;
    ARRAY(bool) is_collected; /* by location */
    uint64_t left_out[EVT_KIND_COUNT];

    /* Of the location that has ended. */
    ARRAY(uint32_t) row_numbers; /* by timer; left over from earlier locations unless that row is its own */
    ARRAY(struct row) rows;
    ARRAY(struct metric_cost) metrics; /* row by row, one for each of the collection's */
    ARRAY(uint32_t) metric_numbers;    /* the collection's, by the thread's */
    ARRAY(uint32_t) frames;            /* the regions of one sampled path, innermost first */
};

/* One thread's. */
struct gathering {
    struct profiler profiler;
    ARRAY(uint32_t) shared_nodes; /* by node of its own tree: that of the collection's, or 0 */
    uint64_t left_out[EVT_KIND_COUNT];
};

static void see_records(const struct visit *visit)
{
    struct gathering *gathering = visit->part;
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (!tau_user_events_add(visit->location, visit->trace, record, &block->details.items[i]))
            gathering->left_out[record->kind]++;
    }
    uint64_t instants = 0;
    for (size_t i = 0; i < block->records.count; i++)
        instants += block->records.items[i].kind == EVT_INSTANT;
    gathering->left_out[EVT_INSTANT] += instants;
}

static void number_metrics(struct collector *collector, const struct call_tree *own)
{
    struct call_tree *shared = &collector->collection->tree;
    collector->metric_numbers.count = 0;
    for (size_t i = 0; i < own->metrics.count; i++) {
        uint32_t number = 0;
        while (number < shared->metrics.count && shared->metrics.items[number] != own->metrics.items[i])
            number++;
        *array_at(&shared->metrics, number) = own->metrics.items[i];
        *array_push(&collector->metric_numbers) = number;
    }
}

/* Ask for a node's parent first. */
static uint32_t shared_node(struct collector *collector, struct gathering *gathering, uint32_t id)
{
    const struct tree_node *node = &gathering->profiler.tree.nodes.items[id];
    uint32_t *nodes = array_extend(&gathering->shared_nodes, gathering->profiler.tree.nodes.count);
    if (!nodes[id])
        nodes[id] =
            call_tree_child(&collector->collection->tree, collector->trace,
                            node->parent < TREE_ROOTS ? node->parent : nodes[node->parent], node->region);
    return nodes[id];
}

static void add_to_row(struct collector *collector, const struct cost *cost,
                       const struct metric_cost *metrics, size_t metric_count, uint32_t timer, bool recursive)
{
    size_t width = collector->collection->tree.metrics.count;
    uint32_t number = *array_at(&collector->row_numbers, timer);
    if (number >= collector->rows.count || collector->rows.items[number].timer != timer)
        number = collector->row_numbers.items[timer] = (uint32_t)collector->rows.count;
    struct row *row = array_at(&collector->rows, number);
    row->timer = timer;
    cost_add(&row->cost, cost, recursive);
    array_extend(&collector->metrics, collector->rows.count * width);
    for (size_t i = 0; i < metric_count; i++)
        metric_cost_add(&collector->metrics.items[number * width + collector->metric_numbers.items[i]],
                        &metrics[i], recursive);
}

static void fold(struct collector *collector, struct gathering *gathering,
                 const struct location_profile *profile)
{
    struct tau_collection *collection = collector->collection;
    size_t width = profile->metric_count;
    number_metrics(collector, &gathering->profiler.tree);
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &gathering->profiler.tree.nodes.items[profile->nodes[i]];
        struct tau_node_timers timers =
            tau_timers_of(&collection->table, shared_node(collector, gathering, profile->nodes[i]));
        const struct metric_cost *metrics = width ? &profile->metrics[i * width] : NULL;
        if (!profile_has_values(profile, i))
            continue;
        collection->has_time |= (profile->costs[i].present & (COST_INCLUSIVE | COST_EXCLUSIVE)) != 0;
        if (node->form == profile->flat_form)
            add_to_row(collector, &profile->costs[i], metrics, width, timers.flat, node->recursive);
        if (timers.path != EVT_NONE)
            add_to_row(collector, &profile->costs[i], metrics, width, timers.path, timers.path_is_recursive);
    }
    for (const struct outside_cost *outside = profile->outside;
         profile->outside_count && outside < profile->outside + profile->outside_count; outside++)
        add_to_row(collector, &outside->cost, outside->metrics.items, min_size(outside->metrics.count, width),
                   tau_outside_timer(&collection->table), false);
}

/* The samples' time is the innermost function's own, and part of the inclusive time of all its callers. */
static void fold_sampled_path(struct collector *collector, const struct sampled_path *sampled)
{
    struct tau_collection *collection = collector->collection;
    const struct evt_path *paths = collector->trace->paths.items;
    for (uint32_t path = sampled->path; path != EVT_NONE; path = paths[path].parent)
        *array_push(&collector->frames) = paths[path].region;
    for (uint32_t node = EVT_ROW_PATH; collector->frames.count;) {
        uint32_t region = collector->frames.items[--collector->frames.count];
        node = call_tree_child(&collection->tree, collector->trace, node, region);
        struct tau_node_timers timers = tau_timers_of(&collection->table, node);
        struct cost cost = {.present = COST_INCLUSIVE | COST_EXCLUSIVE,
                            .inclusive = sampled->time,
                            .exclusive = collector->frames.count ? 0 : sampled->time};
        add_to_row(collector, &cost, NULL, 0, timers.flat, collection->tree.nodes.items[node].recursive);
        if (timers.path != EVT_NONE)
            add_to_row(collector, &cost, NULL, 0, timers.path, timers.path_is_recursive);
    }
    collection->has_time = true;
}

/* Where a thread has calls too, its samples would count the same time twice. */
static void fold_samples(struct collector *collector, const struct location_profile *profile)
{
    for (size_t i = 0; i < profile->sample_count; i++)
        if (profile->count)
            evt_note(collector->trace, EVT_DROPPED, "samples of threads whose calls give the time",
                     (uint64_t)profile->samples[i].count);
        else
            fold_sampled_path(collector, &profile->samples[i]);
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
        uncounted +=
            !has_calls &&
            collector->collection->table.timers.items[collector->rows.items[i].timer].row != EVT_NONE;
        item->merged_ranks = max_i64(item->merged_ranks, cost->merged_ranks);
    }
    evt_note(collector->trace, EVT_GUESSED, "one call for rows whose source counts no calls", uncounted);
    for (size_t i = 0; i < item->row_count * item->metric_count; i++)
        tau_item_metrics(item)[i] =
            (struct tau_metric_sums){amount_as_value(collector->metrics.items[i].exclusive),
                                     amount_as_value(collector->metrics.items[i].inclusive)};
}

/* Stores the rows that have been folded. */
static bool store_location(struct collector *collector, uint32_t id, const struct tau_user_events *events,
                           struct fault *fault)
{
    const struct evt_location *source = &collector->trace->locations.items[id];
    size_t rows = collector->rows.count, metrics = collector->collection->tree.metrics.count;
    size_t row_size = sizeof(struct tau_sums) + metrics * sizeof(struct tau_metric_sums);
    struct tau_thread_item *item =
        sorter_add(collector->collection->threads,
                   sizeof *item + rows * row_size + events->list.count * sizeof(struct tau_gathered_event));
    *item = (struct tau_thread_item){source->rank, source->thread, source->lane,      id,
                                     rows,         metrics,        events->list.count};
    fill_rows(collector, item);
    for (size_t i = 0; i < events->list.count; i++)
        tau_item_events(item)[i] = events->list.items[i];

    *array_at(&collector->is_collected, id) = true;
    collector->rows.count = collector->metrics.count = 0;
    return sorter_ok(collector->collection->threads, fault);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct collector *collector = visit->result;
    struct gathering *gathering = visit->part;
    see_records(visit);
    gathering->profiler.takes_any_order = true;
    const struct location_profile *profile = profiler_take(&gathering->profiler, visit->trace, visit->block);
    if (!profile)
        return true;
    pthread_mutex_lock(&collector->lock);
    fold(collector, gathering, profile);
    fold_samples(collector, profile);
    bool done = store_location(collector, profile->location, visit->location, fault);
    pthread_mutex_unlock(&collector->lock);
    return done;
}

static bool count_left_out(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        ((struct collector *)result)->left_out[kind] += ((struct gathering *)part)->left_out[kind];
    return true;
}

static bool add_idle_threads(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct collector *collector = result;
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct evt_location *location = &trace->locations.items[id];
        bool is_idle =
            !*array_at(&collector->is_collected, id) && location->kind == EVT_THREAD && !location->lane;
        if (is_idle && !store_location(collector, id, &(struct tau_user_events){0}, fault))
            return false;
    }
    return true;
}

static void free_events(void *location)
{
    tau_user_events_free(location);
}

static void free_gathering(void *part)
{
    struct gathering *gathering = part;
    profiler_free(&gathering->profiler);
    array_free(&gathering->shared_nodes);
}

/* What only marks a moment of a call or message that is counted anyway is no loss worth a word. */
static void note_left_out(const struct collector *collector)
{
    static const char *const names[EVT_KIND_COUNT] = {
        [EVT_INSTANT] = "instants",  [EVT_ATTRIBUTE] = "attributes",
        [EVT_LINK] = "links",        [EVT_ITERATION] = "loop iteration records",
        [EVT_LOCK] = "lock records", [EVT_GAP] = "recording gap records"};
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
    call_tree_plant(&collection->tree);
    struct collector collector = {
        .collection = collection, .trace = feed_trace(feed), .lock = PTHREAD_MUTEX_INITIALIZER};
    const struct pass pass = {.result = &collector,
                              .part_size = sizeof(struct gathering),
                              .location_size = sizeof(struct tau_user_events),
                              .take_block = take_block,
                              .combine = count_left_out,
                              .finish = add_idle_threads,
                              .free_location = free_events,
                              .free_part = free_gathering};
    bool ok = driver_run(feed, &pass, 1, fault);
    note_left_out(&collector);
    array_free(&collector.is_collected);
    array_free(&collector.metric_numbers);
    array_free(&collector.frames);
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

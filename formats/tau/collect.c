#include "formats/tau/collect.h"

#include "engine/driver.h"

/* For the rows that all threads together keep. */
enum { ROW_MEMORY = 32 << 20 };

struct collector {
    struct tau_collection *collection;
    struct evt_trace *trace;
    unsigned jobs;
    pthread_mutex_t lock; /* for the collection */
    uint64_t left_out[EVT_KIND_COUNT];
};

/* A node of a thread's own tree, as the collection knows it. */
struct known_node {
    uint32_t shared; /* the node of the collection's tree */
    struct tau_node_timers timers;
};

/* One thread's. */
struct gathering {
    struct profiler profiler;
    ARRAY(struct known_node) nodes;
    struct hoard *hoard;
    uint64_t left_out[EVT_KIND_COUNT], uncounted_rows;
    bool has_time;

    /* These describe the location that has just ended. */
    struct tau_kept_thread thread;
    uint32_t outside_timer;
    ARRAY(uint32_t) row_numbers; /* by timer; a number is stale unless that row has the timer */
    ARRAY(struct tau_sums) rows;
    ARRAY(struct metric_cost) metrics; /* row by row */
    ARRAY(uint32_t) metric_numbers;    /* the collection's, by the thread's own */
    ARRAY(uint32_t) frames;            /* the regions of one sampled path, innermost first */
    struct bytes kept;
};

static void see_records(const struct visit *visit)
{
    struct gathering *gathering = visit->part;
    const struct evt_block *block = visit->block;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (!tau_user_events_add(visit->location, visit->trace, record, &block->details.items[i]) &&
            record->kind != EVT_SAMPLE)
            gathering->left_out[record->kind]++;
    }
    if (block->encoded.at && !(block->kinds & EVT_KIND_BIT(EVT_INSTANT)))
        return;
    uint64_t instants = 0;
    for (size_t i = 0; i < block->records.count; i++)
        instants += block->records.items[i].kind == EVT_INSTANT;
    gathering->left_out[EVT_INSTANT] += instants;
}

/* Returns the number of the row. */
static uint32_t add_cost(struct gathering *gathering, const struct cost *cost, uint32_t timer,
                         bool is_recursive)
{
    uint32_t number = *array_at(&gathering->row_numbers, timer);
    if (number >= gathering->rows.count || gathering->rows.items[number].timer != timer) {
        number = gathering->row_numbers.items[timer] = (uint32_t)gathering->rows.count;
        array_push(&gathering->rows)->timer = timer;
    }
    struct tau_sums *row = &gathering->rows.items[number];
    row->is_counted |= (cost->present & COST_CALLS) != 0;
    row->calls += cost->calls;
    row->child_calls += cost->child_calls;
    row->exclusive += cost->exclusive;
    row->inclusive += is_recursive ? 0 : cost->inclusive;
    gathering->thread.merged_ranks = max_i64(gathering->thread.merged_ranks, cost->merged_ranks);
    return number;
}

static void add_metrics(struct gathering *gathering, uint32_t row, const struct metric_cost *metrics,
                        size_t count, bool is_recursive)
{
    size_t width = gathering->thread.metric_count;
    array_extend(&gathering->metrics, gathering->rows.count * width);
    for (size_t i = 0; i < count; i++)
        metric_cost_add(&gathering->metrics.items[row * width + gathering->metric_numbers.items[i]],
                        &metrics[i], is_recursive);
}

static void add_path(struct gathering *gathering, const struct location_profile *profile, size_t index,
                     uint32_t timer, bool is_recursive)
{
    uint32_t row = add_cost(gathering, &profile->costs[index], timer, is_recursive);
    if (profile->metric_count)
        add_metrics(gathering, row, &profile->metrics[index * profile->metric_count], profile->metric_count,
                    is_recursive);
}

static void fold_calls(struct gathering *gathering, const struct location_profile *profile)
{
    for (size_t i = 0; i < profile->count; i++) {
        if (!profile_has_values(profile, i))
            continue;
        const struct tree_node *node = profile_node(profile, i);
        struct tau_node_timers timers = gathering->nodes.items[profile->nodes[i]].timers;
        gathering->has_time |= (profile->costs[i].present & (COST_INCLUSIVE | COST_EXCLUSIVE)) != 0;
        if (node->form == profile->flat_form)
            add_path(gathering, profile, i, timers.flat, node->recursive);
        if (timers.path != EVT_NONE)
            add_path(gathering, profile, i, timers.path, timers.path_is_recursive);
    }
    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_cost *outside = &profile->outside[i];
        add_metrics(gathering, add_cost(gathering, &outside->cost, gathering->outside_timer, false),
                    outside->metrics.items, min_size(outside->metrics.count, profile->metric_count), false);
    }
}

/* The next three need the lock. */

static void number_metrics(struct call_tree *shared, struct gathering *gathering,
                           const struct location_profile *profile)
{
    for (size_t i = gathering->metric_numbers.count; i < profile->metric_count; i++) {
        uint32_t number = 0;
        while (number < shared->metrics.count && shared->metrics.items[number] != profile->counters[i])
            number++;
        *array_at(&shared->metrics, number) = profile->counters[i];
        *array_push(&gathering->metric_numbers) = number;
    }
    gathering->thread.metric_count = shared->metrics.count;
}

/* Finds the timers of the nodes that the thread's tree has gained. A parent comes before its children. */
static void learn_nodes(struct collector *collector, struct gathering *gathering, const struct call_tree *own)
{
    struct tau_collection *collection = collector->collection;
    size_t known = gathering->nodes.count;
    struct known_node *nodes = array_extend(&gathering->nodes, own->nodes.count);
    for (uint32_t id = (uint32_t)known; id < own->nodes.count; id++) {
        const struct tree_node *node = &own->nodes.items[id];
        nodes[id].shared = id < TREE_ROOTS ? id
                                           : call_tree_child(&collection->tree, collector->trace,
                                                             nodes[node->parent].shared, node->region);
        if (id >= TREE_ROOTS)
            nodes[id].timers = tau_timers_of(&collection->table, nodes[id].shared);
    }
}

/* The samples' time is the innermost function's own, and part of the inclusive time of all its callers. */
static void fold_sampled_path(struct collector *collector, struct gathering *gathering,
                              const struct sampled_path *sampled)
{
    struct tau_collection *collection = collector->collection;
    const struct evt_path *paths = collector->trace->paths.items;
    for (uint32_t path = sampled->path; path != EVT_NONE; path = paths[path].parent)
        *array_push(&gathering->frames) = paths[path].region;
    for (uint32_t node = EVT_ROW_PATH; gathering->frames.count;) {
        uint32_t region = gathering->frames.items[--gathering->frames.count];
        node = call_tree_child(&collection->tree, collector->trace, node, region);
        struct tau_node_timers timers = tau_timers_of(&collection->table, node);
        struct cost cost = {.inclusive = sampled->time,
                            .exclusive = gathering->frames.count ? 0 : sampled->time};
        add_cost(gathering, &cost, timers.flat, collection->tree.nodes.items[node].recursive);
        if (timers.path != EVT_NONE)
            add_cost(gathering, &cost, timers.path, timers.path_is_recursive);
    }
    gathering->has_time = true;
}

/* Where a thread has calls, its samples would count the same time again. */
static void consult_collection(struct collector *collector, struct gathering *gathering,
                               const struct location_profile *profile)
{
    pthread_mutex_lock(&collector->lock);
    number_metrics(&collector->collection->tree, gathering, profile);
    learn_nodes(collector, gathering, profile->tree);
    gathering->outside_timer =
        profile->outside_count ? tau_outside_timer(&collector->collection->table) : EVT_NONE;
    for (size_t i = 0; i < profile->sample_count; i++)
        if (profile->count)
            gathering->left_out[EVT_SAMPLE] += (uint64_t)profile->samples[i].count;
        else
            fold_sampled_path(collector, gathering, &profile->samples[i]);
    pthread_mutex_unlock(&collector->lock);
}

static bool keep_location(struct collector *collector, struct gathering *gathering, uint32_t location,
                          const struct tau_user_events *events, struct fault *fault)
{
    struct tau_kept_thread *thread = &gathering->thread;
    thread->row_count = gathering->rows.count;
    thread->event_count = events->list.count;
    for (size_t i = 0; i < thread->row_count; i++)
        gathering->uncounted_rows += !gathering->rows.items[i].is_counted &&
                                     gathering->rows.items[i].timer != gathering->outside_timer;

    array_extend(&gathering->metrics, thread->row_count * thread->metric_count);
    bytes_add(&gathering->kept, gathering->rows.items, thread->row_count * sizeof(struct tau_sums));
    bytes_add(&gathering->kept, gathering->metrics.items,
              gathering->metrics.count * sizeof(struct metric_cost));
    bytes_add(&gathering->kept, events->list.items, thread->event_count * sizeof(struct tau_gathered_event));
    if (!gathering->hoard) {
        gathering->hoard = memory_zeroed(1, sizeof *gathering->hoard);
        gathering->hoard->memory = memory_budget(ROW_MEMORY) / collector->jobs;
    }
    thread->hoard = gathering->hoard;
    bool done = hoard_add(gathering->hoard, &gathering->kept, &thread->extent, fault);
    gathering->rows.count = gathering->metrics.count = gathering->kept.count = 0;

    pthread_mutex_lock(&collector->lock);
    *array_at(&collector->collection->threads, location) = *thread;
    pthread_mutex_unlock(&collector->lock);
    return done;
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct gathering *gathering = visit->part;
    see_records(visit);
    gathering->profiler.takes_any_order = true;
    const struct location_profile *profile = profiler_take(&gathering->profiler, visit->trace, visit->block);
    if (!profile)
        return true;
    gathering->thread = (struct tau_kept_thread){0};
    consult_collection(visit->result, gathering, profile);
    fold_calls(gathering, profile);
    return keep_location(visit->result, gathering, profile->location, visit->location, fault);
}

static bool take_over(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct collector *collector = result;
    struct gathering *gathering = part;
    for (size_t kind = 0; kind < EVT_KIND_COUNT; kind++)
        collector->left_out[kind] += gathering->left_out[kind];
    evt_note(collector->trace, EVT_GUESSED, "one call for rows whose source counts no calls",
             gathering->uncounted_rows);
    collector->collection->has_time |= gathering->has_time;
    *array_push(&collector->collection->hoards) = gathering->hoard;
    gathering->hoard = NULL;
    return true;
}

static void free_events(void *location)
{
    tau_user_events_free(location);
}

static void free_hoard(struct hoard *hoard)
{
    if (hoard)
        hoard_free(hoard);
    free(hoard);
}

static void free_gathering(void *part)
{
    struct gathering *gathering = part;
    profiler_free(&gathering->profiler);
    free_hoard(gathering->hoard);
    array_free(&gathering->nodes);
    array_free(&gathering->row_numbers);
    array_free(&gathering->rows);
    array_free(&gathering->metrics);
    array_free(&gathering->metric_numbers);
    array_free(&gathering->frames);
    array_free(&gathering->kept);
}

/* The other kinds only mark a moment of a call or a message that is counted anyway, so nothing is lost with
 * them. */
static void note_left_out(const struct collector *collector)
{
    static const char *const names[EVT_KIND_COUNT] = {[EVT_INSTANT] = "instants",
                                                      [EVT_ATTRIBUTE] = "attributes",
                                                      [EVT_LINK] = "links",
                                                      [EVT_ITERATION] = "loop iteration records",
                                                      [EVT_LOCK] = "lock records",
                                                      [EVT_GAP] = "recording gap records",
                                                      [EVT_SAMPLE] =
                                                          "samples of threads whose calls give the time"};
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
        .table = {.trace = feed_trace(feed), .tree = &collection->tree, .depth = depth}};
    output_to_memory(&collection->table.text);
    call_tree_plant(&collection->tree);
    struct collector collector = {collection, feed_trace(feed), feed_jobs(feed), PTHREAD_MUTEX_INITIALIZER};
    const struct pass pass = {.needs = PASS_FEW_THREADS,
                              .result = &collector,
                              .part_size = sizeof(struct gathering),
                              .location_size = sizeof(struct tau_user_events),
                              .take_block = take_block,
                              .combine = take_over,
                              .free_location = free_events,
                              .free_part = free_gathering};
    bool done = driver_run(feed, &pass, 1, fault);
    array_extend(&collection->threads, collector.trace->locations.count);
    note_left_out(&collector);
    return done;
}

void tau_collection_free(struct tau_collection *collection)
{
    call_tree_free(&collection->tree);
    tau_timer_table_free(&collection->table);
    for (size_t i = 0; i < collection->hoards.count; i++)
        free_hoard(collection->hoards.items[i]);
    array_free(&collection->hoards);
    array_free(&collection->threads);
}

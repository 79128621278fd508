#include "formats/cube/export/collect.h"

#include <math.h>

#include "analysis/profile/profile.h"
#include "base/order.h"

static uint32_t child_named(struct cube_collection *collection, uint32_t parent, const char *name,
                            size_t size)
{
    uint32_t number = interner_add(&collection->names, name, size);
    return call_tree_add(&collection->tree, parent, number, number);
}

uint32_t cube_node(struct cube_collection *collection, uint32_t parent, const struct evt_region *region)
{
    uint32_t name = collection->tree.nodes.items[parent].row;
    call_site_frames(region, parent == CUBE_ROOT ? "" : collection->names.keys.items[name].bytes,
                     &collection->frames);
    while (collection->frames.count) {
        const char *frame = collection->frames.items[--collection->frames.count];
        parent = child_named(collection, parent, frame, call_site_function(frame));
    }
    return child_named(collection, parent, region->name, strlen(region->name));
}

uint32_t cube_outside_node(struct cube_collection *collection, uint32_t before, uint32_t after)
{
    char *site;
    struct evt_region region =
        outside_region(collection->trace, &(struct outside_cost){before, after}, &site);
    uint32_t node = cube_node(collection, CUBE_ROOT, &region);
    free(site);
    return node;
}

static uint32_t row_of(struct cube_collection *collection, uint32_t metric, uint32_t node)
{
    struct cube_metric_use *use = array_at(&collection->metrics, metric);
    uint32_t *row = array_at(&use->rows, node);
    if (!*row) {
        *array_push(&collection->rows) = (struct cube_row){metric, node};
        *row = (uint32_t)collection->rows.count;
    }
    return *row;
}

void cube_add(struct cube_collection *collection, uint32_t metric, uint32_t node, uint32_t location,
              double number)
{
    if (number == 0)
        return;
    uint32_t base = collection->trace->locations.items[location].base;
    *(struct cube_value *)paged_change(&collection->values, collection->value_count++) =
        (struct cube_value){row_of(collection, metric, node), base, number};
    *array_at(&collection->has_values, base) = true;
    if (metric >= METRIC_COUNTERS)
        collection->metrics.items[metric].needs_reals |=
            number < 0 || number > (double)EVT_TIME_LIMIT || number != trunc(number);
}

struct node_time {
    int64_t time;
    bool is_listed;
};

/* The threads take turns at this, each time that one of them has finished a location. */
struct folding {
    struct cube_collection *collection;
    pthread_mutex_t lock;
    uint32_t location;
    ARRAY(struct node_time) times; /* by node */
    struct order listed;           /* the nodes that have time, and those above them */
};

/* One thread's. Its arrays give the collection's nodes; 0 stands for one that is not yet known. */
struct gathering {
    struct profiler profiler;
    ARRAY(uint32_t) nodes;         /* by node of the profiler's tree */
    ARRAY(uint32_t) sampled_nodes; /* by path of the trace */
};

static void add_own_time(struct folding *folding, uint32_t node, int64_t time)
{
    const struct call_tree *tree = &folding->collection->tree;
    struct node_time *times = array_extend(&folding->times, tree->nodes.count);
    times[node].time += max_i64(time, 0);
    for (; node != EVT_NONE && !times[node].is_listed; node = tree->nodes.items[node].parent) {
        times[node].is_listed = true;
        order_add(&folding->listed, UINT32_MAX - node, node);
    }
}

/* Cube finds a path's own time by subtracting its children, so inclusive times are built up from own ones. */
static void add_inclusive_times(struct folding *folding)
{
    struct node_time *times = folding->times.items;
    order_sort(&folding->listed);
    for (size_t i = 0; i < folding->listed.count; i++) {
        uint32_t node = folding->listed.items[i].index;
        cube_add(folding->collection, METRIC_TIME, node, folding->location, (double)times[node].time);
        if (node != CUBE_ROOT)
            times[folding->collection->tree.nodes.items[node].parent].time += times[node].time;
        times[node] = (struct node_time){0};
    }
    folding->listed.count = 0;
}

static void add_cost(struct folding *folding, uint32_t node, const struct cost *cost)
{
    add_own_time(folding, node, cost->exclusive);
    cube_add(folding->collection, METRIC_VISITS, node, folding->location, (double)max_i64(cost->calls, 0));
    cube_add(folding->collection, METRIC_MIN_TIME, node, folding->location, (double)cost->min_visit);
    cube_add(folding->collection, METRIC_MAX_TIME, node, folding->location, (double)cost->max_visit);
    if ((cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE)) == COST_INCLUSIVE)
        evt_note(folding->collection->trace, EVT_DROPPED, "inclusive times of rows that have no call path",
                 1);
}

static void add_counters(struct folding *folding, const struct call_tree *tree, uint32_t node,
                         const struct metric_cost *metrics, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (metrics[i].exclusive)
            cube_add(folding->collection, METRIC_COUNTERS + tree->metrics.items[i], node, folding->location,
                     amount_as_real(metrics[i].exclusive));
}

/* Whole call paths are used if the location has any. Otherwise its flat profile becomes a tree of one level.
 */
static enum evt_row_form best_form(const struct call_tree *tree, const struct location_profile *profile)
{
    for (size_t i = 0; i < profile->count; i++)
        if (tree->nodes.items[profile->nodes[i]].form == EVT_ROW_PATH)
            return EVT_ROW_PATH;
    return profile->flat_form;
}

static void add_calls(struct folding *folding, struct gathering *gathering,
                      const struct location_profile *profile)
{
    const struct evt_trace *trace = folding->collection->trace;
    const struct call_tree *tree = &gathering->profiler.tree;
    uint32_t *nodes = array_extend(&gathering->nodes, tree->nodes.count);
    enum evt_row_form form = best_form(tree, profile);
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *own = &tree->nodes.items[profile->nodes[i]];
        uint32_t *node = &nodes[profile->nodes[i]];
        if (own->form != form)
            continue;
        if (!*node)
            *node = cube_node(folding->collection, form == EVT_ROW_PATH ? nodes[own->parent] : CUBE_ROOT,
                              &trace->regions.items[own->region]);
        if (profile_is_gpu_summary(trace, profile, own))
            continue; /* It repeats the time of the work on its stream. */
        add_cost(folding, *node, &profile->costs[i]);
        if (profile->metric_count)
            add_counters(folding, tree, *node, &profile->metrics[i * profile->metric_count],
                         profile->metric_count);
    }
    for (size_t i = 0; i < profile->outside_count; i++) {
        const struct outside_cost *outside = &profile->outside[i];
        uint32_t node = cube_outside_node(folding->collection, outside->before, outside->after);
        add_cost(folding, node, &outside->cost);
        add_counters(folding, tree, node, outside->metrics.items,
                     min_size(outside->metrics.count, profile->metric_count));
    }
}

static void add_samples(struct folding *folding, struct gathering *gathering,
                        const struct location_profile *profile)
{
    struct evt_trace *trace = folding->collection->trace;
    for (const struct sampled_path *sampled = profile->samples;
         sampled < profile->samples + profile->sample_count; sampled++) {
        if (profile->count) {
            evt_note(trace, EVT_DROPPED, "samples of threads whose calls give the time",
                     (uint64_t)sampled->count);
            continue;
        }
        while (gathering->sampled_nodes.count <= sampled->path) {
            struct evt_path path = trace->paths.items[gathering->sampled_nodes.count];
            const char *name = trace->regions.items[path.region].name;
            uint32_t parent =
                path.parent == EVT_NONE ? CUBE_ROOT : gathering->sampled_nodes.items[path.parent];
            *array_push(&gathering->sampled_nodes) =
                child_named(folding->collection, parent, name, strlen(name));
        }
        add_own_time(folding, gathering->sampled_nodes.items[sampled->path], sampled->time);
    }
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct folding *folding = visit->result;
    struct gathering *gathering = visit->part;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    gathering->profiler.tree.keeps_regions = true;
    /* Counters are summed as reals here, and such sums depend on the order of the paths. */
    gathering->profiler.takes_any_order = !visit->trace->counters.count;
    const struct location_profile *profile = profiler_take(&gathering->profiler, visit->trace, visit->block);
    if (!profile)
        return true;
    if (location->lane && location->kind != EVT_GPU_STREAM) {
        for (size_t i = 0; i < profile->count; i++)
            evt_note(folding->collection->trace, EVT_DROPPED, "asynchronous intervals",
                     (uint64_t)profile->costs[i].calls);
        return true;
    }
    pthread_mutex_lock(&folding->lock);
    folding->location = profile->location;
    add_calls(folding, gathering, profile);
    if (profile->sample_count)
        add_samples(folding, gathering, profile);
    add_inclusive_times(folding);
    bool done = paged_ok(&folding->collection->values, fault);
    pthread_mutex_unlock(&folding->lock);
    return done;
}

static void free_gathering(void *part)
{
    struct gathering *gathering = part;
    profiler_free(&gathering->profiler);
    array_free(&gathering->nodes);
    array_free(&gathering->sampled_nodes);
}

bool cube_collect(struct cube_collection *collection, struct feed *feed, struct wait_quality *quality,
                  struct fault *fault)
{
    *collection = (struct cube_collection){.trace = feed_trace(feed)};
    paged_start(&collection->values, sizeof(struct cube_value), PAGED_USUAL_MEMORY);
    call_tree_plant(&collection->tree);
    /* Readers of Cube expect these two metrics, and refuse one that has no row. */
    row_of(collection, METRIC_VISITS, CUBE_ROOT);
    row_of(collection, METRIC_TIME, CUBE_ROOT);

    struct folding folding = {.collection = collection, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct wait_graph graph = {0};
    struct pass passes[2] = {{.needs = PASS_FEW_THREADS,
                              .result = &folding,
                              .part_size = sizeof(struct gathering),
                              .take_block = take_block,
                              .free_part = free_gathering}};
    if (quality)
        passes[1] = graph_pass(&graph, CUBE_GRAPH_PARTS);
    bool done = driver_run(feed, passes, quality ? 2 : 1, fault) &&
                (!quality || cube_add_waits(collection, &graph, fault));
    if (quality)
        *quality = graph.quality;
    graph_free(&graph);
    array_free(&folding.times);
    array_free(&folding.listed);
    return done && paged_ok(&collection->values, fault);
}

void cube_collection_free(struct cube_collection *collection)
{
    for (size_t i = 0; i < collection->metrics.count; i++)
        array_free(&collection->metrics.items[i].rows);
    array_free(&collection->metrics);
    interner_free(&collection->names);
    call_tree_free(&collection->tree);
    array_free(&collection->frames);
    array_free(&collection->rows);
    array_free(&collection->has_values);
    paged_free(&collection->values);
}

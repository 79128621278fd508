/* Sums the call paths and samples of all locations into one tree. */
#include "analysis/profile/cct.h"

#include <math.h>

#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/known_names.h"

struct node_sum {
    struct cost cost;
    struct metric_cost measured;
};

/* Calls and samples are summed apart, as it is known only at the end which of them the tree shows. */
enum source { FROM_CALLS, FROM_SAMPLES, SOURCE_COUNT };

/* An ARRAY with a name. It has a sum for each node of the shared tree. */
struct node_sums {
    struct node_sum *items;
    size_t count, capacity;
};

/* What all threads share until the nodes are made. */
struct cct_making {
    pthread_mutex_t lock;
    /* The nodes of this tree hold labels. A node's `row` is the label of its name, and its `region` is the
     * label of its name and site together. */
    struct call_tree tree;
    struct spreader spreaders[SOURCE_COUNT];
    struct node_sums sums[SOURCE_COUNT];
    struct known_names metrics;
};

/* Where a path of one thread lies in the shared tree. */
struct target {
    uint32_t node;     /* 0 until it is known, and EVT_NONE for a path that is left out */
    uint32_t children; /* the node that takes its children */
    uint32_t frames;   /* how many nodes above it stand for the callers in its call stack */
};

/* One thread's part. */
struct gathering {
    ARRAY(bool) has_counter; /* by id */
    struct node_sums sums[SOURCE_COUNT];
    struct spread_sums spread;
    ARRAY(struct target) targets[REALM_COUNT]; /* by node of the profiler */
    ARRAY(struct target) outside;
    struct map outside_numbers;
    ARRAY(uint32_t) sampled_nodes; /* by path of the trace */
    ARRAY(uint32_t) parents;       /* by node of the shared tree, for those that this thread has reached */
    struct call_frames frames;
};

static bool measures(const struct cct *cct, const char *metric)
{
    return text_equals(cct->metric, metric);
}

/* Finding nodes */

static uint32_t shared_child(const struct visit *visit, uint32_t parent, uint32_t name, uint32_t label)
{
    struct cct_making *making = ((struct cct *)visit->result)->making;
    pthread_mutex_lock(&making->lock);
    uint32_t node = call_tree_add(&making->tree, parent, name, label);
    pthread_mutex_unlock(&making->lock);
    *array_at(&((struct gathering *)visit->part)->parents, node) = parent;
    return node;
}

static uint32_t child_for_region(const struct visit *visit, uint32_t parent, const struct evt_region *region)
{
    struct row_labels *labels = &((struct cct *)visit->result)->labels;
    uint32_t name = row_labels_add_region(labels, region, false);
    bool is_outside = *region->site && text_equals(region->name, OUTSIDE_CALLS);
    return shared_child(visit, parent, name, is_outside ? row_labels_add_region(labels, region, true) : name);
}

/* Where a region's site is a call stack, its functions become nodes between the region and the one around
 * it. */
static struct target target_below(const struct visit *visit, uint32_t parent, const char *parent_name,
                                  const struct evt_region *region)
{
    struct gathering *gathering = visit->part;
    call_site_frames(region, parent_name, &gathering->frames);
    struct target target = {.frames = (uint32_t)gathering->frames.count};
    while (gathering->frames.count) {
        const char *frame = gathering->frames.items[--gathering->frames.count];
        char *function = memory_printf("%.*s", (int)call_site_function(frame), frame);
        uint32_t label =
            row_labels_add(&((struct cct *)visit->result)->labels, &(struct row_label){.name = function});
        free(function);
        parent = shared_child(visit, parent, label, label);
    }
    target.node = target.children = child_for_region(visit, parent, region);
    return target;
}

/* Asynchronous intervals run beside a thread's calls. They are treated as summaries, which keeps them out of
 * the total. */
static struct target target_aside(const struct visit *visit, uint32_t parent, const char *name)
{
    uint32_t label = row_labels_add(&((struct cct *)visit->result)->labels,
                                    &(struct row_label){name, "(async)", EVT_CLASS_SUMMARY});
    uint32_t node = shared_child(visit, parent, label, label);
    return (struct target){.node = node, .children = node};
}

/* Finds where a path belongs. This must already have been done for its parent.
 *
 * Work on a GPU stream counts as if no summary lay around it. A summary that repeats an annotation of the
 * host is left out, because it would share the host's node and double its time. */
static struct target target_of_path(const struct visit *visit, const struct location_profile *profile,
                                    uint32_t index)
{
    const struct evt_trace *trace = visit->trace;
    struct gathering *gathering = visit->part;
    const struct call_tree *tree = profile->tree;
    enum realm realm = realm_of(&trace->locations.items[profile->location]);
    struct target *targets = array_extend(&gathering->targets[realm], tree->nodes.count);
    if (targets[index].node)
        return targets[index];
    call_tree_expect_regions(tree, trace, index);
    const struct tree_node *node = &tree->nodes.items[index];
    uint32_t parent = node->depth == 1 ? node->parent : targets[node->parent].children;
    if (realm == REALM_ASIDE)
        return targets[index] = target_aside(visit, parent, trace->regions.items[node->region].name);
    const char *parent_name =
        node->depth == 1 ? "" : trace->rows.items[tree->nodes.items[node->parent].row].name;
    targets[index] = target_below(visit, parent, parent_name, &trace->regions.items[node->region]);
    if (profile_is_gpu_summary(trace, profile, node)) {
        targets[index].children = parent;
        if (trace->rows.items[node->row].category != EVT_CLASS_SUMMARY)
            targets[index].node = EVT_NONE;
    }
    return targets[index];
}

static struct target target_of_outside(const struct visit *visit, const struct outside_cost *outside)
{
    struct gathering *gathering = visit->part;
    uint32_t number = map_number(&gathering->outside_numbers, map_pair(outside->before, outside->after));
    if (number == gathering->outside.count) {
        char *site;
        struct evt_region region = outside_region(visit->trace, outside, &site);
        *array_push(&gathering->outside) = target_below(visit, EVT_ROW_PATH, "", &region);
        free(site);
    }
    return gathering->outside.items[number];
}

static uint32_t node_of_sampled_path(const struct visit *visit, uint32_t path)
{
    struct gathering *gathering = visit->part;
    while (gathering->sampled_nodes.count <= path) {
        struct evt_path next = visit->trace->paths.items[gathering->sampled_nodes.count];
        uint32_t parent =
            next.parent == EVT_NONE ? EVT_ROW_PATH : gathering->sampled_nodes.items[next.parent];
        *array_push(&gathering->sampled_nodes) =
            child_for_region(visit, parent, &visit->trace->regions.items[next.region]);
    }
    return gathering->sampled_nodes.items[path];
}

/* Adding */

static ALWAYS_INLINE struct metric_cost measure(const struct visit *visit,
                                                const struct location_profile *profile,
                                                const struct cost *cost, const struct metric_cost *metrics)
{
    const struct cct *cct = visit->result;
    struct metric_cost measured = {0};
    if (cct->unit == CCT_NANOSECONDS)
        measured = (struct metric_cost){cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                        cost->exclusive};
    else if (cct->unit == CCT_COUNT)
        measured = (struct metric_cost){cost->present & COST_CALLS ? COST_EXCLUSIVE : 0, 0, cost->calls};
    for (size_t i = 0; cct->unit == CCT_AMOUNT && i < profile->metric_count; i++)
        if (measures(cct, visit->trace->counters.items[profile->counters[i]].name))
            metric_cost_add(&measured, &metrics[i], false);
    return measured;
}

static ALWAYS_INLINE void add_sum(struct node_sums *sums, size_t node, const struct cost *cost,
                                  const struct metric_cost *measured)
{
    struct node_sum *sum = array_at(sums, node);
    cost_add(&sum->cost, cost, false);
    metric_cost_add(&sum->measured, measured, false);
}

static void flush_spread(const struct visit *visit, enum source source)
{
    spread_flush(&((const struct cct *)visit->result)->making->spreaders[source],
                 &((struct gathering *)visit->part)->spread, visit->trace, visit->block->location);
}

/* Adds a part to its node, and its inclusive value to the frames above that. */
static ALWAYS_INLINE void add_part(const struct visit *visit, enum source source, struct target target,
                                   const struct cost *cost, struct metric_cost measured)
{
    struct gathering *gathering = visit->part;
    if (target.node == EVT_NONE || !(cost->present || measured.present))
        return;
    struct cost of_frames;
    for (uint32_t node = target.node; node >= TREE_ROOTS; node = gathering->parents.items[node]) {
        add_sum(&gathering->sums[source], node, cost, &measured);
        double *values = spread_values(&gathering->spread, node);
        values[CCT_INCLUSIVE] += cct_real(visit->result, measured.inclusive);
        values[CCT_EXCLUSIVE] += cct_real(visit->result, measured.exclusive);
        values[CCT_CALLS] += (double)cost->calls;
        if (target.frames-- == 0)
            break;
        of_frames =
            (struct cost){.present = cost->present & COST_EXCLUSIVE, .first_visit = cost->first_visit};
        cost = &of_frames;
        measured.exclusive = 0;
    }
    if (spread_is_full(&gathering->spread))
        flush_spread(visit, source);
}

static void take_profile(const struct visit *visit, const struct location_profile *profile)
{
    struct gathering *gathering = visit->part;
    const struct cct *cct = visit->result;
    for (size_t i = 0; i < profile->metric_count; i++)
        *array_at(&gathering->has_counter, profile->counters[i]) = true;
    spread_begin(&cct->making->spreaders[FROM_CALLS], &gathering->spread, visit->trace, profile->location);
    for (size_t i = 0; i < profile->count; i++)
        add_part(visit, FROM_CALLS, target_of_path(visit, profile, profile->nodes[i]), &profile->costs[i],
                 measure(visit, profile, &profile->costs[i], profile->metrics + i * profile->metric_count));
    for (size_t i = 0; i < profile->outside_count; i++)
        add_part(visit, FROM_CALLS, target_of_outside(visit, &profile->outside[i]), &profile->outside[i].cost,
                 measure(visit, profile, &profile->outside[i].cost, profile->outside[i].metrics.items));
    flush_spread(visit, FROM_CALLS);

    for (size_t i = 0; i < profile->sample_count; i++) {
        const struct sampled_path *sampled = &profile->samples[i];
        amount value = cct->unit == CCT_COUNT ? sampled->count : sampled->time;
        add_part(visit, FROM_SAMPLES,
                 (struct target){.node = node_of_sampled_path(visit, sampled->path), .frames = UINT32_MAX},
                 &(struct cost){0}, (struct metric_cost){COST_INCLUSIVE | COST_EXCLUSIVE, value, value});
    }
    flush_spread(visit, FROM_SAMPLES);
}

static void free_gathering(void *part)
{
    struct gathering *gathering = part;
    array_free(&gathering->has_counter);
    for (enum source source = FROM_CALLS; source < SOURCE_COUNT; source++)
        array_free(&gathering->sums[source]);
    spread_sums_free(&gathering->spread);
    for (enum realm realm = REALM_CPU; realm < REALM_COUNT; realm++)
        array_free(&gathering->targets[realm]);
    array_free(&gathering->outside);
    map_free(&gathering->outside_numbers);
    array_free(&gathering->sampled_nodes);
    array_free(&gathering->parents);
    array_free(&gathering->frames);
}

/* Adds the shorter array to the longer one, which is left in `sums`. */
static void join_sums(struct node_sums *sums, struct node_sums *other)
{
    if (other->count > sums->count) {
        struct node_sums shorter = *sums;
        *sums = *other;
        *other = shorter;
    }
    for (size_t node = TREE_ROOTS; node < other->count; node++)
        add_sum(sums, node, &other->items[node].cost, &other->items[node].measured);
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct cct_making *making = ((struct cct *)result)->making;
    struct gathering *gathering = part;
    for (enum source source = FROM_CALLS; source < SOURCE_COUNT; source++)
        join_sums(&making->sums[source], &gathering->sums[source]);
    for (size_t id = 0; id < gathering->has_counter.count; id++)
        if (gathering->has_counter.items[id])
            known_names_add(&making->metrics, trace->counters.items[id].name);
    return true;
}

/* Making the nodes */

static bool check_metric(const struct cct *cct, struct fault *fault)
{
    struct known_names *known = &cct->making->metrics;
    known_names_add(known, "time");
    known_names_add(known, "calls");
    if (cct->making->sums[FROM_SAMPLES].count)
        known_names_add(known, "samples");
    return known_names_check(known, "metric", cct->metric, fault);
}

/* Marks the nodes that have values, and their ancestors. Flat rows are chosen only if there are no call
 * paths. The caller frees the array. */
static bool *choose_nodes(const struct call_tree *tree, const struct node_sums *sums, enum evt_row_form *form)
{
    bool *chosen = memory_zeroed(max_size(tree->nodes.count, TREE_ROOTS), sizeof *chosen);
    for (size_t i = sums->count; i-- > TREE_ROOTS;) {
        chosen[i] |= sums->items[i].cost.present || sums->items[i].measured.present;
        chosen[tree->nodes.items[i].parent] |= chosen[i];
    }
    bool is_flat = chosen[EVT_ROW_FLAT] && !chosen[EVT_ROW_PATH] && !chosen[EVT_ROW_TAIL];
    *form = is_flat ? EVT_ROW_FLAT : chosen[EVT_ROW_TAIL] ? EVT_ROW_TAIL : EVT_ROW_PATH;
    for (size_t i = TREE_ROOTS; i < tree->nodes.count; i++)
        chosen[i] &= is_flat || tree->nodes.items[i].form != EVT_ROW_FLAT;
    return chosen;
}

static void set_range(struct cct *cct, struct cct_node *node, struct spread_range range)
{
    node->range = range;
    node->ranged = (node->measured.present & COST_INCLUSIVE ? 1U << CCT_INCLUSIVE : 0) |
                   (node->measured.present & COST_EXCLUSIVE ? 1U << CCT_EXCLUSIVE : 0) |
                   (node->cost.present & COST_CALLS ? 1U << CCT_CALLS : 0);
    if (!node->cost.merged_ranks)
        return;
    node->range = (struct spread_range){
        node->cost.merged_ranks, {(double)node->cost.rank_min}, {(double)node->cost.rank_max}};
    node->ranged =
        cct->unit == CCT_NANOSECONDS && node->cost.present & COST_RANK_RANGE ? 1U << CCT_INCLUSIVE : 0;
    cct->ranks = max_size(cct->ranks, node->range.ranks);
}

static void take_nodes(struct cct *cct, const struct evt_trace *trace, enum source source)
{
    const struct call_tree *tree = &cct->making->tree;
    const struct node_sums *sums = &cct->making->sums[source];
    cct->ranks = cct->making->spreaders[source].all_ranks;
    bool *chosen = choose_nodes(tree, sums, &cct->form);
    uint32_t *indices = memory_zeroed(sums->count, sizeof *indices);
    for (uint32_t i = TREE_ROOTS; i < sums->count; i++) {
        if (!chosen[i])
            continue;
        const struct tree_node *from = &tree->nodes.items[i];
        struct row_label name = row_label_at(&cct->labels, trace, from->row);
        indices[i] = (uint32_t)cct->nodes.count;
        struct cct_node *node = array_push(&cct->nodes);
        *node = (struct cct_node){.name = name.name,
                                  .site = row_label_at(&cct->labels, trace, from->region).site,
                                  .category = name.category,
                                  .parent = from->depth > 1 ? indices[from->parent] : EVT_NONE,
                                  .depth = from->depth - 1,
                                  .recursive = from->recursive,
                                  .cost = sums->items[i].cost,
                                  .measured = sums->items[i].measured};
        set_range(cct, node, spread_of(&cct->making->spreaders[source], i));
    }
    free(chosen);
    free(indices);
}

static void weigh(struct cct *cct)
{
    for (size_t i = cct->nodes.count; i--;) {
        struct cct_node *node = &cct->nodes.items[i];
        bool has_exclusive = node->measured.present & COST_EXCLUSIVE;
        amount own = has_exclusive ? node->measured.exclusive : node->measured.inclusive - node->weight;
        node->own = own > 0 ? own : 0;
        node->weight += node->own;
        if (node->category != EVT_CLASS_SUMMARY)
            *(node->parent == EVT_NONE ? &cct->total : &cct->nodes.items[node->parent].weight) +=
                node->weight;
    }
}

static void free_making(struct cct *cct)
{
    if (!cct->making)
        return;
    for (enum source source = FROM_CALLS; source < SOURCE_COUNT; source++) {
        spreader_free(&cct->making->spreaders[source]);
        array_free(&cct->making->sums[source]);
    }
    call_tree_free(&cct->making->tree);
    interner_free(&cct->making->metrics.names);
    free(cct->making);
    cct->making = NULL;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct cct *cct = result;
    const struct node_sums *sums = cct->making->sums;
    cct->is_sampled = sums[FROM_SAMPLES].count &&
                      (measures(cct, "samples") || (measures(cct, "time") && !sums[FROM_CALLS].count));
    enum source source = cct->is_sampled ? FROM_SAMPLES : FROM_CALLS;
    if (!check_metric(cct, fault) || !spreader_finish(&cct->making->spreaders[source], trace, fault))
        return false;
    map_free(&cct->making->tree.children); /* makes room for the nodes */
    take_nodes(cct, trace, source);
    free_making(cct);
    weigh(cct);
    return true;
}

void cct_join(const char *metric, struct cct *cct, struct profiling *profiling)
{
    cct->metric = metric ? metric : "time";
    bool counts = measures(cct, "calls") || measures(cct, "samples");
    cct->unit = measures(cct, "time") ? CCT_NANOSECONDS : counts ? CCT_COUNT : CCT_AMOUNT;
    cct->making = memory_zeroed(1, sizeof *cct->making);
    cct->making->tree.keeps_regions = true;
    struct pass pass = {.needs = PASS_NO_MESSAGES,
                        .result = cct,
                        .part_size = sizeof(struct gathering),
                        .combine = combine,
                        .finish = finish,
                        .free_part = free_gathering};
    profiling->keeps_regions = true;
    profiling->needs_fixed_order |= cct->unit == CCT_AMOUNT;
    profiling_add_user(profiling, (struct profile_user){pass, take_profile});
}

struct pass cct_pass(const char *metric, struct cct *cct)
{
    cct_join(metric, cct, &cct->profiling);
    return profiling_pass(&cct->profiling);
}

bool cct_read(struct feed *feed, const char *metric, struct cct *cct, struct fault *fault)
{
    struct pass pass = cct_pass(metric, cct);
    cct->profiling.run_time = &cct->run_time;
    return driver_run(feed, &pass, 1, fault);
}

const char *cct_path(const struct cct *cct, uint32_t node, struct path_text *path)
{
    while (node != EVT_NONE && path_text_add_caller(path, cct->nodes.items[node].name))
        node = cct->nodes.items[node].parent;
    return path_text_take(path);
}

struct evt_value cct_value(const struct cct *cct, amount value)
{
    return cct->unit == CCT_AMOUNT ? amount_as_value(value) : evt_integer((int64_t)value);
}

double cct_real(const struct cct *cct, amount value)
{
    return cct->unit == CCT_AMOUNT ? amount_as_real(value) : (double)(int64_t)value;
}

double cct_share(const struct cct *cct, const struct cct_node *node, amount value)
{
    return cct->total > 0 && node->category != EVT_CLASS_SUMMARY ? (double)value / (double)cct->total : NAN;
}

void cct_free(struct cct *cct)
{
    profiling_free(&cct->profiling);
    free_making(cct);
    array_free(&cct->nodes);
    row_labels_free(&cct->labels);
}

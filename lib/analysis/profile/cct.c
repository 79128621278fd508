/* Sums the call paths and samples of all locations into one tree. */
#include "analysis/profile/cct.h"

#include <math.h>

#include "base/text/text.h"
#include "engine/offer.h"

struct node_sum {
    struct cost cost;
    struct metric_cost measured;
};

/* Beside the nodes of the call tree. */
struct sums {
    ARRAY(struct node_sum) nodes;
    struct rank_ranges ranges;
};

struct gathering {
    const struct evt_trace *trace;
    struct cct *cct;
    struct call_tree tree;
    struct sums calls, samples;
    ARRAY(uint32_t) path_nodes; /* by path of the trace */
    ARRAY(uint32_t) stand_ins;  /* by node of a GPU stream: the one that takes its children */
};

static bool measures(const struct cct *cct, const char *metric)
{
    return text_equals(cct->metric, metric);
}

static struct metric_cost measure_path(const struct gathering *gathering,
                                       const struct location_profile *profile, size_t path)
{
    const struct cost *cost = &profile->costs[path];
    if (gathering->cct->unit == CCT_NANOSECONDS)
        return (struct metric_cost){cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                    cost->exclusive};
    if (gathering->cct->unit == CCT_COUNT)
        return (struct metric_cost){cost->present & COST_CALLS ? COST_EXCLUSIVE : 0, 0, cost->calls};
    struct metric_cost sum = {0};
    for (size_t i = 0; i < profile->metric_count; i++)
        if (measures(gathering->cct, gathering->trace->counters.items[gathering->tree.metrics.items[i]].name))
            metric_cost_add(&sum, &profile->metrics[path * profile->metric_count + i], false);
    return sum;
}

static void add_part(const struct cct *cct, struct sums *sums, uint32_t node, const struct node_sum *part)
{
    struct node_sum *sum = array_at(&sums->nodes, node);
    cost_add(&sum->cost, &part->cost, false);
    metric_cost_add(&sum->measured, &part->measured, false);
    double *values = rank_ranges_sums(&sums->ranges, node);
    values[CCT_INCLUSIVE] += cct_real(cct, part->measured.inclusive);
    values[CCT_EXCLUSIVE] += cct_real(cct, part->measured.exclusive);
    values[CCT_CALLS] += (double)part->cost.calls;
}

/* Work on a GPU stream counts as if no summary lay around it. A summary that repeats a host's annotation gets
 * EVT_NONE, as its node would be the host's, whose time it would double. */
static uint32_t node_on_gpu(struct gathering *gathering, const struct location_profile *profile,
                            uint32_t index)
{
    const struct evt_trace *trace = gathering->trace;
    struct tree_node node = gathering->tree.nodes.items[index];
    array_extend(&gathering->stand_ins, (size_t)index + 1);
    uint32_t parent = node.depth == 1 ? node.parent : gathering->stand_ins.items[node.parent];
    uint32_t own = call_tree_child(&gathering->tree, trace, parent, node.region);
    bool is_summary = profile_is_gpu_summary(trace, profile, &node);
    gathering->stand_ins.items[index] = is_summary ? parent : own;
    return is_summary && trace->rows.items[node.row].category != EVT_CLASS_SUMMARY ? EVT_NONE : own;
}

static bool add_location(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct gathering *gathering = context;
    bool is_gpu = gathering->trace->locations.items[profile->location].kind == EVT_GPU_STREAM;
    for (size_t i = 0; i < profile->count; i++) {
        uint32_t node = is_gpu ? node_on_gpu(gathering, profile, profile->nodes[i]) : profile->nodes[i];
        struct node_sum part = {profile->costs[i], measure_path(gathering, profile, i)};
        if (node != EVT_NONE && (part.cost.present || part.measured.present))
            add_part(gathering->cct, &gathering->calls, node, &part);
    }
    rank_ranges_flush(&gathering->calls.ranges, &gathering->trace->locations.items[profile->location]);
    return true;
}

static uint32_t node_of_path(struct gathering *gathering, uint32_t path)
{
    while (gathering->path_nodes.count <= path) {
        struct evt_path next = gathering->trace->paths.items[gathering->path_nodes.count];
        uint32_t parent = next.parent == EVT_NONE ? EVT_ROW_PATH : gathering->path_nodes.items[next.parent];
        *array_push(&gathering->path_nodes) =
            call_tree_child(&gathering->tree, gathering->trace, parent, next.region);
    }
    return gathering->path_nodes.items[path];
}

static void add_sample(struct gathering *gathering, uint32_t path, int64_t period)
{
    amount value = gathering->cct->unit == CCT_COUNT ? 1 : max_i64(period, 0);
    struct node_sum part = {.measured = {COST_INCLUSIVE | COST_EXCLUSIVE, value, value}};
    for (uint32_t node = node_of_path(gathering, path); node >= TREE_ROOTS;
         node = gathering->tree.nodes.items[node].parent) {
        add_part(gathering->cct, &gathering->samples, node, &part);
        part.measured.exclusive = 0;
    }
}

static void add_samples(void *context, const struct evt_block *block)
{
    struct gathering *gathering = context;
    if (!gathering->trace->paths.count)
        return;
    for (size_t i = 0; i < block->details.count; i++)
        if (evt_owner(block, i)->kind == EVT_SAMPLE)
            add_sample(gathering, evt_owner(block, i)->subject, block->details.items[i].sample.period);
    rank_ranges_flush(&gathering->samples.ranges, &gathering->trace->locations.items[block->location]);
}

static bool check_metric(const struct gathering *gathering, struct fault *fault)
{
    struct offer offer = {0};
    offer_add(&offer, "time");
    offer_add(&offer, "calls");
    if (gathering->samples.nodes.count)
        offer_add(&offer, "samples");
    for (size_t i = 0; i < gathering->tree.metrics.count; i++)
        offer_add(&offer, gathering->trace->counters.items[gathering->tree.metrics.items[i]].name);
    return offer_take(&offer, "metric", gathering->cct->metric, fault);
}

/* The nodes with values and their ancestors; flat rows only where there is nothing better. */
static bool *choose_nodes(const struct call_tree *tree, const struct sums *sums, enum evt_row_form *form)
{
    bool *chosen = memory_zeroed(max_size(tree->nodes.count, TREE_ROOTS), sizeof *chosen);
    for (size_t i = sums->nodes.count; i-- > TREE_ROOTS;) {
        chosen[i] |= sums->nodes.items[i].cost.present || sums->nodes.items[i].measured.present;
        chosen[tree->nodes.items[i].parent] |= chosen[i];
    }
    bool is_flat = chosen[EVT_ROW_FLAT] && !chosen[EVT_ROW_PATH] && !chosen[EVT_ROW_TAIL];
    *form = is_flat ? EVT_ROW_FLAT : chosen[EVT_ROW_TAIL] ? EVT_ROW_TAIL : EVT_ROW_PATH;
    for (size_t i = TREE_ROOTS; i < tree->nodes.count; i++)
        chosen[i] &= is_flat || tree->nodes.items[i].form != EVT_ROW_FLAT;
    return chosen;
}

static void set_range(struct cct *cct, struct cct_node *node, struct rank_range range)
{
    node->range = range;
    node->ranged = (node->measured.present & COST_INCLUSIVE ? 1U << CCT_INCLUSIVE : 0) |
                   (node->measured.present & COST_EXCLUSIVE ? 1U << CCT_EXCLUSIVE : 0) |
                   (node->cost.present & COST_CALLS ? 1U << CCT_CALLS : 0);
    if (node->cost.merged_ranks <= 0)
        return;
    node->range = (struct rank_range){(uint32_t)min_i64(node->cost.merged_ranks, EVT_MAX_RANKS),
                                      {(double)node->cost.rank_min},
                                      {(double)node->cost.rank_max}};
    node->ranged =
        cct->unit == CCT_NANOSECONDS && node->cost.present & COST_RANK_RANGE ? 1U << CCT_INCLUSIVE : 0;
    cct->ranks = max_size(cct->ranks, node->range.ranks);
}

static void take_nodes(const struct gathering *gathering, const struct sums *sums)
{
    struct cct *cct = gathering->cct;
    cct->ranks = sums->ranges.all_ranks;
    bool *chosen = choose_nodes(&gathering->tree, sums, &cct->form);
    uint32_t *indices = memory_zeroed(sums->nodes.count, sizeof *indices);
    for (uint32_t i = TREE_ROOTS; i < sums->nodes.count; i++) {
        if (!chosen[i])
            continue;
        const struct tree_node *source = &gathering->tree.nodes.items[i];
        const struct evt_row_name *row = &gathering->trace->rows.items[source->row];
        indices[i] = (uint32_t)cct->nodes.count;
        struct cct_node *node = array_push(&cct->nodes);
        *node = (struct cct_node){.name = row->name,
                                  .category = row->category,
                                  .parent = source->depth > 1 ? indices[source->parent] : EVT_NONE,
                                  .depth = source->depth - 1,
                                  .recursive = source->recursive,
                                  .cost = sums->nodes.items[i].cost,
                                  .measured = sums->nodes.items[i].measured};
        set_range(cct, node, rank_range_of(&sums->ranges, i));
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

static void sums_free(struct sums *sums)
{
    array_free(&sums->nodes);
    rank_ranges_free(&sums->ranges);
}

bool cct_read(struct feed *feed, const char *metric, struct cct *cct, struct fault *fault)
{
    cct->metric = metric ? metric : "time";
    bool counts = measures(cct, "calls") || measures(cct, "samples");
    cct->unit = measures(cct, "time") ? CCT_NANOSECONDS : counts ? CCT_COUNT : CCT_AMOUNT;
    struct gathering gathering = {.trace = feed_trace(feed), .cct = cct};
    struct profile_visitor visitor = {add_location, add_samples, &gathering, .takes_any_order = true};
    bool done = profile_walk(feed, &gathering.tree, &visitor, fault) && check_metric(&gathering, fault);
    cct->is_sampled = gathering.samples.nodes.count &&
                      (measures(cct, "samples") || (measures(cct, "time") && !gathering.calls.nodes.count));
    struct sums *sums = cct->is_sampled ? &gathering.samples : &gathering.calls;
    done = done && rank_ranges_finish(&sums->ranges, gathering.trace, fault);
    if (done)
        take_nodes(&gathering, sums);
    weigh(cct);
    sums_free(&gathering.calls);
    sums_free(&gathering.samples);
    array_free(&gathering.path_nodes);
    array_free(&gathering.stand_ins);
    call_tree_free(&gathering.tree);
    return done;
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
    array_free(&cct->nodes);
}

#include "formats/cube/export/axes.h"

static int compare_counters(const void *context, uint32_t left, uint32_t right)
{
    const struct evt_trace *trace = context;
    const struct evt_counter *a = &trace->counters.items[left - METRIC_COUNTERS];
    const struct evt_counter *b = &trace->counters.items[right - METRIC_COUNTERS];
    int order = strcmp(a->name, b->name);
    order = order ? order : strcmp(a->scope, b->scope);
    return order ? order : strcmp(a->unit, b->unit);
}

static void arrange_metrics(const struct cube_collection *collection, struct cube_axes *axes)
{
    for (uint32_t metric = 0; metric < collection->metrics.count; metric++)
        if (collection->metrics.items[metric].rows.count)
            order_add(&axes->metrics, min_size(metric, METRIC_COUNTERS), metric);
    order_sort(&axes->metrics);
    order_break_ties(&axes->metrics, compare_counters, collection->trace);
}

/* The nodes that are written, without the root, by parent and then by name. */
static struct order sorted_children(const struct cube_collection *collection)
{
    const struct tree_node *nodes = collection->tree.nodes.items;
    bool *is_written = memory_zeroed(collection->tree.nodes.count, sizeof *is_written);
    uint32_t *names = interner_positions(&collection->names);
    struct order children = {0};
    for (size_t i = 0; i < collection->rows.count; i++) {
        for (uint32_t node = collection->rows.items[i].node; node != CUBE_ROOT && !is_written[node];
             node = nodes[node].parent) {
            is_written[node] = true;
            order_add(&children, map_pair(nodes[node].parent, names[nodes[node].row]), node);
        }
    }
    order_sort(&children);
    free(names);
    free(is_written);
    return children;
}

static void arrange_nodes(const struct cube_collection *collection, struct cube_axes *axes)
{
    const struct tree_node *nodes = collection->tree.nodes.items;
    struct order children = sorted_children(collection);
    size_t *next_child = memory_zeroed(collection->tree.nodes.count, sizeof *next_child);
    for (size_t i = children.count; i--;)
        next_child[nodes[children.items[i].index].parent] = i;
    *array_push(&axes->nodes) = CUBE_ROOT;
    *array_push(&axes->parents) = EVT_NONE;
    for (uint32_t at = 0; at != EVT_NONE;) {
        uint32_t node = axes->nodes.items[at];
        size_t next = next_child[node]++;
        if (next < children.count && nodes[children.items[next].index].parent == node) {
            *array_push(&axes->nodes) = children.items[next].index;
            *array_push(&axes->parents) = at;
            at = (uint32_t)axes->nodes.count - 1;
        } else {
            at = axes->parents.items[at];
        }
    }
    free(next_child);
    array_free(&children);
}

/* A rank stays together, on the host of its first location. Hosts come in the order of their first ranks. */
static void arrange_locations(const struct cube_collection *collection, struct cube_axes *axes)
{
    const struct evt_trace *trace = collection->trace;
    uint32_t *sorted = evt_sorted_locations(trace);
    struct map hosts = {0};
    uint32_t rank = EVT_NONE, host = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct evt_location *location = &trace->locations.items[sorted[i]];
        bool has_values = sorted[i] < collection->has_values.count && collection->has_values.items[sorted[i]];
        if (location->lane || (location->kind == EVT_METRIC_SOURCE && !has_values))
            continue;
        if (location->rank != rank)
            host = map_number(&hosts, location->first_of_host);
        rank = location->rank;
        order_add(&axes->locations, host, sorted[i]);
    }
    order_sort(&axes->locations);
    map_free(&hosts);
    free(sorted);
}

void cube_arrange(const struct cube_collection *collection, struct cube_axes *axes)
{
    arrange_metrics(collection, axes);
    arrange_nodes(collection, axes);
    arrange_locations(collection, axes);
}

void cube_axes_free(struct cube_axes *axes)
{
    array_free(&axes->metrics);
    array_free(&axes->nodes);
    array_free(&axes->parents);
    array_free(&axes->locations);
}

bool cube_metric_is_real(const struct cube_collection *collection, uint32_t metric)
{
    return metric < METRIC_COUNTERS ? metric != METRIC_VISITS : collection->metrics.items[metric].needs_reals;
}

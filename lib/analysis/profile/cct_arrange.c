/* Turns the tree upside down, prunes it and orders it. Nothing recurses, as a tree can be very deep. */
#include "analysis/profile/cct.h"

#include "base/order.h"

static bool is_kept(const struct cct *cct, const struct cct_shape *shape, const struct cct_node *node)
{
    return (!shape->depth || node->depth < shape->depth) &&
           (double)node->weight * 100 >= shape->min_percent * (double)cct->total;
}

/* One node's cost on its way up through its callers. */
struct climber {
    uint32_t source, caller; /* in the tree */
    uint32_t reached;        /* in the inverted tree */
};

struct inversion {
    const struct cct *tree;
    struct cct inverted;
    struct interner children;
};

/* Moves a climber up by one caller. The weight of an inverted node is the sum of all that climb through
 * it. */
static void climb(struct inversion *inversion, struct climber *climber, uint32_t depth)
{
    const struct cct_node *source = &inversion->tree->nodes.items[climber->source];
    const struct cct_node *caller = &inversion->tree->nodes.items[climber->caller];
    uint64_t key[] = {climber->reached, (uintptr_t)caller->name, (uintptr_t)caller->site};
    uint32_t index = interner_add(&inversion->children, key, sizeof key);
    if (index == inversion->inverted.nodes.count)
        *array_push(&inversion->inverted.nodes) = (struct cct_node){.name = caller->name,
                                                                    .site = caller->site,
                                                                    .category = caller->category,
                                                                    .parent = climber->reached,
                                                                    .depth = depth};
    struct cct_node *node = &inversion->inverted.nodes.items[index];
    cost_add(&node->cost, &source->cost, source->recursive);
    metric_cost_add(&node->measured, &source->measured, source->recursive);
    node->weight += source->own;
    climber->reached = index;
    climber->caller = caller->parent;
}

/* This works on one level at a time, so that branches which will be pruned stop growing early. */
static void invert(struct cct *cct, const struct cct_shape *shape)
{
    struct inversion inversion = {.tree = cct};
    struct climber *climbers = memory_zeroed(cct->nodes.count, sizeof *climbers);
    size_t count = 0;
    for (uint32_t i = 0; i < cct->nodes.count; i++)
        if (cct->nodes.items[i].cost.present || cct->nodes.items[i].measured.present)
            climbers[count++] = (struct climber){.source = i, .caller = i, .reached = EVT_NONE};
    for (uint32_t depth = 0; count && depth < CCT_MAX_CALLERS; depth++) {
        for (size_t i = 0; i < count; i++)
            climb(&inversion, &climbers[i], depth);
        size_t going_on = 0;
        for (size_t i = 0; i < count; i++)
            if (climbers[i].caller != EVT_NONE &&
                is_kept(cct, shape, &inversion.inverted.nodes.items[climbers[i].reached]))
                climbers[going_on++] = climbers[i];
        count = going_on;
    }
    free(climbers);
    interner_free(&inversion.children);
    array_free(&cct->nodes);
    cct->nodes = inversion.inverted.nodes;
    cct->is_inverted = true;
}

static int by_name(const void *context, uint32_t first, uint32_t second)
{
    const struct cct_node *nodes = context, *a = &nodes[first], *b = &nodes[second];
    int order = compare_names_and_sites(a->name, a->site, b->name, b->site);
    return order ? order : COMPARE(b->weight, a->weight);
}

static int by_weight(const void *context, uint32_t a, uint32_t b)
{
    const struct cct_node *nodes = context;
    return nodes[a].weight != nodes[b].weight ? COMPARE(nodes[b].weight, nodes[a].weight)
                                              : by_name(nodes, a, b);
}

static uint64_t key_of(const struct cct_node *node, enum cct_order how)
{
    if (how == CCT_BY_WEIGHT)
        return order_falling_real((double)node->weight);
    return how == CCT_BY_FIRST_VISIT ? ~order_falling(node->cost.first_visit) : 0;
}

/* Sorts the nodes that remain by their parent. Siblings come in the order that was asked for, with summaries
 * last. */
static struct order sort_siblings(const struct cct *cct, enum cct_order how, const uint32_t *sizes)
{
    const struct cct_node *nodes = cct->nodes.items;
    struct order order = {0};
    for (uint32_t i = 0; i < cct->nodes.count; i++)
        if (sizes[i])
            order_add(&order, key_of(&nodes[i], how), i);
    order_sort(&order);
    order_break_ties(&order, how == CCT_BY_WEIGHT ? by_weight : by_name, nodes);
    for (size_t i = 0; i < order.count; i++) {
        const struct cct_node *node = &nodes[order.items[i].index];
        order.items[i].key = map_pair(node->parent + 1, node->category == EVT_CLASS_SUMMARY);
    }
    order_sort(&order);
    return order;
}

/* Returns the number of nodes that remain in each node's subtree, which is 0 if the node itself is pruned. It
 * also gives the weight of pruned children to their parent's `own`. */
static uint32_t *prune(struct cct *cct, const struct cct_shape *shape)
{
    struct cct_node *nodes = cct->nodes.items;
    uint32_t *sizes = memory_zeroed(cct->nodes.count, sizeof *sizes);
    for (size_t i = 0; i < cct->nodes.count; i++) {
        bool has_parent = nodes[i].parent != EVT_NONE;
        if (has_parent && !sizes[nodes[i].parent])
            continue;
        sizes[i] = is_kept(cct, shape, &nodes[i]);
        cct->pruned += !sizes[i];
        nodes[i].own = nodes[i].weight;
        if (has_parent && sizes[i] && nodes[i].category != EVT_CLASS_SUMMARY)
            nodes[nodes[i].parent].own -= nodes[i].weight;
    }
    for (size_t i = cct->nodes.count; i--;)
        if (nodes[i].parent != EVT_NONE)
            sizes[nodes[i].parent] += sizes[i];
    return sizes;
}

/* Siblings are next to each other in `sorted`, and they come after their parent, so its place is known by
 * then. */
static void place_nodes(struct cct *cct, const struct order *sorted, const uint32_t *sizes)
{
    struct cct_node *nodes = cct->nodes.items;
    uint32_t *places = memory_zeroed(cct->nodes.count, sizeof *places);
    struct order placed = {0};
    array_extend(&placed, sorted->count);
    uint32_t next = 0, parent = EVT_NONE;
    for (size_t i = 0; i < sorted->count; i++) {
        uint32_t index = sorted->items[i].index;
        if (nodes[index].parent != parent) {
            parent = nodes[index].parent;
            next = places[parent] + 1;
        }
        nodes[index].parent = parent == EVT_NONE ? EVT_NONE : places[parent];
        places[index] = next;
        placed.items[next].index = index;
        next += sizes[index];
    }
    for (uint32_t index = 0; index < cct->nodes.count; index++)
        if (!sizes[index])
            order_add(&placed, 0, index);
    order_apply(&placed, nodes, sizeof *nodes);
    cct->nodes.count = sorted->count;
    array_free(&placed);
    free(places);
}

void cct_arrange(struct cct *cct, const struct cct_shape *shape)
{
    if (shape->bottom_up)
        invert(cct, shape);
    uint32_t *sizes = prune(cct, shape);
    struct order sorted = sort_siblings(cct, shape->order, sizes);
    place_nodes(cct, &sorted, sizes);
    array_free(&sorted);
    free(sizes);
}

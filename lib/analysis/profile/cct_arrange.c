/* Turns the tree upside down, prunes it and orders it. Nothing recurses, as a tree can be very deep. */
#include "analysis/profile/cct.h"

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

/* A node's weight is all that climbs through it. */
static void climb(struct inversion *inversion, struct climber *climber, uint32_t depth)
{
    const struct cct_node *source = &inversion->tree->nodes.items[climber->source];
    const struct cct_node *caller = &inversion->tree->nodes.items[climber->caller];
    uint64_t key[] = {climber->reached, (uintptr_t)caller->name};
    uint32_t index = interner_add(&inversion->children, key, sizeof key);
    if (index == inversion->inverted.nodes.count)
        *array_push(&inversion->inverted.nodes) = (struct cct_node){
            .name = caller->name, .category = caller->category, .parent = climber->reached, .depth = depth};
    struct cct_node *node = &inversion->inverted.nodes.items[index];
    cost_add(&node->cost, &source->cost, source->recursive);
    metric_cost_add(&node->measured, &source->measured, source->recursive);
    node->weight += source->own;
    climber->reached = index;
    climber->caller = caller->parent;
}

/* A level at a time, so that branches which will be pruned stop growing. */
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
    cct_free(cct);
    cct->nodes = inversion.inverted.nodes;
    cct->is_inverted = true;
}

static int by_name(const struct cct_node *a, const struct cct_node *b)
{
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(b->weight, a->weight);
}

static int by_weight(const struct cct_node *a, const struct cct_node *b)
{
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : by_name(a, b);
}

static int by_first_visit(const struct cct_node *a, const struct cct_node *b)
{
    return a->cost.first_visit != b->cost.first_visit ? COMPARE(a->cost.first_visit, b->cost.first_visit)
                                                      : by_name(a, b);
}

static int compare_siblings(const void *left, const void *right, void *shape)
{
    const struct cct_node *a = *(const struct cct_node *const *)left;
    const struct cct_node *b = *(const struct cct_node *const *)right;
    if (a->parent != b->parent)
        return COMPARE(a->parent + 1, b->parent + 1);
    int summaries_last = COMPARE(a->category == EVT_CLASS_SUMMARY, b->category == EVT_CLASS_SUMMARY);
    enum cct_order order = ((const struct cct_shape *)shape)->order;
    if (summaries_last)
        return summaries_last;
    return order == CCT_BY_WEIGHT ? by_weight(a, b)
           : order == CCT_BY_NAME ? by_name(a, b)
                                  : by_first_visit(a, b);
}

/* By node: the size of its subtree once pruned, which is 0 if it goes itself. Sets what remains its own. */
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

/* Siblings are adjacent in `sorted`, and come after their parent, which has its place by then. */
static void place_nodes(struct cct *cct, const struct cct_node **sorted, size_t count, const uint32_t *sizes)
{
    struct cct_node *placed = memory_zeroed(count, sizeof *placed);
    uint32_t *places = memory_zeroed(cct->nodes.count, sizeof *places);
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        const struct cct_node *node = sorted[i];
        size_t index = (size_t)(node - cct->nodes.items);
        if (i && node->parent != sorted[i - 1]->parent)
            next = places[node->parent] + 1;
        places[index] = next;
        placed[next] = *node;
        placed[next].parent = node->parent == EVT_NONE ? EVT_NONE : places[node->parent];
        next += sizes[index];
    }
    free(places);
    free(cct->nodes.items);
    cct->nodes.items = placed;
    cct->nodes.count = cct->nodes.capacity = count;
}

void cct_arrange(struct cct *cct, const struct cct_shape *shape)
{
    if (shape->bottom_up)
        invert(cct, shape);
    uint32_t *sizes = prune(cct, shape);
    const struct cct_node **sorted = memory_zeroed(cct->nodes.count, sizeof(struct cct_node *));
    size_t count = 0;
    for (size_t i = 0; i < cct->nodes.count; i++)
        if (sizes[i])
            sorted[count++] = &cct->nodes.items[i];
    struct cct_shape order = *shape;
    qsort_r(sorted, count, sizeof(struct cct_node *), compare_siblings, &order);
    place_nodes(cct, sorted, count, sizes);
    free(sorted);
    free(sizes);
}

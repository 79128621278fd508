/* Turns the cells of a location into its profile. Cells whose regions have the same names become one path. */
#include "analysis/profile/path_cells.h"

enum { UNJOINED = 0 }; /* the node of the first root, which no other cell has */

/* Smaller trees stay in the cache in whatever order they are visited. */
enum { LARGE_TREE = 4096, CELLS_AHEAD = 8 };

/* Joins the cell after all its ancestors. The limit on the chain ends a circle of colliding hashes. */
static void join_cell(struct profile_builder *builder, struct path_cells *paths, uint32_t cell,
                      struct call_tree *tree, const struct evt_trace *trace)
{
    uint32_t *nodes = builder->node_of_cell.items;
    for (; cell >= TREE_ROOTS && nodes[cell] == UNJOINED && builder->chain.count < paths->cells.count;
         cell = path_cell_for(
             paths, path_parent_hash(paths->cells.items[cell].hash, paths->cells.items[cell].region)))
        *array_push(&builder->chain) = cell;
    for (uint32_t node = nodes[cell]; builder->chain.count;) {
        cell = builder->chain.items[--builder->chain.count];
        nodes[cell] = node = call_tree_child(tree, trace, node, paths->cells.items[cell].region);
        map_put(&builder->nodes_by_hash, paths->cells.items[cell].hash, node);
    }
}

/* Most paths are known from earlier locations. Their lookups do not wait for each other. */
static void join_cells(struct profile_builder *builder, struct path_cells *paths, struct call_tree *tree,
                       const struct evt_trace *trace)
{
    uint32_t *nodes = array_reserve(&builder->node_of_cell, paths->cells.count);
    for (uint32_t cell = 0; cell < paths->cells.count; cell++) {
        if (cell + CELLS_AHEAD < paths->cells.count)
            map_expect(&builder->nodes_by_hash, paths->cells.items[cell + CELLS_AHEAD].hash);
        uint32_t node =
            cell < TREE_ROOTS ? cell : map_get(&builder->nodes_by_hash, paths->cells.items[cell].hash);
        nodes[cell] = node == MAP_ABSENT ? UNJOINED : node;
    }
    builder->cells.count = 0;
    for (uint32_t cell = TREE_ROOTS; cell < paths->cells.count; cell++) {
        if (nodes[cell] == UNJOINED)
            join_cell(builder, paths, cell, tree, trace);
        order_add(&builder->cells, nodes[cell], cell);
    }
    if (builder->takes_any_order && tree->nodes.count >= LARGE_TREE)
        order_sort(&builder->cells);
}

/* A node's place is left over from earlier locations unless that place holds it. */
static bool is_placed(const struct profile_builder *builder, uint32_t node)
{
    uint32_t place = builder->place_of_node.items[node];
    return place < builder->nodes.count && builder->nodes.items[place] == node;
}

/* Places the node after all its ancestors. */
static uint32_t place_node(struct profile_builder *builder, const struct call_tree *tree, uint32_t node)
{
    size_t missing = 0;
    for (uint32_t above = node; above != EVT_NONE && !is_placed(builder, above);
         above = tree->nodes.items[above].parent)
        missing++;
    size_t first = builder->nodes.count;
    builder->nodes.count += missing;
    for (uint32_t above = node; missing--; above = tree->nodes.items[above].parent) {
        builder->place_of_node.items[above] = (uint32_t)(first + missing);
        builder->nodes.items[first + missing] = above;
        builder->costs.items[first + missing] = (struct cost){0};
    }
    return builder->place_of_node.items[node];
}

static uint32_t place_of_cell(const struct profile_builder *builder, size_t cell)
{
    return builder->place_of_node.items[builder->node_of_cell.items[cell]];
}

static const struct tree_node *node_at(const struct profile_builder *builder, const struct call_tree *tree,
                                       size_t place)
{
    return &tree->nodes.items[builder->nodes.items[place]];
}

static struct cost cost_of_cell(const struct path_cells *paths, size_t index)
{
    const struct path_cell *cell = &paths->cells.items[index];
    const struct cell_extra *extra = index < paths->extras.count ? &paths->extras.items[index] : NULL;
    if (paths->forms) {
        struct cost rows = extra ? extra->rows : (struct cost){0};
        rows.first_visit = cell->first_visit;
        return rows;
    }
    /* A cut call whose rest never came has no whole visit, but it lowers the mean. */
    int64_t bound =
        extra && extra->has_pieces && cell->calls > 0 ? cell->inclusive / cell->calls : cell->max_visit;
    return (struct cost){.present = COST_CALLS | COST_CHILD_CALLS | COST_INCLUSIVE | COST_VISIT_RANGE,
                         .calls = cell->calls,
                         .repaired_calls = extra ? extra->repaired : 0,
                         .inclusive = cell->inclusive,
                         .min_visit = min_i64(cell->min_visit, bound),
                         .max_visit = cell->max_visit,
                         .first_visit = cell->first_visit};
}

/* Along whole paths, inclusive and exclusive values follow from each other. Children must come first. */
static void complete_value(struct metric_cost *value, const struct metric_cost *below,
                           struct metric_cost *parent_below)
{
    if (!(value->present & COST_INCLUSIVE) && (value->present || below->present))
        value->inclusive = value->exclusive + below->inclusive;
    else if (value->present == COST_INCLUSIVE)
        value->exclusive = value->inclusive - below->inclusive;
    if (value->present || below->present)
        value->present = parent_below->present = COST_INCLUSIVE | COST_EXCLUSIVE;
    parent_below->inclusive += value->inclusive;
}

static struct metric_cost *cleared_sums(struct profile_builder *builder)
{
    builder->below.count = 0;
    return array_extend(&builder->below, builder->nodes.count);
}

static void gather_costs(struct profile_builder *builder, const struct path_cells *paths,
                         const struct call_tree *tree)
{
    builder->nodes.count = 0;
    array_extend(&builder->place_of_node, tree->nodes.count);
    array_reserve(&builder->nodes, tree->nodes.count);
    array_reserve(&builder->costs, tree->nodes.count);
    for (uint32_t root = 0; root < TREE_ROOTS; root++)
        place_node(builder, tree, root);
    const struct ordered *cells = builder->cells.items;
    for (size_t i = 0; i < builder->cells.count; i++) {
        if (i + CELLS_AHEAD < builder->cells.count)
            path_cell_expect(paths, cells[i + CELLS_AHEAD].index);
        struct cost *sum = &builder->costs.items[place_node(builder, tree, (uint32_t)cells[i].key)];
        if (sum->present) {
            struct cost part = cost_of_cell(paths, cells[i].index);
            cost_add(sum, &part, false);
        } else {
            *sum = cost_of_cell(paths, cells[i].index);
        }
    }
}

static void complete_costs(struct profile_builder *builder, const struct path_cells *paths,
                           const struct call_tree *tree)
{
    struct metric_cost *below = cleared_sums(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        struct cost *cost = &builder->costs.items[place];
        const struct tree_node *node = node_at(builder, tree, place);
        uint32_t parent = builder->place_of_node.items[node->parent];
        if (!paths->forms && parent >= TREE_ROOTS)
            builder->costs.items[parent].child_calls += cost->calls;
        if (node->form == EVT_ROW_PATH) {
            struct metric_cost time = {cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                       cost->exclusive};
            complete_value(&time, &below[place], &below[parent]);
            cost->present |= time.present;
            cost->inclusive = (int64_t)time.inclusive;
            cost->exclusive = (int64_t)time.exclusive;
        }
        cost->every_visit = cost->inclusive;
    }
    /* These come last, since they change neither the parent's exclusive time nor the children's. */
    for (size_t cell = TREE_ROOTS; cell < paths->extras.count; cell++) {
        struct cost *cost = &builder->costs.items[place_of_cell(builder, cell)];
        cost->every_visit = cost->inclusive += paths->extras.items[cell].remaining;
        cost->exclusive -= paths->extras.items[cell].unrecorded;
    }
}

static void gather_metric(struct profile_builder *builder, const struct cell_metric *metric,
                          const struct call_tree *tree, size_t number)
{
    struct metric_cost *values = builder->metrics.items + number;
    size_t stride = tree->metrics.count;
    for (size_t cell = TREE_ROOTS; cell < metric->cells.count; cell++)
        metric_cost_add(&values[place_of_cell(builder, cell) * stride], &metric->cells.items[cell], false);
    struct metric_cost *below = cleared_sums(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        values[place * stride].present |= metric->has_last ? COST_EXCLUSIVE : 0U;
        const struct tree_node *node = node_at(builder, tree, place);
        if (node->form == EVT_ROW_PATH)
            complete_value(&values[place * stride], &below[place],
                           &below[builder->place_of_node.items[node->parent]]);
    }
}

static enum evt_row_form flat_form(unsigned forms)
{
    if (forms & 1U << EVT_ROW_FLAT)
        return EVT_ROW_FLAT;
    return forms == 1U << EVT_ROW_TAIL ? EVT_ROW_TAIL : EVT_ROW_PATH;
}

struct location_profile location_profile_of(struct profile_builder *builder, struct path_cells *paths,
                                            struct call_tree *tree, const struct evt_trace *trace)
{
    join_cells(builder, paths, tree, trace);
    gather_costs(builder, paths, tree);
    complete_costs(builder, paths, tree);
    size_t metric_count = tree->metrics.count;
    builder->metrics.count = 0;
    array_extend(&builder->metrics, builder->nodes.count * metric_count);
    for (size_t number = 0; number < paths->metrics.count; number++)
        gather_metric(builder, &paths->metrics.items[number], tree, number);
    return (struct location_profile){.count = builder->nodes.count - TREE_ROOTS,
                                     .nodes = builder->nodes.items + TREE_ROOTS,
                                     .costs = builder->costs.items + TREE_ROOTS,
                                     .metric_count = metric_count,
                                     .metrics = builder->metrics.items + TREE_ROOTS * metric_count,
                                     .flat_form = flat_form(paths->forms)};
}

void profile_builder_free(struct profile_builder *builder)
{
    array_free(&builder->node_of_cell);
    array_free(&builder->place_of_node);
    array_free(&builder->chain);
    array_free(&builder->nodes);
    array_free(&builder->cells);
    map_free(&builder->nodes_by_hash);
    array_free(&builder->costs);
    array_free(&builder->metrics);
    array_free(&builder->below);
}

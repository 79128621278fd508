/* Turns the cells of a location into its profile. Cells whose regions have the same names become one path. */
#include "analysis/profile/path_cells.h"

#include "base/order.h"

enum { UNJOINED = 0 }; /* this is the node of the first root, which no other cell can have */

enum { CELLS_AHEAD = 16, WORD_BITS = 64 };

/* Finds the node of a cell, after those of all its ancestors. The chain has a limit because colliding hashes
 * could form a circle. */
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

/* Most paths are known from earlier locations. Those are looked up first, in a loop whose steps do not wait
 * for each other. */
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
    /* New nodes are made in the order of their regions. Whoever then goes through the tree also goes through
     * the trace's tables from front to back. */
    struct order unjoined = {0};
    for (uint32_t cell = TREE_ROOTS; cell < paths->cells.count; cell++)
        if (nodes[cell] == UNJOINED)
            order_add(&unjoined, paths->cells.items[cell].region, cell);
    order_sort(&unjoined);
    for (size_t i = 0; i < unjoined.count; i++) {
        if (i + CELLS_AHEAD < unjoined.count)
            path_cell_expect(paths, unjoined.items[i + CELLS_AHEAD].index);
        join_cell(builder, paths, unjoined.items[i].index, tree, trace);
    }
    array_free(&unjoined);
}

static bool is_marked(const uint64_t *marks, uint32_t node)
{
    return marks[node / WORD_BITS] >> node % WORD_BITS & 1;
}

static void mark(uint64_t *marks, uint32_t node)
{
    marks[node / WORD_BITS] |= UINT64_C(1) << node % WORD_BITS;
}

/* Lists the nodes in the order of their cells, but each after its ancestors. */
static void list_nodes_by_cell(struct profile_builder *builder, size_t cell_count,
                               const struct call_tree *tree)
{
    uint64_t *marks = builder->is_placed.items;
    for (size_t cell = 0; cell < cell_count; cell++) {
        for (uint32_t node = builder->node_of_cell.items[cell]; node != EVT_NONE && !is_marked(marks, node);
             node = tree->nodes.items[node].parent) {
            mark(marks, node);
            *array_push(&builder->chain) = node;
        }
        while (builder->chain.count)
            builder->nodes.items[builder->nodes.count++] = builder->chain.items[--builder->chain.count];
    }
}

/* Lists the nodes in the order of the tree. The parent of a cell's node is marked already, unless hashes have
 * collided. */
static void list_nodes_by_tree(struct profile_builder *builder, size_t cell_count,
                               const struct call_tree *tree)
{
    uint64_t *marks = builder->is_placed.items;
    const uint32_t *nodes = builder->node_of_cell.items;
    for (size_t cell = 0; cell < cell_count; cell++)
        mark(marks, nodes[cell]);
    uint32_t *listed = builder->nodes.items;
    for (size_t cell = TREE_ROOTS; cell < cell_count; cell++)
        for (uint32_t node = tree->nodes.items[nodes[cell]].parent;
             UNLIKELY(node != EVT_NONE && !is_marked(marks, node)); node = tree->nodes.items[node].parent)
            mark(marks, node);
    for (size_t word = 0; word < builder->is_placed.count; word++)
        for (uint64_t left = marks[word]; left; left &= left - 1)
            *listed++ = (uint32_t)(word * WORD_BITS + (size_t)__builtin_ctzll(left));
    builder->nodes.count = (size_t)(listed - builder->nodes.items);
}

/* Gives each of the location's nodes its place in the profile. The roots get the first places. */
static void place_nodes(struct profile_builder *builder, size_t cell_count, const struct call_tree *tree)
{
    builder->nodes.count = 0;
    array_reserve(&builder->nodes, tree->nodes.count);
    array_reserve(&builder->place_of_node, tree->nodes.count);
    array_extend(&builder->is_placed, tree->nodes.count / WORD_BITS + 1);
    (builder->takes_any_order ? list_nodes_by_tree : list_nodes_by_cell)(builder, cell_count, tree);
    for (uint32_t place = 0; place < builder->nodes.count; place++) {
        builder->place_of_node.items[builder->nodes.items[place]] = place;
        builder->is_placed.items[builder->nodes.items[place] / WORD_BITS] = 0;
    }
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

static inline void set_to_cell(struct cost *cost, const struct path_cells *paths, size_t index)
{
    const struct path_cell *cell = &paths->cells.items[index];
    const struct cell_extra *extra = index < paths->extras.count ? &paths->extras.items[index] : NULL;
    if (paths->forms) {
        *cost = extra ? extra->rows : (struct cost){0};
        cost->first_visit = cell->first_visit;
        return;
    }
    /* A call that was cut and never finished has no whole visit, but it lowers the mean. The shortest visit
     * must not be above that mean. */
    int64_t bound =
        extra && extra->has_pieces && cell->calls > 0 ? cell->inclusive / cell->calls : cell->max_visit;
    *cost = (struct cost){.present = COST_CALLS | COST_CHILD_CALLS | COST_INCLUSIVE | COST_VISIT_RANGE,
                          .calls = cell->calls,
                          .repaired_calls = extra ? extra->repaired : 0,
                          .inclusive = cell->inclusive,
                          .min_visit = min_i64(cell->min_visit, bound),
                          .max_visit = cell->max_visit,
                          .first_visit = cell->first_visit};
}

static void clear_sums_below(struct profile_builder *builder)
{
    builder->below.count = builder->has_below.count = 0;
    array_extend(&builder->below, builder->nodes.count);
    array_extend(&builder->has_below, builder->nodes.count);
}

/* Along whole call paths, inclusive and exclusive values follow from each other, so this fills in whichever
 * is missing. Children must be completed before their parent. */
static inline void complete_value(struct profile_builder *builder, struct metric_cost *value, size_t place,
                                  size_t parent)
{
    if (!value->present && !builder->has_below.items[place])
        return;
    if (!(value->present & COST_INCLUSIVE))
        value->inclusive = value->exclusive + builder->below.items[place];
    else if (value->present == COST_INCLUSIVE)
        value->exclusive = value->inclusive - builder->below.items[place];
    value->present = COST_INCLUSIVE | COST_EXCLUSIVE;
    builder->below.items[parent] += value->inclusive;
    builder->has_below.items[parent] = true;
}

/* A place usually has one cell. Those are fetched in the order of the places, and any others added after. */
static void gather_costs(struct profile_builder *builder, const struct path_cells *paths)
{
    size_t count = builder->nodes.count;
    builder->first_cells.count = 0;
    uint32_t *first_cells = array_extend(&builder->first_cells, count + CELLS_AHEAD);
    for (uint32_t cell = TREE_ROOTS; cell < paths->cells.count; cell++) {
        uint32_t *first = &first_cells[place_of_cell(builder, cell)];
        if (*first)
            *array_push(&builder->chain) = cell;
        else
            *first = cell;
    }
    struct cost *costs = array_reserve(&builder->costs, count);
    for (size_t place = 0; place < count; place++) {
        path_cell_expect(paths, first_cells[place + CELLS_AHEAD]);
        if (first_cells[place])
            set_to_cell(&costs[place], paths, first_cells[place]);
        else
            costs[place] = (struct cost){0};
    }
    for (size_t i = 0; i < builder->chain.count; i++) {
        struct cost part;
        set_to_cell(&part, paths, builder->chain.items[i]);
        cost_add(&costs[place_of_cell(builder, builder->chain.items[i])], &part, false);
    }
    builder->chain.count = 0;
}

static void complete_costs(struct profile_builder *builder, const struct path_cells *paths,
                           const struct call_tree *tree)
{
    clear_sums_below(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        struct cost *cost = &builder->costs.items[place];
        const struct tree_node *node = node_at(builder, tree, place);
        uint32_t parent = builder->place_of_node.items[node->parent];
        if (!paths->forms && parent >= TREE_ROOTS)
            builder->costs.items[parent].child_calls += cost->calls;
        if (node->form == EVT_ROW_PATH) {
            struct metric_cost time = {cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                       cost->exclusive};
            complete_value(builder, &time, place, parent);
            cost->present |= time.present;
            cost->inclusive = (int64_t)time.inclusive;
            cost->exclusive = (int64_t)time.exclusive;
        }
        cost->every_visit = cost->inclusive;
    }
    /* These corrections come last, because they must change neither the parent's exclusive time nor the
     * children's. */
    for (size_t cell = TREE_ROOTS; cell < paths->extras.count; cell++) {
        struct cost *cost = &builder->costs.items[place_of_cell(builder, cell)];
        cost->every_visit = cost->inclusive += paths->extras.items[cell].remaining;
        cost->exclusive -= paths->extras.items[cell].unrecorded;
    }
}

static void gather_metric(struct profile_builder *builder, const struct cell_metric *metric,
                          const struct call_tree *tree, size_t number, size_t stride)
{
    struct metric_cost *values = builder->metrics.items + number;
    for (size_t cell = TREE_ROOTS; cell < metric->cells.count; cell++)
        metric_cost_add(&values[place_of_cell(builder, cell) * stride], &metric->cells.items[cell], false);
    clear_sums_below(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        values[place * stride].present |= metric->has_last ? COST_EXCLUSIVE : 0U;
        const struct tree_node *node = node_at(builder, tree, place);
        if (node->form == EVT_ROW_PATH)
            complete_value(builder, &values[place * stride], place,
                           builder->place_of_node.items[node->parent]);
    }
}

static enum evt_row_form flat_form(unsigned forms)
{
    if (forms & 1U << EVT_ROW_FLAT)
        return EVT_ROW_FLAT;
    return forms == 1U << EVT_ROW_TAIL ? EVT_ROW_TAIL : EVT_ROW_PATH;
}

void profile_build(struct profile_builder *builder, struct path_cells *paths, struct call_tree *tree,
                   const struct evt_trace *trace, struct location_profile *profile)
{
    join_cells(builder, paths, tree, trace);
    place_nodes(builder, paths->cells.count, tree);
    gather_costs(builder, paths);
    complete_costs(builder, paths, tree);
    builder->metrics.count = 0;
    array_extend(&builder->metrics, builder->nodes.count * profile->metric_count);
    for (size_t number = 0; number < paths->metrics.count; number++)
        gather_metric(builder, &paths->metrics.items[number], tree, number, profile->metric_count);
    profile->tree = tree;
    profile->count = builder->nodes.count - TREE_ROOTS;
    profile->nodes = builder->nodes.items + TREE_ROOTS;
    profile->costs = builder->costs.items + TREE_ROOTS;
    profile->metrics = builder->metrics.items + TREE_ROOTS * profile->metric_count;
    profile->flat_form = flat_form(paths->forms);
}

void profile_builder_free(struct profile_builder *builder)
{
    array_free(&builder->node_of_cell);
    array_free(&builder->place_of_node);
    array_free(&builder->chain);
    array_free(&builder->nodes);
    array_free(&builder->is_placed);
    array_free(&builder->first_cells);
    map_free(&builder->nodes_by_hash);
    array_free(&builder->costs);
    array_free(&builder->metrics);
    array_free(&builder->below);
    array_free(&builder->has_below);
}

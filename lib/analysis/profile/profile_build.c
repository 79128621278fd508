/* Turns the cells of a location into its profile. Cells whose regions have the same names become one path. */
#include "analysis/profile/path_cells.h"

enum { UNPLACED = 0 }; /* the place of the first root, which no other cell has */

/* A node's place is left over from earlier locations unless that place holds it. */
static uint32_t place_node(struct profile_builder *builder, uint32_t node, uint32_t parent_place)
{
    uint32_t *place = array_at(&builder->place_of_node, node);
    if (*place >= builder->nodes.count || builder->nodes.items[*place] != node) {
        *place = (uint32_t)builder->nodes.count;
        *array_push(&builder->nodes) = node;
        *array_push(&builder->parents) = parent_place;
    }
    return *place;
}

/* Places the cell after all its ancestors. The limit on the chain ends a circle of colliding hashes. */
static void place_cell(struct profile_builder *builder, struct path_cells *paths, uint32_t cell,
                       struct call_tree *tree, const struct evt_trace *trace)
{
    uint32_t *places = builder->place_of_cell.items;
    for (; cell >= TREE_ROOTS && places[cell] == UNPLACED && builder->chain.count < paths->cells.count;
         cell = path_cell_for(paths, paths->cells.items[cell].parent_hash))
        *array_push(&builder->chain) = cell;
    for (uint32_t place = places[cell]; builder->chain.count;) {
        cell = builder->chain.items[--builder->chain.count];
        uint32_t node =
            call_tree_child(tree, trace, builder->nodes.items[place], paths->cells.items[cell].region);
        places[cell] = place = place_node(builder, node, place);
    }
}

static void place_cells(struct profile_builder *builder, struct path_cells *paths, struct call_tree *tree,
                        const struct evt_trace *trace)
{
    builder->place_of_cell.count = builder->nodes.count = builder->parents.count = 0;
    array_extend(&builder->place_of_cell, paths->cells.count);
    for (uint32_t root = 0; root < TREE_ROOTS; root++)
        builder->place_of_cell.items[root] = place_node(builder, root, root);
    for (uint32_t cell = TREE_ROOTS; cell < paths->cells.count; cell++)
        place_cell(builder, paths, cell, tree, trace);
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

static bool is_whole_path(const struct profile_builder *builder, const struct call_tree *tree, size_t place)
{
    return tree->nodes.items[builder->nodes.items[place]].form == EVT_ROW_PATH;
}

static struct metric_cost *cleared_sums(struct profile_builder *builder)
{
    builder->below.count = 0;
    return array_extend(&builder->below, builder->nodes.count);
}

static void gather_costs(struct profile_builder *builder, const struct path_cells *paths)
{
    struct cost *costs = array_reserve(&builder->costs, builder->nodes.count);
    for (size_t place = 0; place < builder->nodes.count; place++)
        costs[place].present = 0;
    for (size_t cell = TREE_ROOTS; cell < paths->cells.count; cell++) {
        struct cost *sum = &costs[builder->place_of_cell.items[cell]];
        if (sum->present) {
            struct cost part = cost_of_cell(paths, cell);
            cost_add(sum, &part, false);
        } else {
            *sum = cost_of_cell(paths, cell);
        }
    }
}

static void complete_costs(struct profile_builder *builder, const struct path_cells *paths,
                           const struct call_tree *tree)
{
    struct metric_cost *below = cleared_sums(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        struct cost *cost = &builder->costs.items[place];
        uint32_t parent = builder->parents.items[place];
        if (!paths->forms && parent >= TREE_ROOTS)
            builder->costs.items[parent].child_calls += cost->calls;
        if (is_whole_path(builder, tree, place)) {
            struct metric_cost time = {cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                       cost->exclusive};
            complete_value(&time, &below[place], &below[parent]);
            cost->present |= time.present;
            cost->inclusive = (int64_t)time.inclusive;
            cost->exclusive = (int64_t)time.exclusive;
        }
        cost->every_visit = cost->inclusive;
    }
}

static void gather_metric(struct profile_builder *builder, const struct cell_metric *metric,
                          const struct call_tree *tree, size_t number)
{
    struct metric_cost *values = builder->metrics.items + number;
    size_t stride = tree->metrics.count;
    for (size_t cell = TREE_ROOTS; cell < metric->cells.count; cell++)
        metric_cost_add(&values[builder->place_of_cell.items[cell] * stride], &metric->cells.items[cell],
                        false);
    struct metric_cost *below = cleared_sums(builder);
    for (size_t place = builder->nodes.count; place-- > TREE_ROOTS;) {
        values[place * stride].present |= metric->has_last ? COST_EXCLUSIVE : 0U;
        if (is_whole_path(builder, tree, place))
            complete_value(&values[place * stride], &below[place], &below[builder->parents.items[place]]);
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
    place_cells(builder, paths, tree, trace);
    gather_costs(builder, paths);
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
    array_free(&builder->place_of_cell);
    array_free(&builder->place_of_node);
    array_free(&builder->chain);
    array_free(&builder->nodes);
    array_free(&builder->parents);
    array_free(&builder->costs);
    array_free(&builder->metrics);
    array_free(&builder->below);
}

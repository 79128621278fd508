/* Each location under way has a small tree of its own, whose cells are joined to the shared tree at its end.
 */
#include "analysis/profile.h"

#include "analysis/calls.h"

/* Cells 0 to 2 are roots, as in the shared tree. */
struct cell {
    int64_t calls, inclusive, min_visit, max_visit;
    int64_t first_visit;
    uint32_t parent, region;
};

/* What few cells need, kept apart so that cells stay small. */
struct cell_extra {
    struct cost rows; /* from a profile stream */
    int64_t repaired;
    int64_t open_elapsed; /* the earlier pieces of the call that is open here */
    bool has_pieces;
};

struct local_metric {
    ARRAY(struct metric_cost) cells;
    amount last;
    bool has_last;
};

struct local_tree {
    struct map children;
    ARRAY(struct cell) cells;
    ARRAY(struct cell_extra) extras;
    ARRAY(struct local_metric) metrics;
    struct map cells_by_path;
    uint32_t row_cell; /* of the latest EVT_ROW */
    unsigned forms;    /* a bit for each form of row seen */
};

struct profiler {
    struct evt_trace *trace;
    struct call_tree *tree;
    struct call_walker walker;
    ARRAY(struct local_tree) locations;
    struct map metric_numbers;
    ARRAY(uint32_t) chain;

    /* By cell, of the location that has ended. */
    ARRAY(uint32_t) nodes;
    ARRAY(struct cost) costs;
    ARRAY(struct metric_cost) metrics;
    ARRAY(struct metric_cost) below; /* one quantity's inclusive sums over children */
};

static uint32_t add_cell(struct local_tree *local, uint64_t key, uint32_t parent, uint32_t region,
                         int64_t time)
{
    uint32_t index = (uint32_t)local->cells.count;
    *array_push(&local->cells) =
        (struct cell){.min_visit = INT64_MAX, .first_visit = time, .parent = parent, .region = region};
    map_put(&local->children, key, index);
    return index;
}

static inline uint32_t child_cell(const struct profiler *profiler, struct local_tree *local, uint32_t parent,
                                  uint32_t region, int64_t time)
{
    uint64_t key =
        map_pair(parent, profiler->tree->keeps_regions ? region : profiler->trace->row_of.items[region]);
    uint32_t child = map_get(&local->children, key);
    return LIKELY(child != MAP_ABSENT) ? child : add_cell(local, key, parent, region, time);
}

static struct local_metric *local_metric(struct profiler *profiler, struct local_tree *local,
                                         uint32_t counter)
{
    uint32_t number = map_number(&profiler->metric_numbers, counter);
    *array_at(&profiler->tree->metrics, number) = counter;
    return array_at(&local->metrics, number);
}

/* Timelines */

static inline void add_visit(struct cell *cell, int64_t length)
{
    cell->min_visit = min_i64(cell->min_visit, length);
    cell->max_visit = max_i64(cell->max_visit, length);
}

/* A call that reaches beyond the block, or may be only a piece of one. */
static void add_piece(struct local_tree *local, const struct evt_block *block, const struct call *call)
{
    struct cell *cell = &local->cells.items[call->tag];
    if (call->opener != CALL_ELSEWHERE) {
        const struct evt_record *opener = &block->records.items[call->opener];
        cell->calls += opener->kind == EVT_ENTER;
        if (opener->kind == EVT_RESUME)
            array_at(&local->extras, call->tag)->open_elapsed = evt_fields(block, opener)->resume.elapsed;
    }
    if (!call_has_ended(call))
        return;
    int64_t visit = call->end - call->start;
    cell->inclusive += visit;
    if (call->tag < local->extras.count) {
        visit += local->extras.items[call->tag].open_elapsed;
        local->extras.items[call->tag].open_elapsed = 0;
    }
    const struct evt_record *closer = &block->records.items[call->closer];
    if (closer->kind == EVT_CUT) {
        const struct evt_cut *cut = &evt_fields(block, closer)->cut;
        struct cell_extra *extra = array_at(&local->extras, call->tag);
        extra->repaired += cut->repairs != 0;
        if (cut->reason != EVT_CUT_UNCLOSED) {
            extra->has_pieces = true;
            cell->max_visit = max_i64(cell->max_visit, visit);
            return;
        }
    }
    add_visit(cell, visit);
}

/* A counter's growth since its previous record belongs to the innermost call. */
static void charge_counter(struct profiler *profiler, struct local_tree *local, uint32_t id,
                           struct evt_value value, uint32_t cell)
{
    const struct evt_counter *counter = &profiler->trace->counters.items[id];
    if (!counter->at_calls || counter->mode == EVT_GAUGE)
        return;
    struct local_metric *metric = local_metric(profiler, local, id);
    amount growth = amount_of(value);
    if (counter->mode == EVT_TOTAL) {
        amount total = growth;
        growth = metric->has_last ? total - metric->last : 0;
        metric->last = total;
    }
    metric->has_last = true;
    array_at(&metric->cells, cell)->exclusive += growth;
}

/* Profile streams */

static uint32_t cell_of_path(struct profiler *profiler, struct local_tree *local, enum evt_row_form form,
                             uint32_t path, int64_t first_visit)
{
    const struct evt_path *paths = profiler->trace->paths.items;
    uint32_t cell = MAP_ABSENT;
    for (; path != EVT_NONE && (cell = map_get(&local->cells_by_path, map_pair(form, path))) == MAP_ABSENT;
         path = paths[path].parent)
        *array_push(&profiler->chain) = path;
    if (cell == MAP_ABSENT)
        cell = form;
    while (profiler->chain.count) {
        path = profiler->chain.items[--profiler->chain.count];
        cell = child_cell(profiler, local, cell, paths[path].region, first_visit);
        map_put(&local->cells_by_path, map_pair(form, path), cell);
    }
    return cell;
}

static void take_row(struct profiler *profiler, struct local_tree *local, uint32_t path,
                     const struct evt_row *row)
{
    local->forms |= 1U << row->form;
    local->row_cell = cell_of_path(profiler, local, (enum evt_row_form)row->form, path, row->first_visit);
    bool has_range = row->min_visit >= 0 && row->max_visit >= 0;
    struct cost part = {
        .present = (row->calls >= 0 ? COST_CALLS : 0U) | (row->child_calls >= 0 ? COST_CHILD_CALLS : 0U) |
                   (has_range ? COST_VISIT_RANGE : 0U),
        .calls = max_i64(row->calls, 0),
        .child_calls = max_i64(row->child_calls, 0),
        .repaired_calls = max_i64(row->repaired_calls, 0),
        .min_visit = has_range ? row->min_visit : 0,
        .max_visit = has_range ? row->max_visit : 0,
    };
    struct cost *sum = &array_at(&local->extras, local->row_cell)->rows;
    cost_add(sum, &part, false);
    sum->merged_ranks = max_i64(sum->merged_ranks, row->merged_ranks);
    struct cell *cell = &local->cells.items[local->row_cell];
    cell->first_visit = min_i64(cell->first_visit, row->first_visit);
}

static void take_row_time(struct cost *sum, const struct evt_row_value *value)
{
    bool keeps_range =
        value->present & EVT_HAS_RANK_RANGE && !(sum->present & (COST_INCLUSIVE | COST_EXCLUSIVE));
    sum->present &= ~(unsigned)COST_RANK_RANGE;
    sum->present |=
        (unsigned)value->present & (COST_INCLUSIVE | COST_EXCLUSIVE | (keeps_range ? COST_RANK_RANGE : 0));
    sum->inclusive += value->present & EVT_HAS_INCLUSIVE ? value->inclusive : 0;
    sum->exclusive += value->present & EVT_HAS_EXCLUSIVE ? value->exclusive : 0;
    sum->rank_min = keeps_range ? value->rank_min : 0;
    sum->rank_max = keeps_range ? value->rank_max : 0;
}

static void take_row_value(struct profiler *profiler, struct local_tree *local, uint32_t counter,
                           const struct evt_row_value *value)
{
    if (counter == EVT_NONE) {
        take_row_time(&array_at(&local->extras, local->row_cell)->rows, value);
        return;
    }
    struct metric_cost part = {.present = (unsigned)value->present & (COST_INCLUSIVE | COST_EXCLUSIVE)};
    if (part.present & COST_INCLUSIVE)
        part.inclusive = amount_of((struct evt_value){value->type, value->inclusive});
    if (part.present & COST_EXCLUSIVE)
        part.exclusive = amount_of((struct evt_value){value->type, value->exclusive});
    struct local_metric *metric = local_metric(profiler, local, counter);
    metric_cost_add(array_at(&metric->cells, local->row_cell), &part, false);
}

/* Blocks */

/* Returns whether the block has pieces of calls. */
static bool take_details(struct profiler *profiler, struct local_tree *local, const struct evt_block *block,
                         const struct block_calls *found)
{
    bool has_pieces = false;
    for (size_t detail = 0; detail < block->details.count; detail++) {
        const struct evt_record *record = evt_owner(block, detail);
        const union evt_fields *fields = &block->details.items[detail];
        has_pieces |= record->kind == EVT_RESUME || record->kind == EVT_CUT;
        if (record->kind == EVT_COUNTER)
            charge_counter(profiler, local, record->subject, fields->value,
                           found->calls[found->inside[detail]].tag);
        else if (record->kind == EVT_ROW)
            take_row(profiler, local, record->subject, &fields->row);
        else if (record->kind == EVT_ROW_VALUE)
            take_row_value(profiler, local, record->subject, &fields->row_value);
    }
    return has_pieces;
}

static void take_block(struct profiler *profiler, struct local_tree *local, const struct evt_block *block)
{
    array_extend(&local->cells, TREE_ROOTS);
    const struct block_calls *found = calls_of(&profiler->walker, block);
    struct call *calls = found->calls;
    uint32_t count = found->count;
    for (uint32_t i = found->first_new; i < count; i++)
        calls[i].tag =
            child_cell(profiler, local, calls[calls[i].parent].tag, calls[i].region, calls[i].start);
    uint32_t first_whole = take_details(profiler, local, block, found) ? count : found->first_new;
    struct cell *cells = local->cells.items;
    for (uint32_t i = 1; i < count; i++) {
        if (UNLIKELY(i < first_whole || !call_has_ended(&calls[i]))) {
            add_piece(local, block, &calls[i]);
            continue;
        }
        struct cell *cell = &cells[calls[i].tag];
        int64_t length = calls[i].end - calls[i].start;
        cell->calls++;
        cell->inclusive += length;
        add_visit(cell, length);
    }
}

/* The end of a location */

static struct cost cost_of_cell(const struct local_tree *local, size_t index)
{
    const struct cell *cell = &local->cells.items[index];
    const struct cell_extra *extra = index < local->extras.count ? &local->extras.items[index] : NULL;
    struct cost cost = extra ? extra->rows : (struct cost){0};
    cost.first_visit = cell->first_visit;
    if (local->forms)
        return cost;
    cost.present = COST_CALLS | COST_CHILD_CALLS | COST_INCLUSIVE | COST_VISIT_RANGE;
    cost.calls = cell->calls;
    cost.repaired_calls = extra ? extra->repaired : 0;
    cost.inclusive = cell->inclusive;
    cost.max_visit = cell->max_visit;
    cost.min_visit = min_i64(cell->min_visit, cell->max_visit);
    /* A cut call whose rest never came has no whole visit, but it lowers the mean. */
    if (extra && extra->has_pieces && cell->calls)
        cost.min_visit = min_i64(cost.min_visit, cell->inclusive / cell->calls);
    return cost;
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

static bool is_whole_path(const struct profiler *profiler, size_t cell)
{
    return profiler->tree->nodes.items[profiler->nodes.items[cell]].form == EVT_ROW_PATH;
}

static struct metric_cost *cleared_sums(struct profiler *profiler, size_t count)
{
    profiler->below.count = 0;
    return array_extend(&profiler->below, count);
}

static void gather_costs(struct profiler *profiler, const struct local_tree *local)
{
    size_t count = local->cells.count;
    struct cost *costs = array_reserve(&profiler->costs, count);
    struct metric_cost *below = cleared_sums(profiler, count);
    for (size_t i = 0; i < count; i++)
        costs[i] = cost_of_cell(local, i);
    for (size_t i = count; i-- > TREE_ROOTS;) {
        struct cost *cost = &costs[i];
        uint32_t parent = local->cells.items[i].parent;
        if (!local->forms)
            costs[parent].child_calls += cost->calls;
        if (is_whole_path(profiler, i)) {
            struct metric_cost time = {cost->present & (COST_INCLUSIVE | COST_EXCLUSIVE), cost->inclusive,
                                       cost->exclusive};
            complete_value(&time, &below[i], &below[parent]);
            cost->present |= time.present;
            cost->inclusive = (int64_t)time.inclusive;
            cost->exclusive = (int64_t)time.exclusive;
        }
        cost->every_visit = cost->inclusive;
    }
}

static void gather_metric(struct profiler *profiler, const struct local_tree *local, size_t number)
{
    const struct local_metric *metric = &local->metrics.items[number];
    struct metric_cost *below = cleared_sums(profiler, local->cells.count);
    for (size_t i = local->cells.count; i-- > TREE_ROOTS;) {
        struct metric_cost *value = &profiler->metrics.items[i * profiler->tree->metrics.count + number];
        if (i < metric->cells.count)
            *value = metric->cells.items[i];
        value->present |= metric->has_last ? COST_EXCLUSIVE : 0U;
        if (is_whole_path(profiler, i))
            complete_value(value, &below[i], &below[local->cells.items[i].parent]);
    }
}

static enum evt_row_form flat_form(unsigned forms)
{
    if (forms & 1U << EVT_ROW_FLAT)
        return EVT_ROW_FLAT;
    return forms == 1U << EVT_ROW_TAIL ? EVT_ROW_TAIL : EVT_ROW_PATH;
}

static struct location_profile gather_location(struct profiler *profiler, const struct local_tree *local,
                                               uint32_t location)
{
    size_t count = local->cells.count;
    size_t metric_count = profiler->tree->metrics.count;
    uint32_t *nodes = array_reserve(&profiler->nodes, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct cell *cell = &local->cells.items[i];
        nodes[i] = i < TREE_ROOTS
                       ? i
                       : call_tree_child(profiler->tree, profiler->trace, nodes[cell->parent], cell->region);
    }
    gather_costs(profiler, local);
    profiler->metrics.count = 0;
    array_extend(&profiler->metrics, count * metric_count);
    for (size_t number = 0; number < local->metrics.count; number++)
        gather_metric(profiler, local, number);
    return (struct location_profile){.location = location,
                                     .count = count - TREE_ROOTS,
                                     .nodes = nodes + TREE_ROOTS,
                                     .costs = profiler->costs.items + TREE_ROOTS,
                                     .metric_count = metric_count,
                                     .metrics = profiler->metrics.items + TREE_ROOTS * metric_count,
                                     .flat_form = flat_form(local->forms)};
}

static void release_local(struct local_tree *local)
{
    for (size_t i = 0; i < local->metrics.count; i++)
        array_free(&local->metrics.items[i].cells);
    array_free(&local->metrics);
    map_free(&local->children);
    array_free(&local->cells);
    array_free(&local->extras);
    map_free(&local->cells_by_path);
}

static void free_profiler(struct profiler *profiler)
{
    for (size_t i = 0; i < profiler->locations.count; i++)
        release_local(&profiler->locations.items[i]);
    array_free(&profiler->locations);
    call_walker_free(&profiler->walker);
    map_free(&profiler->metric_numbers);
    array_free(&profiler->chain);
    array_free(&profiler->nodes);
    array_free(&profiler->costs);
    array_free(&profiler->metrics);
    array_free(&profiler->below);
}

bool profile_walk(struct feed *feed, struct call_tree *tree, const struct profile_visitor *visitor,
                  struct fault *fault)
{
    struct profiler profiler = {.trace = feed_trace(feed), .tree = tree};
    call_tree_plant(tree);
    for (size_t i = 0; i < tree->metrics.count; i++)
        map_number(&profiler.metric_numbers, tree->metrics.items[i]);
    bool done = true;
    for (const struct evt_block *block; done && feed_next(feed, &block);) {
        if (visitor->block)
            visitor->block(visitor->context, block);
        struct local_tree *local = array_at(&profiler.locations, block->location);
        take_block(&profiler, local, block);
        if (block->last) {
            struct location_profile profile = gather_location(&profiler, local, block->location);
            release_local(local);
            done = visitor->location(visitor->context, &profile, fault);
        }
    }
    free_profiler(&profiler);
    return done && feed_ok(feed, fault);
}

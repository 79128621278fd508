/* Charges the records of each block to the paths of its location. */
#include "analysis/profile/outside.h"
#include "analysis/profile/path_cells.h"
#include "engine/driver.h"
#include "engine/place.h"

struct frame {
    uint64_t hash;
    int64_t start;
};

/* The innermost call as a record finds it: its path, and how long it has been open. */
struct moment {
    uint64_t hash;
    int64_t age;
};

struct location_paths {
    struct path_cells paths;
    ARRAY(struct frame) frames; /* the open calls */
    struct map cells_by_path;   /* of a profile stream */
    uint32_t row_cell;          /* of the latest EVT_ROW */
    struct outside_time outside;
    struct map sample_numbers;
    ARRAY(struct sampled_path) samples;
    bool has_spare_paths;
};

struct profiler_state {
    const struct evt_trace *trace;
    struct call_tree *tree;
    struct map slot_of; /* by location */
    ARRAY(struct location_paths) slots;
    ARRAY(uint32_t) free_slots;
    struct location_paths ended; /* the latest, to which `profile` points */
    struct location_profile profile;
    struct map metric_numbers;
    ARRAY(uint32_t) chain;
    struct profile_builder builder;
    /* Memory that goes from one location to the next. There is only one such, lest small locations that stay
     * open keep much of it. */
    struct path_cells spare_paths;
    bool has_lent_paths;
    bool measures_outside;

    /* Of the block in hand. */
    ARRAY(struct frame) stack;
    ARRAY(struct moment) moments; /* by record, and one after the last */
    ARRAY(uint32_t) leaves;       /* ended by the number of records */
    ARRAY(uint32_t) outermost;    /* the records that lie in no call, ended likewise */
};

static inline struct cell_metric *metric_of(struct profiler_state *profiler, struct location_paths *local,
                                            uint32_t counter)
{
    uint32_t number = map_number(&profiler->metric_numbers, counter);
    if (number == profiler->tree->metrics.count)
        *array_push(&profiler->tree->metrics) = counter;
    return array_at(&local->paths.metrics, number);
}

static void describe(struct path_cell *cell, uint64_t parent_hash, uint32_t region, int64_t first_visit)
{
    if (cell->region != EVT_NONE)
        return;
    cell->region = region;
    cell->parent_hash = parent_hash;
    cell->first_visit = first_visit;
}

/* Timelines */

/* Fills `moments`, `leaves` and `outermost`. Every record is treated as an enter, whose frame stays only if
 * it is one. */
static struct frame *follow_stack(struct profiler_state *profiler, const struct evt_block *block,
                                  struct frame *restrict top)
{
    static const struct {
        int8_t step;
        uint8_t is_leave;
    } effects[EVT_KIND_COUNT] = {
        [EVT_ENTER] = {1, 0}, [EVT_RESUME] = {1, 0}, [EVT_LEAVE] = {-1, 1}, [EVT_CUT] = {-1, 0}};
    size_t count = block->records.count;
    const struct evt_record *restrict records = block->records.items;
    struct moment *restrict moments = array_reserve(&profiler->moments, count + 1);
    uint32_t *restrict leave = array_reserve(&profiler->leaves, count + 1);
    uint32_t *restrict outermost = array_reserve(&profiler->outermost, count + 1);
    for (size_t i = 0; i < count; i++) {
        *outermost = (uint32_t)i;
        outermost += top->hash == EVT_ROW_PATH;
        moments[i].hash = top->hash;
        moments[i].age = records[i].time - top->start;
        top[1].hash = path_hash(top->hash, records[i].subject);
        top[1].start = records[i].time;
        top += effects[records[i].kind].step;
        *leave = (uint32_t)i;
        leave += effects[records[i].kind].is_leave;
    }
    moments[count].hash = top->hash;
    *leave = *outermost = (uint32_t)count;
    return top;
}

/* Works on a copy of as many open calls as the block could close, so that no location keeps room for a block.
 */
static void find_moments(struct profiler_state *profiler, struct location_paths *local,
                         const struct evt_block *block)
{
    array_extend(&local->frames, 1); /* the root */
    size_t taken = min_size(local->frames.count, block->records.count + 1);
    size_t left = local->frames.count - taken;
    struct frame *stack = array_reserve(&profiler->stack, taken + block->records.count + 1);
    memcpy(stack, local->frames.items + left, taken * sizeof *stack);
    size_t open = (size_t)(follow_stack(profiler, block, stack + taken - 1) + 1 - stack);
    memcpy((struct frame *)array_reserve(&local->frames, left + open) + left, stack, open * sizeof *stack);
    local->frames.count = left + open;
}

static inline void add_visit(struct path_cell *cell, int64_t length)
{
    cell->min_visit = min_i64(cell->min_visit, length);
    cell->max_visit = max_i64(cell->max_visit, length);
}

/* Any record that closes a call, or a piece of one. Each counts as a call, which a resume takes back. */
static void close_piece(const struct profiler_state *profiler, struct path_cells *paths,
                        const struct evt_block *block, size_t index)
{
    const struct evt_record *record = &block->records.items[index];
    const struct moment *moment = &profiler->moments.items[index];
    uint32_t number = path_cell_for(paths, moment->hash);
    struct path_cell *cell = &paths->cells.items[number];
    describe(cell, moment[1].hash, record->subject, record->time - moment->age);
    cell->needs_care = false;
    cell->calls++;
    cell->inclusive += moment->age;
    int64_t visit = moment->age;
    if (number < paths->extras.count) {
        visit += paths->extras.items[number].open_elapsed;
        paths->extras.items[number].open_elapsed = 0;
    }
    if (record->kind == EVT_CUT) {
        const struct evt_cut *cut = &evt_fields(block, record)->cut;
        struct cell_extra *extra = array_at(&paths->extras, number);
        extra->repaired += cut->repairs != 0;
        extra->remaining += cut->remaining;
        visit += cut->remaining;
        if (!evt_cut_is_final(cut)) {
            extra->has_pieces = true;
            cell->max_visit = max_i64(cell->max_visit, visit);
            return;
        }
    }
    add_visit(cell, visit);
}

static void resume_piece(struct path_cells *paths, uint64_t hash, int64_t elapsed)
{
    uint32_t number = path_cell_for(paths, hash);
    paths->cells.items[number].calls--;
    paths->cells.items[number].needs_care = true;
    array_at(&paths->extras, number)->open_elapsed = elapsed;
}

/* Cells that have outgrown the cache are fetched for the whole block, many at a time. */
static ALWAYS_INLINE void expect_leaves(const struct profiler_state *profiler, const struct path_cells *paths,
                                        size_t end)
{
    if (paths->slots.count < PATH_CELLS_CACHED_SLOTS)
        return;
    const struct moment *moments = profiler->moments.items;
    for (const uint32_t *leave = profiler->leaves.items; *leave < end; leave++)
        __builtin_prefetch(path_slot_guess(paths, moments[*leave].hash));
    for (const uint32_t *leave = profiler->leaves.items; *leave < end; leave++)
        __builtin_prefetch(path_cell_guess(paths, moments[*leave].hash));
}

/* Takes the leaves before the record at `end`, and returns the first of the others. */
static const uint32_t *take_leaves(const struct profiler_state *profiler, struct path_cells *paths,
                                   const struct evt_block *block, const uint32_t *leave, size_t end)
{
    const struct moment *moments = profiler->moments.items;
    struct path_cells lookup = *paths; /* a copy that the compiler can keep in registers */
    for (; *leave < end; leave++) {
        struct moment moment = moments[*leave];
        struct path_cell *cell = path_cell_guess(&lookup, moment.hash);
        if (UNLIKELY(cell->hash != moment.hash || cell->needs_care)) {
            close_piece(profiler, paths, block, *leave);
            lookup = *paths;
            continue;
        }
        cell->calls++;
        cell->inclusive += moment.age;
        add_visit(cell, moment.age);
    }
    return leave;
}

/* A counter's growth since its previous record belongs to the innermost call. */
static void charge_counter(struct profiler_state *profiler, struct location_paths *local, uint32_t id,
                           struct evt_value value, uint64_t hash)
{
    const struct evt_counter *counter = &profiler->trace->counters.items[id];
    if (!counter->at_calls || counter->mode == EVT_GAUGE)
        return;
    struct cell_metric *metric = metric_of(profiler, local, id);
    amount growth = amount_of(value);
    if (counter->mode == EVT_TOTAL) {
        amount total = growth;
        growth = metric->has_last ? total - metric->last : 0;
        metric->last = total;
    }
    metric->has_last = true;
    if (hash == EVT_ROW_PATH) {
        outside_add_growth(&local->outside, (size_t)(metric - local->paths.metrics.items), growth);
        return;
    }
    uint32_t cell = path_cell_for(&local->paths, hash);
    array_at(&metric->cells, cell)->exclusive += growth;
}

static void take_sample(struct location_paths *local, uint32_t path, int64_t period)
{
    uint32_t number = map_number(&local->sample_numbers, path);
    struct sampled_path *sampled = array_at(&local->samples, number);
    sampled->path = path;
    sampled->count++;
    sampled->time += max_i64(period, 0);
}

/* Profile streams */

static uint32_t cell_of_path(struct profiler_state *profiler, struct location_paths *local,
                             enum evt_row_form form, uint32_t path, int64_t first_visit)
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
        uint64_t parent_hash = local->paths.cells.items[cell].hash;
        cell = path_cell_for(&local->paths, path_hash(parent_hash, paths[path].region));
        describe(&local->paths.cells.items[cell], parent_hash, paths[path].region, first_visit);
        map_put(&local->cells_by_path, map_pair(form, path), cell);
    }
    return cell;
}

static void take_row(struct profiler_state *profiler, struct location_paths *local, uint32_t path,
                     const struct evt_row *row)
{
    local->paths.forms |= 1U << row->form;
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
    struct cost *sum = &array_at(&local->paths.extras, local->row_cell)->rows;
    cost_add(sum, &part, false);
    sum->merged_ranks = max_i64(sum->merged_ranks, row->merged_ranks);
    struct path_cell *cell = &local->paths.cells.items[local->row_cell];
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

static void take_row_value(struct profiler_state *profiler, struct location_paths *local, uint32_t counter,
                           const struct evt_row_value *value)
{
    if (counter == EVT_NONE) {
        take_row_time(&array_at(&local->paths.extras, local->row_cell)->rows, value);
        return;
    }
    struct metric_cost part = {.present = (unsigned)value->present & (COST_INCLUSIVE | COST_EXCLUSIVE)};
    if (part.present & COST_INCLUSIVE)
        part.inclusive = amount_of((struct evt_value){value->type, value->inclusive});
    if (part.present & COST_EXCLUSIVE)
        part.exclusive = amount_of((struct evt_value){value->type, value->exclusive});
    struct cell_metric *metric = metric_of(profiler, local, counter);
    metric_cost_add(array_at(&metric->cells, local->row_cell), &part, false);
}

/* Blocks */

static struct location_paths *begin_location(struct profiler_state *profiler, uint32_t location)
{
    uint32_t slot = profiler->free_slots.count ? profiler->free_slots.items[--profiler->free_slots.count]
                                               : (uint32_t)profiler->slots.count;
    map_put(&profiler->slot_of, location, slot);
    struct location_paths *local = array_at(&profiler->slots, slot);
    local->has_spare_paths = !profiler->has_lent_paths;
    local->paths = profiler->spare_paths;
    profiler->spare_paths = (struct path_cells){0};
    profiler->has_lent_paths = true;
    path_cells_plant(&local->paths);
    local->outside.before = EVT_NONE;
    local->outside.is_wanted =
        profiler->measures_outside && realm_of(&profiler->trace->locations.items[location]) == REALM_CPU;
    return local;
}

static void take_detail(struct profiler_state *profiler, struct location_paths *local,
                        const struct evt_block *block, size_t detail)
{
    size_t index = block->owners.items[detail];
    const struct evt_record *record = &block->records.items[index];
    const union evt_fields *fields = &block->details.items[detail];
    uint64_t hash_after = profiler->moments.items[index + 1].hash;
    if (record->kind == EVT_RESUME)
        resume_piece(&local->paths, hash_after, fields->resume.elapsed);
    else if (record->kind == EVT_CUT)
        close_piece(profiler, &local->paths, block, index);
    else if (record->kind == EVT_COUNTER)
        charge_counter(profiler, local, record->subject, fields->value, hash_after);
    else if (record->kind == EVT_GAP)
        outside_take_gap(&local->outside, &fields->gap);
    else if (record->kind == EVT_SAMPLE && record->subject != EVT_NONE)
        take_sample(local, record->subject, fields->sample.period);
    else if (record->kind == EVT_ROW)
        take_row(profiler, local, record->subject, &fields->row);
    else if (record->kind == EVT_ROW_VALUE)
        take_row_value(profiler, local, record->subject, &fields->row_value);
}

/* Leaves and outermost records are taken in bulk, and catch up only for a record that depends on them. */
static void take_block(struct profiler_state *profiler, struct location_paths *local,
                       const struct evt_block *block)
{
    find_moments(profiler, local, block);
    expect_leaves(profiler, &local->paths, block->records.count);
    const uint32_t *leave = profiler->leaves.items;
    const uint32_t *outermost = profiler->outermost.items;
    for (size_t detail = 0; detail < block->details.count; detail++) {
        size_t index = block->owners.items[detail];
        enum evt_kind kind = block->records.items[index].kind;
        if (kind == EVT_RESUME || kind == EVT_CUT)
            leave = take_leaves(profiler, &local->paths, block, leave, index);
        if ((kind == EVT_COUNTER || kind == EVT_GAP) && *outermost <= index)
            outermost = outside_take(&local->outside, profiler->trace, block, outermost, index + 1);
        take_detail(profiler, local, block, detail);
    }
    take_leaves(profiler, &local->paths, block, leave, block->records.count);
    outside_take(&local->outside, profiler->trace, block, outermost, block->records.count);
    outside_end_block(&local->outside, profiler->trace, block);
}

static void release_location(struct profiler_state *profiler, struct location_paths *local)
{
    if (local->has_spare_paths) {
        profiler->spare_paths = local->paths;
        profiler->has_lent_paths = false;
    } else {
        path_cells_free(&local->paths);
    }
    array_free(&local->frames);
    map_free(&local->cells_by_path);
    outside_free(&local->outside);
    map_free(&local->sample_numbers);
    array_free(&local->samples);
    *local = (struct location_paths){0};
}

static const struct location_profile *end_location(struct profiler_state *profiler, uint32_t location)
{
    uint32_t slot = map_remove(&profiler->slot_of, location);
    *array_push(&profiler->free_slots) = slot;
    struct location_paths *local = &profiler->ended;
    *local = profiler->slots.items[slot];
    profiler->slots.items[slot] = (struct location_paths){0};

    struct location_profile *profile = &profiler->profile;
    *profile = location_profile_of(&profiler->builder, &local->paths, profiler->tree, profiler->trace);
    profile->location = location;
    profile->sample_count = local->samples.count;
    profile->samples = local->samples.items;
    outside_complete(&local->outside, profiler->trace, profiler->tree, profile);
    return profile;
}

const struct location_profile *profiler_take(struct profiler *profiler, const struct evt_trace *trace,
                                             const struct evt_block *block)
{
    if (!profiler->state) {
        profiler->state = memory_zeroed(1, sizeof *profiler->state);
        profiler->state->builder.takes_any_order = profiler->takes_any_order;
        profiler->state->measures_outside = outside_is_measured(trace);
        call_tree_plant(&profiler->tree);
    }
    struct profiler_state *state = profiler->state;
    state->trace = trace;
    state->tree = &profiler->tree;
    release_location(state, &state->ended);
    uint32_t slot = map_get(&state->slot_of, block->location);
    take_block(state, slot == MAP_ABSENT ? begin_location(state, block->location) : &state->slots.items[slot],
               block);
    if (!block->last)
        return NULL;
    const struct location_profile *profile = end_location(state, block->location);
    run_time_add(&profiler->run_time, trace, &profiler->tree, profile);
    return profile;
}

static void free_state(struct profiler_state *profiler)
{
    release_location(profiler, &profiler->ended);
    for (size_t i = 0; i < profiler->slots.count; i++)
        release_location(profiler, &profiler->slots.items[i]);
    path_cells_free(&profiler->spare_paths);
    map_free(&profiler->slot_of);
    array_free(&profiler->slots);
    array_free(&profiler->free_slots);
    map_free(&profiler->metric_numbers);
    array_free(&profiler->chain);
    profile_builder_free(&profiler->builder);
    array_free(&profiler->stack);
    array_free(&profiler->moments);
    array_free(&profiler->leaves);
    array_free(&profiler->outermost);
    free(profiler);
}

void profiler_free(struct profiler *profiler)
{
    if (profiler->state)
        free_state(profiler->state);
    call_tree_free(&profiler->tree);
    *profiler = (struct profiler){0};
}

struct walk {
    struct profiler profiler;
    struct call_tree *tree; /* the caller's, which the profiler borrows for each block */
    const struct profile_visitor *visitor;
};

static bool walk_block(const struct visit *visit, struct fault *fault)
{
    struct walk *walk = visit->result;
    const struct profile_visitor *visitor = walk->visitor;
    if (visitor->block)
        visitor->block(visitor->context, visit->block);
    walk->profiler.tree = *walk->tree;
    const struct location_profile *profile = profiler_take(&walk->profiler, visit->trace, visit->block);
    *walk->tree = walk->profiler.tree;
    walk->profiler.tree = (struct call_tree){0};
    return !profile || visitor->location(visitor->context, profile, fault);
}

bool profile_walk(struct feed *feed, struct call_tree *tree, const struct profile_visitor *visitor,
                  struct fault *fault)
{
    struct walk walk = {{.takes_any_order = visitor->takes_any_order}, tree, visitor};
    call_tree_plant(tree);
    struct pass pass = {.needs = PASS_STORED_ORDER | (visitor->needs_identities ? PASS_IDENTITIES : 0),
                        .result = &walk,
                        .take_block = walk_block};
    bool done = driver_run(feed, &pass, 1, fault);
    profiler_free(&walk.profiler);
    return done;
}

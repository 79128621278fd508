/* Charges the records of each block to the paths of its location. */
#include "analysis/profile/outside.h"
#include "analysis/profile/path_cells.h"
#include "engine/place.h"

struct open_path {
    uint64_t hash;
    int64_t start;
};

/* A call that has ended, or a piece of one. */
struct ended_call {
    uint64_t hash, parent_hash;
    int64_t length;
    const struct evt_record *closer;
};

/* How far the block in hand has been followed. */
struct progress {
    const struct evt_record *next;
    struct open_path *top;
    struct ended_call *ended; /* after the last that is waiting to be charged */
};

struct location_paths {
    struct path_cells paths;
    ARRAY(struct open_path) open; /* from the root inwards */
    struct map cells_by_path;     /* of a profile stream */
    uint32_t row_cell;            /* of the latest EVT_ROW */
    struct outside_time outside;
    struct map sample_numbers;
    ARRAY(struct sampled_path) samples;
    bool has_spare_paths, is_paused;
    int64_t paused_until; /* how far the pause has been taken from the open calls */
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
    ARRAY(struct open_path) stack;
    ARRAY(struct ended_call) ended_calls;
};

static inline struct cell_metric *metric_of(struct profiler_state *profiler, struct location_paths *local,
                                            uint32_t counter)
{
    uint32_t number = map_number(&profiler->metric_numbers, counter);
    if (number == profiler->tree->metrics.count)
        *array_push(&profiler->tree->metrics) = counter;
    return array_at(&local->paths.metrics, number);
}

static void describe(struct path_cell *cell, uint32_t region, int64_t first_visit)
{
    if (cell->region != EVT_NONE)
        return;
    cell->region = region;
    cell->first_visit = first_visit;
}

/* Timelines */

/* Follows the enters and leaves before `end`. Which of the two comes next is unpredictable, so every record
 * is written down both as the start of a call and as the end of one, and its kind only decides which stays.
 */
static ALWAYS_INLINE void follow_calls(struct progress *progress, const struct evt_record *end)
{
    /* These are in bytes, which saves a multiplication. */
    static const int64_t deeper[EVT_KIND_COUNT] = {
        [EVT_ENTER] = sizeof(struct open_path), [EVT_LEAVE] = -(int64_t)sizeof(struct open_path)};
    static const int64_t further[EVT_KIND_COUNT] = {[EVT_LEAVE] = sizeof(struct ended_call)};
    struct open_path *restrict top = progress->top;
    struct ended_call *restrict ended = progress->ended;
#pragma GCC unroll 4
    for (const struct evt_record *record = progress->next; record < end; record++) {
        uint64_t hash = top->hash;
        int64_t time = record->time;
        unsigned kind = record->kind;
        *ended = (struct ended_call){hash, top[-1].hash, time - top->start, record};
        top[1] = (struct open_path){path_hash(hash, record->subject), time};
        top = (struct open_path *)((char *)top + deeper[kind]);
        ended = (struct ended_call *)((char *)ended + further[kind]);
    }
    *progress = (struct progress){end, top, ended};
}

static inline void add_visit(struct path_cell *cell, int64_t length)
{
    cell->min_visit = min_i64(cell->min_visit, length);
    cell->max_visit = max_i64(cell->max_visit, length);
}

/* Any record that closes a call, or a piece of one. Each counts as a call, which a resume takes back. */
static void close_piece(struct path_cells *paths, const struct evt_block *block,
                        const struct ended_call *call)
{
    const struct evt_record *record = call->closer;
    uint32_t number = path_cell_for(paths, call->hash);
    struct path_cell *cell = &paths->cells.items[number];
    /* The closer may have another region of the same name, so the hashes tell which one was entered. */
    describe(cell, path_region(call->hash, call->parent_hash), record->time - call->length);
    cell->needs_care = false;
    cell->calls++;
    cell->inclusive += call->length;
    int64_t visit = call->length;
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
static ALWAYS_INLINE void expect_calls(const struct path_cells *paths, const struct ended_call *first,
                                       const struct ended_call *end)
{
    if (paths->slots.count < PATH_CELLS_CACHED_SLOTS)
        return;
    for (const struct ended_call *call = first; call < end; call++)
        __builtin_prefetch(path_slot_guess(paths, call->hash));
    for (const struct ended_call *call = first; call < end; call++)
        __builtin_prefetch(path_cell_guess(paths, call->hash));
}

static void charge_calls(struct profiler_state *profiler, struct path_cells *paths,
                         const struct evt_block *block, struct progress *progress)
{
    const struct ended_call *first = profiler->ended_calls.items, *end = progress->ended;
    progress->ended = profiler->ended_calls.items;
    expect_calls(paths, first, end);
    struct path_cells lookup = *paths; /* a copy that the compiler can keep in registers */
    for (const struct ended_call *call = first; call < end; call++) {
        struct path_cell *cell = path_cell_guess(&lookup, call->hash);
        if (UNLIKELY(cell->hash != call->hash || cell->needs_care)) {
            close_piece(paths, block, call);
            lookup = *paths;
            continue;
        }
        int64_t length = call->length;
        cell->calls++;
        cell->inclusive += length;
        add_visit(cell, length);
    }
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
        describe(&local->paths.cells.items[cell], paths[path].region, first_visit);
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
    sum->merged_ranks = (uint32_t)min_i64(max_i64(sum->merged_ranks, row->merged_ranks), EVT_MAX_RANKS);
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

/* A pause of the recording counts towards the length of the calls that span it, but is no call's own time. */
static void take_pause(struct location_paths *local, const struct progress *progress, int64_t time)
{
    if (local->is_paused && progress->top->hash != EVT_ROW_PATH) {
        uint32_t cell = path_cell_for(&local->paths, progress->top->hash);
        array_at(&local->paths.extras, cell)->unrecorded += time - local->paused_until;
    }
    local->paused_until = time;
}

static ALWAYS_INLINE void follow_records(struct location_paths *local, struct progress *progress,
                                         const struct evt_record *end)
{
    while (UNLIKELY(local->is_paused) && progress->next < end) {
        take_pause(local, progress, progress->next->time);
        follow_calls(progress, progress->next + 1);
    }
    follow_calls(progress, end);
}

static void take_piece(struct profiler_state *profiler, struct location_paths *local,
                       const struct evt_block *block, struct progress *progress)
{
    const struct evt_record *record = progress->next++;
    struct open_path *top = progress->top;
    charge_calls(profiler, &local->paths, block, progress);
    if (record->kind == EVT_CUT) {
        close_piece(&local->paths, block,
                    &(struct ended_call){top->hash, top[-1].hash, record->time - top->start, record});
        progress->top--;
        return;
    }
    top[1] = (struct open_path){path_hash(top->hash, record->subject), record->time};
    resume_piece(&local->paths, top[1].hash, evt_fields(block, record)->resume.elapsed);
    progress->top++;
}

static void take_detail(struct profiler_state *profiler, struct location_paths *local,
                        const struct evt_block *block, const struct evt_record *record,
                        struct progress *progress)
{
    const union evt_fields *fields = evt_fields(block, record);
    follow_records(local, progress, record);
    take_pause(local, progress, record->time);
    if (record->kind == EVT_GAP)
        local->is_paused = !fields->gap.ends;
    if (record->kind == EVT_GAP || (record->kind == EVT_COUNTER && progress->top->hash == EVT_ROW_PATH))
        outside_follow(&local->outside, profiler->trace, block, (size_t)(record + 1 - block->records.items));
    if (record->kind == EVT_COUNTER)
        charge_counter(profiler, local, record->subject, fields->value, progress->top->hash);
    else if (record->kind == EVT_RESUME || record->kind == EVT_CUT)
        take_piece(profiler, local, block, progress);
    else if (record->kind == EVT_GAP)
        outside_take_gap(&local->outside, &fields->gap);
    else if (record->kind == EVT_SAMPLE && record->subject != EVT_NONE)
        take_sample(local, record->subject, fields->sample.period);
    else if (record->kind == EVT_ROW)
        take_row(profiler, local, record->subject, &fields->row);
    else if (record->kind == EVT_ROW_VALUE)
        take_row_value(profiler, local, record->subject, &fields->row_value);
}

static void take_records(struct profiler_state *profiler, struct location_paths *local,
                         const struct evt_block *block, struct progress *progress)
{
    static const uint64_t wanted = 1U << EVT_RESUME | 1U << EVT_CUT | 1U << EVT_COUNTER | 1U << EVT_GAP |
                                   1U << EVT_SAMPLE | 1U << EVT_ROW | 1U << EVT_ROW_VALUE;
    for (size_t detail = 0; detail < block->details.count; detail++)
        if (wanted >> evt_owner(block, detail)->kind & 1)
            take_detail(profiler, local, block, evt_owner(block, detail), progress);
    if (block->records.count)
        follow_records(local, progress, block->records.items + block->records.count);
    charge_calls(profiler, &local->paths, block, progress);
}

/* Works on a copy of as many open calls as the block could close, so that no location keeps room for a block.
 */
static void take_block(struct profiler_state *profiler, struct location_paths *local,
                       const struct evt_block *block)
{
    size_t count = block->records.count;
    array_extend(&local->open, 1); /* the root */
    size_t taken = min_size(local->open.count, count + 1);
    size_t left = local->open.count - taken;
    /* follow_calls reads the entry below the top of the stack, so one unused entry comes first. */
    array_extend(&profiler->stack, 1);
    struct open_path *stack = (struct open_path *)array_reserve(&profiler->stack, taken + count + 2) + 1;
    memcpy(stack, local->open.items + left, taken * sizeof *stack);
    struct progress progress = {block->records.items, stack + taken - 1,
                                array_reserve(&profiler->ended_calls, count + 1)};
    take_records(profiler, local, block, &progress);

    /* Most blocks lie within one outermost call. Any record outside it would have taken its place. */
    size_t open = (size_t)(progress.top + 1 - stack);
    if (!left && (taken == 1 || open == 1 || memcmp(&stack[1], &local->open.items[1], sizeof *stack) != 0))
        outside_follow(&local->outside, profiler->trace, block, count);
    outside_end_block(&local->outside, profiler->trace, block, left + open - 1);
    memcpy((struct open_path *)array_reserve(&local->open, left + open) + left, stack, open * sizeof *stack);
    local->open.count = left + open;
}

static void release_location(struct profiler_state *profiler, struct location_paths *local)
{
    if (local->has_spare_paths) {
        profiler->spare_paths = local->paths;
        profiler->has_lent_paths = false;
    } else {
        path_cells_free(&local->paths);
    }
    array_free(&local->open);
    map_free(&local->cells_by_path);
    outside_free(&local->outside);
    map_free(&local->sample_numbers);
    array_free(&local->samples);
    *local = (struct location_paths){0};
}

static struct profiler_state *state_of(struct profiler *profiler, const struct evt_trace *trace)
{
    if (!profiler->state) {
        profiler->state = memory_zeroed(1, sizeof *profiler->state);
        profiler->state->measures_outside = outside_is_measured(trace);
        call_tree_plant(&profiler->tree);
    }
    profiler->state->builder.takes_any_order = profiler->takes_any_order;
    profiler->state->trace = trace;
    profiler->state->tree = &profiler->tree;
    return profiler->state;
}

const struct location_profile *profiler_conclude(struct profiler *profiler, struct profiler *builder)
{
    struct profiler_state *state = profiler->state;
    struct location_paths *local = &state->ended;
    struct location_profile *profile = &state->profile;
    *profile = (struct location_profile){.location = profile->location,
                                         .metric_count = profiler->tree.metrics.count,
                                         .counters = profiler->tree.metrics.items,
                                         .sample_count = local->samples.count,
                                         .samples = local->samples.items};
    profile_build(&state_of(builder, state->trace)->builder, &local->paths, &builder->tree, state->trace,
                  profile);
    outside_complete(&local->outside, state->trace, profile);
    return profile;
}

static void end_location(struct profiler_state *profiler, uint32_t location)
{
    uint32_t slot = map_remove(&profiler->slot_of, location);
    *array_push(&profiler->free_slots) = slot;
    profiler->ended = profiler->slots.items[slot];
    profiler->slots.items[slot] = (struct location_paths){0};
    profiler->profile.location = location;
}

size_t profiler_follow(struct profiler *profiler, const struct evt_trace *trace,
                       const struct evt_block *block)
{
    struct profiler_state *state = state_of(profiler, trace);
    release_location(state, &state->ended);
    uint32_t slot = map_get(&state->slot_of, block->location);
    struct location_paths *local =
        slot == MAP_ABSENT ? begin_location(state, block->location) : &state->slots.items[slot];
    take_block(state, local, block);
    size_t paths = local->paths.cells.count + local->samples.count;
    if (block->last)
        end_location(state, block->location);
    return paths;
}

const struct location_profile *profiler_take(struct profiler *profiler, const struct evt_trace *trace,
                                             const struct evt_block *block)
{
    profiler_follow(profiler, trace, block);
    return block->last ? profiler_conclude(profiler, profiler) : NULL;
}

const struct location_profile *profiler_peek(struct profiler *profiler, uint32_t location, int64_t time)
{
    struct profiler_state *state = profiler->state;
    const struct location_paths *local = &state->slots.items[map_get(&state->slot_of, location)];
    release_location(state, &state->ended);
    state->ended = (struct location_paths){.paths = path_cells_clone(&local->paths),
                                           .open = local->open,
                                           .outside = outside_clone(&local->outside),
                                           .samples = local->samples,
                                           .is_paused = local->is_paused,
                                           .paused_until = local->paused_until};
    array_unshare(&state->ended.open);
    array_unshare(&state->ended.samples);

    struct evt_block ending = {.location = location, .last = true};
    evt_block_add(&ending, time, EVT_PENDING, EVT_NONE); /* carries the time outside calls up to there */
    for (const struct open_path *call = &local->open.items[local->open.count - 1]; call > local->open.items;
         call--)
        evt_block_add(&ending, time, EVT_CUT, path_region(call->hash, call[-1].hash))->cut =
            (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1};
    take_block(state, &state->ended, &ending);
    evt_block_free(&ending);
    state->profile.location = location;
    return profiler_conclude(profiler, profiler);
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
    array_free(&profiler->ended_calls);
    free(profiler);
}

void profiler_free(struct profiler *profiler)
{
    if (profiler->state)
        free_state(profiler->state);
    call_tree_free(&profiler->tree);
    *profiler = (struct profiler){0};
}

/* Only a block's loose ends are looked at, since the decoder has paired the rest. Records are copied to new
 * blocks only once one of those forces a change. */
#include "evt/match/calls.h"

#include <inttypes.h>

#include "evt/feed.h"

/* A location remembers this many cut calls whose leave may yet come. */
enum { MAX_CROSSED = 4096 };

struct frame {
    int64_t start; /* as if its earlier pieces had run just before this one */
    uint32_t region;
    uint32_t namesake; /* once indexed: the depth of the next outer frame of its name, or 0 */
};

struct cut_call {
    struct frame frame;
    int64_t cut_at;
};

struct lane {
    uint32_t location;
    int64_t busy_until;
    bool is_used;
};

/* Tasks nest like calls until one is switched to out of turn. A mark is where a task's frames begin. */
struct task_mark {
    int64_t task;
    size_t depth;
};

struct paused_task {
    ARRAY(struct cut_call) calls; /* innermost first */
};

struct location_calls {
    ARRAY(struct frame) frames; /* by depth, from 1 */
    size_t depth;
    size_t indexed;       /* the frames up to this depth are in `innermost` */
    struct map innermost; /* a depth by row, filled only for leaves that skip a frame */
    int64_t last_time;
    ARRAY(struct cut_call) crossed;
    ARRAY(struct task_mark) marks;
    struct map paused_by_task;
    ARRAY(struct paused_task) paused;
    ARRAY(uint32_t) free_paused;
    ARRAY(struct lane) lanes;
};

struct repairs {
    uint64_t unclosed, crossed, stray;
};

struct call_matcher {
    struct evt_trace *trace;
    const char *name;
    enum repair_policy policy;
    ARRAY(struct location_calls) locations;
    struct repairs repairs;

    /* Of the block in hand. */
    const struct evt_block *input;
    struct location_calls *state;
    size_t copied; /* its records before this index are dealt with */
    bool is_changed;
    ARRAY(struct evt_block) outputs; /* a pool; the first `output_count` are in use */
    size_t output_count, next_output;
    struct map current_output; /* by location */
};

/* The stack */

static void push_frame(struct location_calls *state, int64_t start, uint32_t region)
{
    array_reserve(&state->frames, state->depth + 2);
    state->frames.items[++state->depth] = (struct frame){.start = start, .region = region};
}

static struct frame pop_frame(struct call_matcher *matcher)
{
    struct location_calls *state = matcher->state;
    struct frame frame = state->frames.items[state->depth--];
    if (state->indexed > state->depth) {
        map_put(&state->innermost, matcher->trace->row_of.items[frame.region], frame.namesake);
        state->indexed--;
    }
    return frame;
}

/* 0 if no call of that row is open. A search would make a deep stack with stray leaves quadratic. */
static size_t innermost_depth(struct call_matcher *matcher, uint32_t row)
{
    struct location_calls *state = matcher->state;
    const uint32_t *row_of = matcher->trace->row_of.items;
    if (!state->depth || row_of[state->frames.items[state->depth].region] == row)
        return state->depth;
    while (state->indexed < state->depth) {
        struct frame *frame = &state->frames.items[++state->indexed];
        uint32_t namesake = map_get(&state->innermost, row_of[frame->region]);
        frame->namesake = namesake == MAP_ABSENT ? 0 : namesake;
        map_put(&state->innermost, row_of[frame->region], (uint32_t)state->indexed);
    }
    uint32_t depth = map_get(&state->innermost, row);
    return depth == MAP_ABSENT ? 0 : depth;
}

/* Output */

/* The block in which `needed` more records of a location go. */
static struct evt_block *output_for(struct call_matcher *matcher, uint32_t location, size_t needed)
{
    uint32_t index = map_get(&matcher->current_output, location);
    if (index != MAP_ABSENT && matcher->outputs.items[index].records.count + needed <= EVT_BLOCK_MAX_RECORDS)
        return &matcher->outputs.items[index];
    map_put(&matcher->current_output, location, (uint32_t)matcher->output_count);
    struct evt_block *block = array_at(&matcher->outputs, matcher->output_count);
    matcher->output_count++;
    evt_block_clear(block);
    block->location = location;
    return block;
}

/* Copies the record at `index` with its attributes, and returns the index after them. */
static size_t copy_record(struct call_matcher *matcher, uint32_t location, size_t index)
{
    size_t end = evt_attributes_end(matcher->input, index);
    struct evt_block *block = output_for(matcher, location, end - index);
    for (; index < end; index++)
        evt_block_copy(block, matcher->input, &matcher->input->records.items[index]);
    return end;
}

/* Call this before changing anything at `index`. */
static void copy_up_to(struct call_matcher *matcher, size_t index)
{
    matcher->is_changed = true;
    while (matcher->copied < index)
        matcher->copied = copy_record(matcher, matcher->input->location, matcher->copied);
}

static struct cut_call cut_innermost(struct call_matcher *matcher, int64_t time, enum evt_cut_reason reason)
{
    struct frame frame = pop_frame(matcher);
    evt_block_add(output_for(matcher, matcher->input->location, 1), time, EVT_CUT, frame.region)->cut =
        (struct evt_cut){.reason = reason, .repairs = reason != EVT_CUT_PAUSED};
    return (struct cut_call){.frame = frame, .cut_at = time};
}

static void resume(struct call_matcher *matcher, uint32_t location, int64_t time, const struct cut_call *call)
{
    evt_block_add(output_for(matcher, location, 1), time, EVT_RESUME, call->frame.region)->resume.elapsed =
        call->cut_at - call->frame.start;
}

/* Repairs */

static bool may_repair(const struct call_matcher *matcher, int64_t time, uint32_t region, const char *problem,
                       struct fault *fault)
{
    const struct evt_location *location = &matcher->trace->locations.items[matcher->input->location];
    return matcher->policy == REPAIR_CALLS ||
           failf(fault, "%s: rank %" PRIu32 ", thread %" PRIu32 ", at %" PRId64 " ns: %s'%.200s' %s",
                 matcher->name, location->rank, location->thread, time,
                 matcher->policy == ALREADY_MATCHED ? "damaged stream: it is marked as matched, but " : "",
                 matcher->trace->regions.items[region].name, problem);
}

static uint32_t free_lane(struct call_matcher *matcher, int64_t from, int64_t until)
{
    struct location_calls *state = matcher->state;
    size_t index = 0;
    while (index < state->lanes.count && state->lanes.items[index].is_used &&
           state->lanes.items[index].busy_until > from)
        index++;
    if (index == state->lanes.count)
        array_push(&state->lanes)->location = evt_define_lane(matcher->trace, matcher->input->location);
    struct lane *lane = &state->lanes.items[index];
    lane->is_used = true;
    lane->busy_until = until;
    return lane->location;
}

static void forget_crossed(struct location_calls *state, size_t index, size_t count)
{
    state->crossed.count -= count;
    memmove(&state->crossed.items[index], &state->crossed.items[index + count],
            (state->crossed.count - index) * sizeof *state->crossed.items);
}

static void continue_on_lane(struct call_matcher *matcher, size_t crossed, size_t index)
{
    struct cut_call call = matcher->state->crossed.items[crossed];
    forget_crossed(matcher->state, crossed, 1);
    uint32_t lane = free_lane(matcher, call.cut_at, matcher->input->records.items[index].time);
    copy_up_to(matcher, index);
    resume(matcher, lane, call.cut_at, &call);
    matcher->copied = copy_record(matcher, lane, index);
}

static bool close_outer(struct call_matcher *matcher, size_t depth, size_t index, struct fault *fault)
{
    struct location_calls *state = matcher->state;
    int64_t time = matcher->input->records.items[index].time;
    while (state->depth > depth) {
        if (!may_repair(matcher, time, state->frames.items[state->depth].region,
                        "is still open when an outer call is left", fault))
            return false;
        copy_up_to(matcher, index);
        if (state->crossed.count == MAX_CROSSED)
            forget_crossed(state, 0, MAX_CROSSED / 2);
        struct cut_call call = cut_innermost(matcher, time, EVT_CUT_CROSSED);
        *array_push(&state->crossed) = call;
        matcher->repairs.crossed++;
    }
    pop_frame(matcher);
    return true;
}

/* A leave belongs to the latest call of that name that is open. */
static bool take_leave(struct call_matcher *matcher, size_t index, struct fault *fault)
{
    const struct location_calls *state = matcher->state;
    const struct evt_record *record = &matcher->input->records.items[index];
    const uint32_t *row_of = matcher->trace->row_of.items;
    uint32_t row = row_of[record->subject];
    size_t depth = innermost_depth(matcher, row);
    size_t crossed = depth && depth == state->depth ? 0 : state->crossed.count;
    while (crossed && row_of[state->crossed.items[crossed - 1].frame.region] != row)
        crossed--;

    if (crossed &&
        (!depth || state->crossed.items[crossed - 1].frame.start > state->frames.items[depth].start)) {
        continue_on_lane(matcher, crossed - 1, index);
        return true;
    }
    if (depth)
        return close_outer(matcher, depth, index, fault);
    if (!may_repair(matcher, record->time, record->subject, "is left but was not entered", fault))
        return false;
    copy_up_to(matcher, index);
    matcher->copied = evt_attributes_end(matcher->input, index);
    matcher->repairs.stray++;
    return true;
}

/* Tasks */

static void pause_innermost_task(struct call_matcher *matcher, size_t index)
{
    struct location_calls *state = matcher->state;
    struct task_mark mark = state->marks.items[--state->marks.count];
    if (state->depth <= mark.depth)
        return;
    copy_up_to(matcher, index);
    uint32_t slot = state->free_paused.count ? state->free_paused.items[--state->free_paused.count]
                                             : (uint32_t)state->paused.count;
    map_put(&state->paused_by_task, (uint64_t)mark.task, slot);
    struct paused_task *task = array_at(&state->paused, slot);
    while (state->depth > mark.depth) {
        struct cut_call call =
            cut_innermost(matcher, matcher->input->records.items[index].time, EVT_CUT_PAUSED);
        *array_push(&task->calls) = call;
    }
}

static void start_task(struct call_matcher *matcher, int64_t id, size_t index)
{
    struct location_calls *state = matcher->state;
    while (state->marks.count && state->marks.items[state->marks.count - 1].depth >= state->depth)
        state->marks.count--;
    *array_push(&state->marks) = (struct task_mark){.task = id, .depth = state->depth};
    uint32_t slot = map_remove(&state->paused_by_task, (uint64_t)id);
    if (slot == MAP_ABSENT)
        return;
    copy_up_to(matcher, index + 1);
    int64_t time = matcher->input->records.items[index].time;
    for (struct paused_task *task = &state->paused.items[slot]; task->calls.count;) {
        const struct cut_call *call = &task->calls.items[--task->calls.count];
        resume(matcher, matcher->input->location, time, call);
        push_frame(state, time - (call->cut_at - call->frame.start), call->frame.region);
    }
    *array_push(&state->free_paused) = slot;
}

static void switch_task(struct call_matcher *matcher, int64_t id, size_t index)
{
    struct location_calls *state = matcher->state;
    size_t kept = id == 0 ? 0 : state->marks.count;
    while (kept && state->marks.items[kept - 1].task != id)
        kept--;
    if (id != 0 && kept == 0) {
        start_task(matcher, id, index);
        return;
    }
    while (state->marks.count > kept)
        pause_innermost_task(matcher, index);
}

/* Blocks */

static bool take_loose_end(struct call_matcher *matcher, size_t index, struct fault *fault)
{
    const struct evt_record *record = &matcher->input->records.items[index];
    if (evt_closes(record->kind))
        return take_leave(matcher, index, fault);
    if (record->kind == EVT_ENTER)
        push_frame(matcher->state, record->time, record->subject);
    else if (record->kind == EVT_RESUME)
        push_frame(matcher->state, record->time - evt_fields(matcher->input, record)->resume.elapsed,
                   record->subject);
    else if (record->kind == EVT_TASK_SWITCH && matcher->policy != ALREADY_MATCHED)
        switch_task(matcher, evt_fields(matcher->input, record)->task.id, index);
    return true;
}

/* All but the lanes. */
static void release_location(struct location_calls *state)
{
    for (size_t i = 0; i < state->paused.count; i++)
        array_free(&state->paused.items[i].calls);
    array_free(&state->frames);
    array_free(&state->crossed);
    array_free(&state->marks);
    map_free(&state->paused_by_task);
    array_free(&state->paused);
    array_free(&state->free_paused);
    map_free(&state->innermost);
    state->depth = state->indexed = 0;
    for (size_t i = 0; i < state->lanes.count; i++)
        state->lanes.items[i].is_used = false;
}

static bool end_location(struct call_matcher *matcher, struct fault *fault)
{
    struct location_calls *state = matcher->state;
    while (state->depth) {
        if (!may_repair(matcher, state->last_time, state->frames.items[state->depth].region, "is never left",
                        fault))
            return false;
        copy_up_to(matcher, matcher->input->records.count);
        cut_innermost(matcher, state->last_time, EVT_CUT_UNCLOSED);
        matcher->repairs.unclosed++;
    }
    for (size_t i = 0; i < state->lanes.count && state->lanes.items[i].is_used; i++)
        output_for(matcher, state->lanes.items[i].location, 0)->last = true;
    release_location(state);
    return true;
}

static bool take_records(struct call_matcher *matcher, struct fault *fault)
{
    const struct evt_block *block = matcher->input;
    struct location_calls *state = matcher->state;
    for (size_t i = 0; i < block->loose_ends.count; i++)
        if (!take_loose_end(matcher, block->loose_ends.items[i], fault))
            return false;
    if (block->records.count)
        state->last_time = block->records.items[block->records.count - 1].time;
    if (state->depth <= FEED_MAX_DEPTH)
        return true;
    const struct evt_location *location = &matcher->trace->locations.items[block->location];
    return failf(fault, "%s: rank %" PRIu32 ", thread %" PRIu32 ": calls nest deeper than the limit of %d",
                 matcher->name, location->rank, location->thread, FEED_MAX_DEPTH);
}

bool call_matcher_take(struct call_matcher *matcher, const struct evt_block *block, struct fault *fault)
{
    matcher->input = block;
    matcher->state = array_at(&matcher->locations, block->location);
    matcher->copied = matcher->output_count = matcher->next_output = 0;
    matcher->is_changed = false;
    map_free(&matcher->current_output);
    if (!take_records(matcher, fault) || (block->last && !end_location(matcher, fault)))
        return false;
    if (matcher->is_changed) {
        copy_up_to(matcher, block->records.count);
        output_for(matcher, block->location, 0)->last = block->last;
        matcher->input = NULL;
    }
    return true;
}

const struct evt_block *call_matcher_next(struct call_matcher *matcher)
{
    const struct evt_block *unchanged = matcher->input;
    matcher->input = NULL;
    if (unchanged || matcher->next_output == matcher->output_count)
        return unchanged;
    return &matcher->outputs.items[matcher->next_output++];
}

struct call_matcher *call_matcher_new(struct evt_trace *trace, const char *name, enum repair_policy policy)
{
    struct call_matcher *matcher = memory_zeroed(1, sizeof *matcher);
    *matcher = (struct call_matcher){.trace = trace, .name = name, .policy = policy};
    return matcher;
}

void call_matcher_note(const struct call_matcher *matcher)
{
    evt_note(matcher->trace, EVT_REPAIRED, "calls that were never left", matcher->repairs.unclosed);
    evt_note(matcher->trace, EVT_REPAIRED, "calls that were open when an outer one was left",
             matcher->repairs.crossed);
    evt_note(matcher->trace, EVT_DROPPED, "leaves without an enter", matcher->repairs.stray);
}

void call_matcher_restart(struct call_matcher *matcher)
{
    for (size_t i = 0; i < matcher->locations.count; i++)
        release_location(&matcher->locations.items[i]);
    matcher->repairs = (struct repairs){0};
    matcher->input = NULL;
    matcher->output_count = matcher->next_output = 0;
}

void call_matcher_free(struct call_matcher *matcher)
{
    if (!matcher)
        return;
    call_matcher_restart(matcher);
    for (size_t i = 0; i < matcher->locations.count; i++)
        array_free(&matcher->locations.items[i].lanes);
    for (size_t i = 0; i < matcher->outputs.count; i++)
        evt_block_free(&matcher->outputs.items[i]);
    array_free(&matcher->locations);
    array_free(&matcher->outputs);
    map_free(&matcher->current_output);
    free(matcher);
}

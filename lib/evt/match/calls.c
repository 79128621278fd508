/* The matcher looks only at a block's loose ends, because the decoder has paired the other enters and leaves.
 * It copies records to new blocks only once a loose end forces a change.
 *
 * When an outer call is left before an inner one, only later records can tell whether the inner one crosses
 * it or has no end. The rest of that location is then put off until its last block has come, and is read
 * twice. */
#include "evt/match/calls.h"

#include <inttypes.h>

#include "evt/feed.h"
#include "evt/match/lookahead.h"
#include "evt/spool.h"

/* At most this many calls are cut and resumed at one leave. Without a limit, very many overlapping calls
 * would take quadratic time. */
enum { MOST_RESUMED = 64 };

struct open_call {
    int64_t start;   /* as if its earlier pieces had run just before this one */
    int64_t left_at; /* valid if `awaits_inner_calls` is set */
    uint32_t region;
    uint32_t namesake; /* if it is indexed: the depth of the next outer call with the same name, or 0 */
    bool is_never_left, is_repaired;
    bool awaits_inner_calls; /* it has been left, and stays open until those inside it have been too */
};

struct cut_call {
    struct open_call call;
    int64_t cut_at;
};

/* Tasks nest like calls until one is switched to out of turn. A mark is where a task's calls begin. */
struct task_mark {
    int64_t task;
    size_t depth;
};

struct cut_calls {
    ARRAY(struct cut_call) calls; /* innermost first */
};

struct location_calls {
    ARRAY(struct open_call) open; /* by depth, from 1 */
    size_t depth;
    size_t indexed;       /* the calls up to this depth are in `innermost` */
    struct map innermost; /* the depth of each row's innermost call; filled only when a leave skips a call */
    int64_t last_time;
    ARRAY(struct task_mark) marks;
    struct map paused_by_task;
    ARRAY(struct cut_calls) paused;
    ARRAY(uint32_t) free_paused;
    ARRAY(size_t) put_off; /* the numbers of its blocks in the spool */
};

struct repairs {
    uint64_t unclosed, crossed, stray;
};

struct call_matcher {
    struct evt_trace *trace;
    const char *name;
    enum repair_policy policy;
    ARRAY(struct location_calls *) locations; /* NULL for those that are not under way */
    struct repairs repairs;
    struct fault *fault;       /* the one that came with the latest block */
    struct cut_calls crossing; /* calls that have been cut, and are about to be resumed */

    struct evt_spool *spool; /* NULL while no location is put off */
    size_t put_off_locations;
    bool is_replaying; /* the current location has ended, and its blocks now come from the spool */
    size_t replayed_blocks;
    uint32_t replayed_calls;
    struct lookahead lookahead;

    /* The rest describes the current block. */
    const struct evt_block *input;
    uint32_t location;
    struct location_calls *state;
    size_t copied; /* its records before this index are dealt with */
    bool is_changed;
    ARRAY(struct evt_block) outputs; /* a pool; the first `output_count` are in use */
    size_t output_count, next_output;
};

/* The stack */

static uint32_t row_of(const struct call_matcher *matcher, uint32_t region)
{
    return matcher->trace->row_of.items[region];
}

static ALWAYS_INLINE void push_call(struct location_calls *state, struct open_call call)
{
    array_reserve(&state->open, state->depth + 2);
    state->open.items[++state->depth] = call;
}

static ALWAYS_INLINE struct open_call pop_call(const struct call_matcher *matcher,
                                               struct location_calls *state)
{
    struct open_call call = state->open.items[state->depth--];
    if (state->indexed > state->depth) {
        if (!call.awaits_inner_calls)
            map_put(&state->innermost, row_of(matcher, call.region), call.namesake);
        state->indexed--;
    }
    return call;
}

/* Returns the depth of the innermost open call of a row, or 0 if there is none. It uses an index, because
 * searching a deep stack for each stray leave would take quadratic time. */
static size_t innermost_depth(struct call_matcher *matcher, uint32_t row)
{
    struct location_calls *state = matcher->state;
    if (!state->depth || row_of(matcher, state->open.items[state->depth].region) == row)
        return state->depth;
    while (state->indexed < state->depth) {
        struct open_call *call = &state->open.items[++state->indexed];
        uint32_t namesake = map_get(&state->innermost, row_of(matcher, call->region));
        call->namesake = namesake == MAP_ABSENT ? 0 : namesake;
        map_put(&state->innermost, row_of(matcher, call->region), (uint32_t)state->indexed);
    }
    uint32_t depth = map_get(&state->innermost, row);
    return depth == MAP_ABSENT ? 0 : depth;
}

/* Output */

/* Returns an output block with room for `needed` more records. */
static struct evt_block *output_for(struct call_matcher *matcher, size_t needed)
{
    size_t count = matcher->output_count;
    if (count && matcher->outputs.items[count - 1].records.count + needed <= EVT_BLOCK_MAX_RECORDS)
        return &matcher->outputs.items[count - 1];
    struct evt_block *block = array_at(&matcher->outputs, count);
    matcher->output_count++;
    evt_block_clear(block);
    block->location = matcher->input->location;
    return block;
}

/* Copies the records before `index` to the output, each with its attributes. Call it before changing anything
 * there. */
static void copy_up_to(struct call_matcher *matcher, size_t index)
{
    const struct evt_block *input = matcher->input;
    matcher->is_changed = true;
    while (matcher->copied < index) {
        size_t end = evt_attributes_end(input, matcher->copied);
        struct evt_block *block = output_for(matcher, end - matcher->copied);
        for (; matcher->copied < end; matcher->copied++)
            evt_block_copy(block, input, &input->records.items[matcher->copied]);
    }
}

static void drop_record(struct call_matcher *matcher, size_t index)
{
    copy_up_to(matcher, index);
    matcher->copied = evt_attributes_end(matcher->input, index);
}

static struct cut_call cut_innermost(struct call_matcher *matcher, int64_t time, enum evt_cut_reason reason)
{
    struct open_call call = pop_call(matcher, matcher->state);
    struct evt_cut cut = {.reason = reason, .repairs = reason != EVT_CUT_PAUSED && !call.is_repaired};
    if (call.awaits_inner_calls)
        cut = (struct evt_cut){EVT_CUT_CROSSED, !call.is_repaired, .remaining = call.left_at - time};
    evt_block_add(output_for(matcher, 1), time, EVT_CUT, call.region)->cut = cut;
    call.is_repaired |= cut.repairs;
    matcher->repairs.unclosed += cut.reason == EVT_CUT_UNCLOSED;
    matcher->repairs.crossed += cut.reason == EVT_CUT_CROSSED && cut.repairs;
    return (struct cut_call){.call = call, .cut_at = time};
}

/* Resumes the calls of the list, outermost first, and empties it. */
static void resume_calls(struct call_matcher *matcher, struct cut_calls *cut, int64_t time)
{
    while (cut->calls.count) {
        struct cut_call piece = cut->calls.items[--cut->calls.count];
        if (piece.call.awaits_inner_calls)
            continue;
        int64_t elapsed = piece.cut_at - piece.call.start;
        evt_block_add(output_for(matcher, 1), time, EVT_RESUME, piece.call.region)->resume.elapsed = elapsed;
        piece.call.start = time - elapsed;
        push_call(matcher->state, piece.call);
    }
}

/* Repairs */

static bool may_repair(const struct call_matcher *matcher, int64_t time, uint32_t region, const char *problem)
{
    const struct evt_location *location = &matcher->trace->locations.items[matcher->input->location];
    return matcher->policy == REPAIR_CALLS ||
           failf(matcher->fault, "%s: rank %" PRIu32 ", thread %" PRIu32 ", at %" PRId64 " ns: %s'%.200s' %s",
                 matcher->name, location->rank, location->thread, time,
                 matcher->policy == ALREADY_MATCHED ? "damaged stream: it is marked as matched, but " : "",
                 matcher->trace->regions.items[region].name, problem);
}

/* Returns whether the innermost call ends for good when the outer call at `depth` is left, because it has no
 * leave of its own. If a recursive function has too few leaves, its outer calls get them, because the calls
 * then nest. */
static bool closes_with_parent(struct location_calls *state, size_t depth)
{
    const struct open_call *call = &state->open.items[state->depth];
    if (call->is_never_left || !call->namesake || call->namesake > depth)
        return call->is_never_left;
    struct open_call *outer = &state->open.items[call->namesake];
    bool lacks_a_leave = outer->is_never_left;
    outer->is_never_left = false;
    return lacks_a_leave;
}

/* Handles the leave at `index`, which belongs to the call at `depth` and not to the innermost one. */
static void leave_outer(struct call_matcher *matcher, size_t depth, size_t index)
{
    struct location_calls *state = matcher->state;
    int64_t time = matcher->input->records.items[index].time;
    if (state->depth - depth > MOST_RESUMED && !state->open.items[state->depth].is_never_left) {
        struct open_call *call = &state->open.items[depth];
        map_put(&state->innermost, row_of(matcher, call->region), call->namesake);
        call->awaits_inner_calls = true;
        call->left_at = time;
        drop_record(matcher, index);
        return;
    }
    copy_up_to(matcher, index);
    while (state->depth > depth) {
        bool ends = closes_with_parent(state, depth);
        struct cut_call piece = cut_innermost(matcher, time, ends ? EVT_CUT_UNCLOSED : EVT_CUT_CROSSED);
        if (!ends)
            *array_push(&matcher->crossing.calls) = piece;
    }
    pop_call(matcher, state);
    copy_up_to(matcher, index + 1);
}

/* Closes the calls that only waited for the one that has just closed. */
static void close_awaiting_calls(struct call_matcher *matcher, int64_t time)
{
    const struct location_calls *state = matcher->state;
    while (state->depth && state->open.items[state->depth].awaits_inner_calls)
        cut_innermost(matcher, time, EVT_CUT_CROSSED);
}

/* What became of a loose end. */
enum outcome { TAKEN, NEEDS_LOOKAHEAD, REFUSED };

/* A leave belongs to the latest call of that name that is open. */
static enum outcome take_leave(struct call_matcher *matcher, struct location_calls *state,
                               const struct evt_record *record, size_t index)
{
    bool is_innermost = state->depth && state->open.items[state->depth].region == record->subject;
    size_t depth = is_innermost ? state->depth : innermost_depth(matcher, row_of(matcher, record->subject));
    if (UNLIKELY(!depth)) {
        if (!may_repair(matcher, record->time, record->subject, "is left but was not entered"))
            return REFUSED;
        drop_record(matcher, index);
        matcher->repairs.stray++;
        return TAKEN;
    }
    if (LIKELY(depth == state->depth))
        pop_call(matcher, state);
    else if (!may_repair(matcher, record->time, state->open.items[state->depth].region,
                         "is still open when an outer call is left"))
        return REFUSED;
    else if (matcher->is_replaying)
        leave_outer(matcher, depth, index);
    else
        return NEEDS_LOOKAHEAD;
    if (UNLIKELY(state->depth && state->open.items[state->depth].awaits_inner_calls)) {
        copy_up_to(matcher, index + 1);
        close_awaiting_calls(matcher, record->time);
    }
    if (UNLIKELY(matcher->crossing.calls.count))
        resume_calls(matcher, &matcher->crossing, record->time);
    return TAKEN;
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
    struct cut_calls *task = array_at(&state->paused, slot);
    while (state->depth > mark.depth) {
        struct cut_call piece =
            cut_innermost(matcher, matcher->input->records.items[index].time, EVT_CUT_PAUSED);
        *array_push(&task->calls) = piece;
    }
    close_awaiting_calls(matcher, matcher->input->records.items[index].time);
}

/* A new task enters its region at once. One that goes on after a pause on another thread does not. */
static bool enters_at_once(const struct evt_block *block, size_t index)
{
    const struct evt_record *next = &block->records.items[index + 1];
    const struct evt_record *end = block->records.items + block->records.count;
    while (next < end && (next->kind == EVT_ATTRIBUTE || next->kind == EVT_COUNTER))
        next++;
    return next < end && evt_opens(next->kind) && next->time == block->records.items[index].time;
}

static void resume_inherited_calls(struct call_matcher *matcher, int64_t id, size_t index)
{
    struct task_calls *task = lookahead_task(&matcher->lookahead, id);
    if (!task || !task->inherited.count)
        return;
    for (size_t i = 0; i < task->inherited.count; i++)
        array_push(&matcher->crossing.calls)->call.region = task->inherited.items[i];
    task->inherited.count = 0;
    copy_up_to(matcher, index + 1);
    resume_calls(matcher, &matcher->crossing, matcher->input->records.items[index].time);
}

static enum outcome start_task(struct call_matcher *matcher, int64_t id, size_t index)
{
    struct location_calls *state = matcher->state;
    uint32_t slot = map_remove(&state->paused_by_task, (uint64_t)id);
    if (slot == MAP_ABSENT && !matcher->is_replaying && !enters_at_once(matcher->input, index))
        return NEEDS_LOOKAHEAD;
    while (state->marks.count && state->marks.items[state->marks.count - 1].depth >= state->depth)
        state->marks.count--;
    *array_push(&state->marks) = (struct task_mark){.task = id, .depth = state->depth};
    if (slot == MAP_ABSENT) {
        resume_inherited_calls(matcher, id, index);
        return TAKEN;
    }
    copy_up_to(matcher, index + 1);
    resume_calls(matcher, &state->paused.items[slot], matcher->input->records.items[index].time);
    *array_push(&state->free_paused) = slot;
    return TAKEN;
}

static enum outcome switch_task(struct call_matcher *matcher, int64_t id, size_t index)
{
    struct location_calls *state = matcher->state;
    size_t kept = id == 0 ? 0 : state->marks.count;
    while (kept && state->marks.items[kept - 1].task != id)
        kept--;
    if (id != 0 && kept == 0)
        return start_task(matcher, id, index);
    while (state->marks.count > kept)
        pause_innermost_task(matcher, index);
    return TAKEN;
}

/* Blocks */

static enum outcome take_loose_end(struct call_matcher *matcher, struct location_calls *state,
                                   const struct evt_record *record, size_t index)
{
    if (evt_closes(record->kind))
        return take_leave(matcher, state, record, index);
    if (evt_opens(record->kind)) {
        int64_t elapsed = record->kind == EVT_RESUME ? evt_fields(matcher->input, record)->resume.elapsed : 0;
        bool is_never_left =
            matcher->is_replaying && lookahead_is_never_left(&matcher->lookahead, matcher->replayed_calls++);
        push_call(state, (struct open_call){.start = record->time - elapsed,
                                            .region = record->subject,
                                            .is_never_left = is_never_left});
    } else if (record->kind == EVT_TASK_SWITCH && matcher->policy != ALREADY_MATCHED) {
        return switch_task(matcher, evt_fields(matcher->input, record)->task.id, index);
    }
    return TAKEN;
}

static void release_location(struct call_matcher *matcher, size_t location)
{
    struct location_calls *state = matcher->locations.items[location];
    if (!state)
        return;
    if (state->put_off.count && --matcher->put_off_locations == 0) {
        evt_spool_free(matcher->spool);
        matcher->spool = NULL;
    }
    for (size_t i = 0; i < state->paused.count; i++)
        array_free(&state->paused.items[i].calls);
    array_free(&state->open);
    array_free(&state->marks);
    map_free(&state->paused_by_task);
    array_free(&state->paused);
    array_free(&state->free_paused);
    array_free(&state->put_off);
    map_free(&state->innermost);
    free(state);
    matcher->locations.items[location] = NULL;
}

static bool close_open_calls(struct call_matcher *matcher)
{
    struct location_calls *state = matcher->state;
    while (state->depth) {
        if (!may_repair(matcher, state->last_time, state->open.items[state->depth].region, "is never left"))
            return false;
        copy_up_to(matcher, matcher->input->records.count);
        cut_innermost(matcher, state->last_time, EVT_CUT_UNCLOSED);
    }
    return true;
}

static bool put_off_block(struct call_matcher *matcher, const struct evt_block *block)
{
    if (!matcher->spool)
        matcher->spool = evt_spool_new();
    matcher->put_off_locations += matcher->state->put_off.count == 0;
    *array_push(&matcher->state->put_off) = evt_spool_count(matcher->spool);
    return evt_spool_add(matcher->spool, block, matcher->fault);
}

/* Passes on the records before `index`, and puts the others off until the location has ended. */
static bool put_off_rest(struct call_matcher *matcher, size_t index)
{
    const struct evt_block *input = matcher->input;
    struct evt_block rest = {.location = input->location, .last = input->last};
    copy_up_to(matcher, index);
    matcher->input = NULL;
    for (; index < input->records.count; index++)
        evt_block_copy(&rest, input, &input->records.items[index]);
    bool done = put_off_block(matcher, &rest);
    evt_block_free(&rest);
    return done;
}

static bool match_block(struct call_matcher *matcher, const struct evt_block *block)
{
    struct location_calls *state = matcher->state;
    matcher->input = block;
    matcher->copied = matcher->output_count = matcher->next_output = 0;
    matcher->is_changed = false;
    const struct evt_record *records = block->records.items;
    const uint16_t *loose_ends = block->loose_ends.items;
    for (size_t i = 0, count = block->loose_ends.count; i < count; i++) {
        enum outcome outcome = take_loose_end(matcher, state, &records[loose_ends[i]], loose_ends[i]);
        if (UNLIKELY(outcome != TAKEN))
            return outcome == NEEDS_LOOKAHEAD && put_off_rest(matcher, loose_ends[i]);
    }
    if (block->records.count)
        state->last_time = block->records.items[block->records.count - 1].time;
    const struct evt_location *location = &matcher->trace->locations.items[block->location];
    if (state->depth > FEED_MAX_DEPTH)
        return failf(matcher->fault,
                     "%s: rank %" PRIu32 ", thread %" PRIu32 ": calls nest deeper than the limit of %d",
                     matcher->name, location->rank, location->thread, FEED_MAX_DEPTH);
    if (block->last && !close_open_calls(matcher))
        return false;
    if (matcher->is_changed) {
        copy_up_to(matcher, block->records.count);
        output_for(matcher, 0)->last = block->last;
        matcher->input = NULL;
    }
    return true;
}

/* Makes the first of the two passes over the blocks that were put off for the current location. */
static bool look_ahead(struct call_matcher *matcher)
{
    struct location_calls *state = matcher->state;
    struct lookahead *lookahead = &matcher->lookahead;
    lookahead->task = state->marks.count ? state->marks.items[state->marks.count - 1].task : 0;
    for (size_t depth = 1; depth <= state->depth; depth++)
        lookahead_add_open_call(lookahead, row_of(matcher, state->open.items[depth].region));
    for (size_t i = 0; i < state->put_off.count; i++) {
        const struct evt_block *block =
            evt_spool_get(matcher->spool, state->put_off.items[i], matcher->fault);
        if (!block)
            return false;
        lookahead_add_block(lookahead, matcher->trace, block);
    }
    for (uint32_t call = 0; call < state->depth; call++)
        state->open.items[call + 1].is_never_left = lookahead_is_never_left(lookahead, call);
    matcher->replayed_calls = (uint32_t)state->depth;
    matcher->replayed_blocks = 0;
    matcher->is_replaying = true;
    return true;
}

static void drop_output(struct call_matcher *matcher)
{
    matcher->input = NULL;
    matcher->output_count = matcher->next_output = 0;
}

bool call_matcher_take(struct call_matcher *matcher, const struct evt_block *block, struct fault *fault)
{
    struct location_calls **state = array_at(&matcher->locations, block->location);
    if (!*state)
        *state = memory_zeroed(1, sizeof **state);
    matcher->state = *state;
    matcher->location = block->location;
    matcher->fault = fault;
    drop_output(matcher);
    if (!(matcher->state->put_off.count ? put_off_block(matcher, block) : match_block(matcher, block)))
        return false;
    if (block->last && matcher->state->put_off.count)
        return look_ahead(matcher);
    if (block->last)
        release_location(matcher, block->location);
    return true;
}

static void end_replay(struct call_matcher *matcher)
{
    matcher->is_replaying = false;
    lookahead_free(&matcher->lookahead);
    drop_output(matcher);
}

static void replay_next_block(struct call_matcher *matcher)
{
    const struct location_calls *state = matcher->state;
    const struct evt_block *block = NULL;
    if (matcher->replayed_blocks < state->put_off.count)
        block =
            evt_spool_get(matcher->spool, state->put_off.items[matcher->replayed_blocks++], matcher->fault);
    if (block && match_block(matcher, block))
        return;
    end_replay(matcher);
    release_location(matcher, matcher->location);
}

const struct evt_block *call_matcher_next(struct call_matcher *matcher)
{
    if (matcher->is_replaying && !matcher->input && matcher->next_output == matcher->output_count)
        replay_next_block(matcher);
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

void call_matcher_free(struct call_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->locations.count; i++)
        release_location(matcher, i);
    end_replay(matcher);
    for (size_t i = 0; i < matcher->outputs.count; i++)
        evt_block_free(&matcher->outputs.items[i]);
    array_free(&matcher->locations);
    array_free(&matcher->outputs);
    array_free(&matcher->crossing.calls);
    free(matcher);
}

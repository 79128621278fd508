#include "engine/window.h"

#include "engine/call_site.h"
#include "engine/place.h"

void window_open(struct window *window, struct evt_span span, const struct evt_trace *trace,
                 struct evt_writer *writer, uint32_t location)
{
    *window = (struct window){.first_time = EVT_TIME_LIMIT, .span = span, .trace = trace};
    window->phase = span.start >= span.end         ? WINDOW_PASSED
                    : span.start > -EVT_TIME_LIMIT ? WINDOW_NOT_REACHED
                                                   : WINDOW_INSIDE;
    if (window->phase != WINDOW_PASSED)
        evt_track_open(&window->track, writer, location);
}

void window_close(struct window *window)
{
    evt_track_close(&window->track);
    edge_state_free(&window->state);
    evt_block_free(&window->undecided);
    window->phase = WINDOW_PASSED;
}

/* Writes a whole block of the input, which then need not be encoded again. */
static void forward(struct window *window, const struct evt_block *block)
{
    evt_track_flush(&window->track);
    evt_write_block(window->track.writer, block);
    window->track.has_written = !block->last;
}

/* Takes records that all lie on the present side of the next edge. */
static void take_records(struct window *window, const struct evt_block *block, size_t first, size_t end)
{
    if (first == end)
        return;
    if (window->phase == WINDOW_NOT_REACHED || window->span.end < EVT_TIME_LIMIT)
        edge_state_follow_calls(&window->state, block, first, end);
    if (window->phase == WINDOW_NOT_REACHED)
        edge_state_follow_levels(&window->state, window->trace, block, first, end);
    else if (end - first == block->records.count && block != &window->undecided)
        forward(window, block);
    else
        for (size_t i = first; i < end; i++)
            evt_add_copy(&window->track, block, &block->records.items[i]);
}

static void take_undecided(struct window *window)
{
    take_records(window, &window->undecided, 0, window->undecided.records.count);
    evt_block_clear(&window->undecided);
}

/* An MPI rank computes between its calls. Where an edge of the window cuts that computation, a gap record
 * marks how far it reaches. */
static void mark_computation(struct window *window)
{
    const struct evt_location *location = &window->trace->locations.items[window->track.block.location];
    bool starts = window->phase == WINDOW_NOT_REACHED;
    int64_t edge = starts ? window->span.start : window->span.end;
    if (window->first_time < edge && !window->state.calls.count && !(starts && window->state.is_in_gap) &&
        realm_of(location) == REALM_CPU && trace_uses_mpi(window->trace))
        evt_add(&window->track, edge, EVT_GAP, EVT_NONE)->gap.ends = starts;
}

static void cross_edge(struct window *window)
{
    mark_computation(window);
    if (window->phase == WINDOW_INSIDE) {
        edge_state_cut(&window->state, &window->track, window->span.end);
        window->phase = WINDOW_PASSED;
        return;
    }
    edge_state_resume(&window->state, &window->track, window->span.start);
    window->phase = WINDOW_INSIDE;
    take_undecided(window);
}

/* How a block's records fall around an edge. */
struct split {
    size_t before_end; /* the records up to here lie before the edge */
    /* Those up to here are on the edge, and count as before it only if a leave follows. */
    size_t undecided_end;
};

static struct split split_at(const struct evt_block *block, size_t first, int64_t edge)
{
    const struct evt_record *records = block->records.items;
    size_t count = block->records.count, index = evt_first_after(block, first, edge - 1);
    struct split split = {.before_end = index};
    for (; index < count && records[index].time == edge && !evt_opens(records[index].kind); index++)
        if (evt_closes(records[index].kind))
            split.before_end = evt_attributes_end(block, index);
    split.undecided_end = index;
    return split;
}

/* Holds back the records on the edge until the next block shows their side. Returns false if the edge must be
 * crossed now. */
static bool hold_undecided(struct window *window, const struct evt_block *block, struct split split)
{
    size_t held = window->undecided.records.count + split.undecided_end - split.before_end;
    if (split.undecided_end < block->records.count || (held && block->last) || held > EVT_BLOCK_USUAL_RECORDS)
        return false;
    for (size_t i = split.before_end; i < split.undecided_end; i++)
        evt_block_copy(&window->undecided, block, &block->records.items[i]);
    return true;
}

static bool take_chosen(struct window *window, const struct evt_block *block)
{
    bool is_touched = false;
    for (size_t next = 0; window->phase != WINDOW_PASSED; cross_edge(window)) {
        bool is_inside = window->phase == WINDOW_INSIDE;
        struct split split = split_at(block, next, is_inside ? window->span.end : window->span.start);
        if (split.before_end > next)
            take_undecided(window);
        take_records(window, block, next, split.before_end);
        is_touched |= is_inside && (split.before_end > next || window->state.calls.count);
        next = split.before_end;
        if (hold_undecided(window, block, split))
            break;
    }
    if (block->last || window->phase == WINDOW_PASSED)
        window_close(window);
    return is_touched;
}

/* Ends the window for a location that is known to go on past it, although no record there was chosen. */
static bool pass_end(struct window *window)
{
    bool is_touched = window->phase != WINDOW_PASSED && window->state.calls.count;
    while (window->phase != WINDOW_PASSED)
        cross_edge(window);
    window_close(window);
    return is_touched;
}

bool window_take(struct window *window, const struct evt_block *block, const struct evt_block *chosen)
{
    size_t count = block->records.count;
    if (count)
        window->first_time = min_i64(window->first_time, block->records.items[0].time);
    bool is_touched = take_chosen(window, chosen);
    if (count && block->records.items[count - 1].time > window->span.end)
        is_touched |= pass_end(window);
    return is_touched;
}

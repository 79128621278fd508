#include "analysis/pattern/pattern_marker.h"

#include <math.h>

#include "evt/calls.h"

enum { MIN_REPEATS = 3 };

/* An enclosing marker holds this much of the time that anything repeats in. */
static const double enclosing_share = 0.5;

/* Any other recurs over nearly as much time as the best does. */
static const double recurring_share = 0.8;

/* A sum, less the part that its few largest terms make: (n - 1) / n of it for n equal terms, none for one. */
struct even_sum {
    double sum, squares;
};

static void even_add(struct even_sum *even, int64_t term)
{
    even->sum += (double)term;
    even->squares += (double)term * (double)term;
}

static double even_part(struct even_sum even)
{
    return even.sum > 0 ? even.sum - even.squares / even.sum : 0;
}

/* The calls of one region at one depth. */
struct candidate {
    uint32_t row, depth;
    uint64_t calls;
    int64_t last_start;
    struct even_sum gaps, lengths;
    bool has_children;
};

struct survey {
    ARRAY(struct candidate)
    candidates; /* in the order first called, after one for the outside of all calls */
    struct map numbers;
    uint64_t calls;
    struct evt_span span;
    bool qualifies; /* it has a call, of the region asked for if any */
};

struct surveyor {
    const struct pattern_request *request;
    ARRAY(struct survey) surveys; /* by location */
    struct call_walker walker;
    uint32_t lowest_rank; /* that qualifies so far */
};

static uint32_t count_call(struct survey *survey, uint32_t row, uint32_t parent, int64_t start)
{
    survey->candidates.items[parent].has_children = true;
    uint32_t depth = survey->candidates.items[parent].depth + 1;
    uint32_t number = map_number(&survey->numbers, map_pair(row, depth)) + 1;
    if (number == survey->candidates.count)
        *array_push(&survey->candidates) =
            (struct candidate){.row = row, .depth = depth, .last_start = start};
    struct candidate *candidate = &survey->candidates.items[number];
    even_add(&candidate->gaps, start - candidate->last_start);
    candidate->last_start = start;
    candidate->calls++;
    return number;
}

static bool is_wanted(const struct surveyor *surveyor, const struct evt_location *location)
{
    const struct pattern_request *request = surveyor->request;
    return !location->lane && location->rank <= surveyor->lowest_rank &&
           (request->rank == EVT_NONE || location->rank == request->rank) &&
           (request->thread == EVT_NONE || location->thread == request->thread);
}

static void survey_block(struct surveyor *surveyor, const struct evt_trace *trace,
                         const struct evt_block *block)
{
    struct survey *survey = array_at(&surveyor->surveys, block->location);
    if (!survey->candidates.count) {
        array_extend(&survey->candidates, 1);
        survey->span.start = block->records.items[0].time;
    }
    survey->span.end = block->records.items[block->records.count - 1].time;
    const char *start = surveyor->request->start;
    uint32_t wanted = start ? evt_find_row(trace, start) : EVT_NONE;
    const struct block_calls *found = calls_of(&surveyor->walker, block);
    for (struct call *call = found->calls + found->first_new; call < found->calls + found->count; call++) {
        uint32_t row = trace->row_of.items[call->region];
        call->tag = count_call(survey, row, found->calls[call->parent].tag, call->start);
        survey->qualifies |= !start || row == wanted;
    }
    for (const struct call *call = found->calls + 1; call < found->calls + found->count; call++)
        if (call_has_ended(call))
            even_add(&survey->candidates.items[call->tag].lengths, call->end - call->start);
    survey->calls += found->count - found->first_new;
    if (survey->qualifies)
        surveyor->lowest_rank = trace->locations.items[block->location].rank;
}

/* In the lowest rank: a CPU thread before a GPU stream, then the one with most calls. */
static uint32_t choose_location(const struct surveyor *surveyor, const struct evt_trace *trace)
{
    uint32_t *sorted = evt_sorted_locations(trace);
    uint32_t best = EVT_NONE;
    for (size_t i = 0; i < trace->locations.count; i++) {
        uint32_t id = sorted[i];
        const struct evt_location *location = &trace->locations.items[id];
        if (id >= surveyor->surveys.count || !surveyor->surveys.items[id].qualifies ||
            !is_wanted(surveyor, location))
            continue;
        int order = best == EVT_NONE ? -1 : COMPARE(location->kind, trace->locations.items[best].kind);
        if (order < 0 ||
            (order == 0 && surveyor->surveys.items[id].calls > surveyor->surveys.items[best].calls))
            best = id;
    }
    free(sorted);
    return best;
}

static void take_named(const struct survey *survey, uint32_t row, struct marker *marker)
{
    marker->row = row;
    marker->depth = UINT32_MAX;
    marker->is_once_a_phase = true;
    for (size_t i = 1; i < survey->candidates.count; i++) {
        const struct candidate *candidate = &survey->candidates.items[i];
        if (candidate->row == row) {
            marker->calls += candidate->calls;
            marker->depth = (uint32_t)min_size(marker->depth, candidate->depth);
        }
    }
}

/* The outermost call that encloses the work, or else the rarest that recurs throughout it. */
static void take_best(const struct survey *survey, struct marker *marker)
{
    const struct candidate *first = survey->candidates.items + 1;
    const struct candidate *end = survey->candidates.items + survey->candidates.count;
    double widest = 0;
    for (const struct candidate *candidate = first; candidate < end; candidate++)
        widest = fmax(widest, even_part(candidate->gaps));

    const struct candidate *enclosing = NULL;
    const struct candidate *recurring = NULL;
    for (const struct candidate *candidate = first; candidate < end; candidate++) {
        if (candidate->calls < MIN_REPEATS)
            continue;
        if (candidate->has_children && even_part(candidate->lengths) >= enclosing_share * widest &&
            (!enclosing || candidate->depth < enclosing->depth))
            enclosing = candidate;
        if (even_part(candidate->gaps) >= recurring_share * widest &&
            (!recurring || candidate->calls < recurring->calls))
            recurring = candidate;
    }
    const struct candidate *best = enclosing && (!recurring || enclosing->depth <= recurring->depth ||
                                                 enclosing->calls <= recurring->calls)
                                       ? enclosing
                                       : recurring;
    if (!best)
        return;
    marker->row = best->row;
    marker->depth = best->depth;
    marker->calls = best->calls;
    marker->is_once_a_phase = best == enclosing;
}

static void surveyor_free(struct surveyor *surveyor)
{
    for (size_t i = 0; i < surveyor->surveys.count; i++) {
        array_free(&surveyor->surveys.items[i].candidates);
        map_free(&surveyor->surveys.items[i].numbers);
    }
    array_free(&surveyor->surveys);
    call_walker_free(&surveyor->walker);
}

bool marker_choose(struct feed *feed, const struct pattern_request *request, struct marker *marker,
                   struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    struct surveyor surveyor = {.request = request, .lowest_rank = EVT_NONE};
    const struct evt_block *block;
    while (feed_next(feed, &block))
        if (block->records.count && is_wanted(&surveyor, &trace->locations.items[block->location]))
            survey_block(&surveyor, trace, block);

    *marker = (struct marker){.location = choose_location(&surveyor, trace), .row = EVT_NONE};
    if (marker->location < surveyor.surveys.count) {
        const struct survey *survey = &surveyor.surveys.items[marker->location];
        marker->thread_time = survey->span.end - survey->span.start;
        if (request->start)
            take_named(survey, evt_find_row(trace, request->start), marker);
        else
            take_best(survey, marker);
    }
    surveyor_free(&surveyor);
    return feed_ok(feed, fault);
}

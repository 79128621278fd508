#include "analysis/pattern/pattern_marker.h"

#include <math.h>

#include "engine/lifetime.h"
#include "engine/roles.h"

enum { MIN_REPEATS = 3 };

/* A marker that encloses the work must hold this share of the time in which anything repeats. */
static const double enclosing_share = 0.5;

/* Any other marker must recur over this share of the time that the best one covers. */
static const double recurring_share = 0.8;

/* A loop that holds less than this share of the computation is only a part of the phase. An exchange with
 * each neighbour is an example. */
static const double inner_share = 0.25;

/* A sum that discounts its few largest terms. For n equal terms it is (n - 1) / n of the plain sum, and for a
 * single term it is 0. */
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

/* A candidate for the marker stands for the calls of one symbol at one depth. A cycle leads from one of these
 * calls to the next. */
struct candidate {
    uint32_t region, depth;
    uint64_t calls;
    int64_t last_start;
    struct even_sum gaps, lengths;
    bool has_children, is_test;

    uint64_t last_call;    /* the position of its last call among the thread's calls */
    int64_t last_work;     /* the thread's time outside MPI until that call */
    int64_t work;          /* the time outside MPI in all its cycles */
    uint64_t tightest;     /* the fewest calls in a cycle */
    uint64_t tight_cycles; /* the number of cycles that have so few calls */
    int64_t tight_work;
};

/* A call's tag is the number of its candidate. */
struct survey {
    /* In the order of their first calls, after one that stands for the outside of all calls. */
    ARRAY(struct candidate) candidates;
    struct map numbers;
    uint64_t calls;
    int64_t mpi_time;
    struct lifetime lifetime;
};

static void count_cycle(struct candidate *candidate, uint64_t distance, int64_t work)
{
    if (!candidate->tight_cycles || distance < candidate->tightest) {
        candidate->tightest = distance;
        candidate->tight_cycles = 0;
        candidate->tight_work = 0;
    }
    candidate->tight_cycles += distance == candidate->tightest;
    candidate->tight_work += distance == candidate->tightest ? work : 0;
    candidate->work += work;
}

static uint32_t count_call(const struct visit *visit, const struct call *call)
{
    struct survey *survey = visit->location;
    struct candidate *parent = &survey->candidates.items[visit->tags[call->parent]];
    parent->has_children = true;
    uint32_t depth = parent->depth + 1;
    uint32_t number =
        map_number(&survey->numbers, map_pair(call_symbol(visit->trace, call->region), depth)) + 1;
    if (number == survey->candidates.count)
        *array_push(&survey->candidates) =
            (struct candidate){.region = call->region,
                               .depth = depth,
                               .last_start = call->start,
                               .is_test = roles_of(&visit->trace->regions.items[call->region]) & ROLE_TESTS};
    struct candidate *candidate = &survey->candidates.items[number];
    int64_t work = call->start - survey->mpi_time;
    if (candidate->calls++)
        count_cycle(candidate, survey->calls - candidate->last_call, work - candidate->last_work);
    even_add(&candidate->gaps, call->start - candidate->last_start);
    candidate->last_start = call->start;
    candidate->last_call = survey->calls++;
    candidate->last_work = work;
    return number;
}

static bool is_mpi(const struct evt_trace *trace, const struct call *call)
{
    return call->region != EVT_NONE && trace->regions.items[call->region].category == EVT_CLASS_MPI;
}

static bool is_wanted(const struct visit *visit)
{
    const struct marker_search *search = visit->result;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    return !location->lane && location->rank <= search->lowest_rank &&
           (search->rank == EVT_NONE || location->rank == search->rank) &&
           (search->thread == EVT_NONE || location->thread == search->thread);
}

/* Unless a marker was asked for, any rank with a call will do. So the other threads can skip all higher
 * ranks. */
static void settle_rank(const struct visit *visit)
{
    struct marker_search *search = visit->result;
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    if (search->start.list.count || visit->calls->count == 1 || rank >= search->lowest_rank)
        return;
    pthread_mutex_lock(&search->lock);
    search->lowest_rank = (uint32_t)min_size(search->lowest_rank, rank);
    pthread_mutex_unlock(&search->lock);
}

static bool survey_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct survey *survey = visit->location;
    if (!is_wanted(visit))
        return true;
    array_extend(&survey->candidates, 1);
    lifetime_take(&survey->lifetime, visit->block);
    settle_rank(visit);
    const struct call *calls = visit->calls->calls;
    for (uint32_t i = 1; i < visit->calls->count; i++) {
        if (i >= visit->calls->first_new)
            visit->tags[i] = count_call(visit, &calls[i]);
        if (!call_has_ended(&calls[i]))
            continue;
        even_add(&survey->candidates.items[visit->tags[i]].lengths, calls[i].end - calls[i].start);
        if (is_mpi(visit->trace, &calls[i]) && !is_mpi(visit->trace, &calls[calls[i].parent]))
            survey->mpi_time += calls[i].end - calls[i].start;
    }
    return true;
}

static void take_named(const struct visit *visit, struct marker *marker)
{
    const struct survey *survey = visit->location;
    marker->depth = UINT32_MAX;
    marker->is_once_a_phase = true;
    for (size_t i = 1; i < survey->candidates.count; i++) {
        const struct candidate *candidate = &survey->candidates.items[i];
        if (!name_patterns_match(&((struct marker_search *)visit->result)->start,
                                 visit->trace->regions.items[candidate->region].name))
            continue;
        marker->region = marker->calls ? marker->region : candidate->region;
        marker->calls += candidate->calls;
        marker->depth = (uint32_t)min_size(marker->depth, candidate->depth);
    }
}

static bool has_inner_loop(const struct candidate *candidate)
{
    return (double)candidate->tight_work < inner_share * (double)candidate->work;
}

/* Returns how often the thread came to the call, not counting the repeats of an inner loop. */
static uint64_t rounds_of(const struct candidate *candidate)
{
    return candidate->calls - (has_inner_loop(candidate) ? candidate->tight_cycles : 0);
}

/* A call site is one place in the program, so the site with the most rounds lies in the innermost loop that
 * holds the computation. A name without a site may stand for many places, and then the rarest name is the
 * safest choice. */
static bool recurs_better(const struct evt_trace *trace, const struct candidate *a, const struct candidate *b)
{
    bool a_has_site = symbol_has_site(call_symbol(trace, a->region)) && !a->is_test;
    bool b_has_site = symbol_has_site(call_symbol(trace, b->region)) && !b->is_test;
    if (a_has_site != b_has_site)
        return a_has_site;
    return a_has_site ? rounds_of(a) > rounds_of(b) : a->calls < b->calls;
}

/* Chooses the outermost call that encloses the work, or else the best call that recurs throughout the
 * work. */
static void take_best(const struct evt_trace *trace, const struct survey *survey, struct marker *marker)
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
            (!recurring || recurs_better(trace, candidate, recurring)))
            recurring = candidate;
    }
    const struct candidate *best = enclosing && (!recurring || enclosing->depth <= recurring->depth ||
                                                 enclosing->calls <= recurring->calls)
                                       ? enclosing
                                       : recurring;
    if (!best)
        return;
    bool goes_by_rounds = best != enclosing && symbol_has_site(call_symbol(trace, best->region));
    marker->region = best->region;
    marker->depth = best->depth;
    marker->calls = goes_by_rounds ? rounds_of(best) : best->calls;
    marker->inner_distance = goes_by_rounds && has_inner_loop(best) ? best->tightest : 0;
    marker->is_once_a_phase = best == enclosing;
}

/* It prefers the lowest rank, then a CPU thread to a GPU stream, and then the thread with the most calls. */
static bool is_better_thread(const struct evt_trace *trace, const struct marker *marker,
                             const struct marker *best)
{
    if (best->location == EVT_NONE)
        return true;
    const struct evt_location *a = &trace->locations.items[marker->location];
    const struct evt_location *b = &trace->locations.items[best->location];
    int order = COMPARE(map_pair(a->rank, a->kind), map_pair(b->rank, b->kind));
    order = order ? order : COMPARE(best->thread_calls, marker->thread_calls);
    return (order ? order : evt_compare_locations(a, b)) < 0;
}

static bool propose_marker(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct marker_search *search = visit->result;
    const struct survey *survey = visit->location;
    if (!survey->calls || !is_wanted(visit))
        return true;
    struct marker marker = {.location = visit->block->location,
                            .region = EVT_NONE,
                            .thread_calls = survey->calls,
                            .thread_time = survey->lifetime.span.end - survey->lifetime.span.start};
    if (search->start.list.count)
        take_named(visit, &marker);
    else
        take_best(visit->trace, survey, &marker);
    pthread_mutex_lock(&search->lock);
    if ((marker.calls || !search->start.list.count) &&
        is_better_thread(visit->trace, &marker, &search->best)) {
        search->best = marker;
        search->lowest_rank =
            (uint32_t)min_size(search->lowest_rank, visit->trace->locations.items[marker.location].rank);
    }
    pthread_mutex_unlock(&search->lock);
    return true;
}

static void free_survey(void *location)
{
    struct survey *survey = location;
    array_free(&survey->candidates);
    map_free(&survey->numbers);
}

struct pass marker_pass(struct marker_search *search)
{
    search->best.location = search->best.region = EVT_NONE;
    search->lowest_rank = EVT_NONE;
    return (struct pass){.needs = PASS_CALLS | PASS_NO_MESSAGES,
                         .result = search,
                         .location_size = sizeof(struct survey),
                         .take_block = survey_block,
                         .end_location = propose_marker,
                         .free_location = free_survey};
}

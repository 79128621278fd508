/* For one wait, compare what the late location and the waiting one did since they last met. The wait is
 * shared out over the regions in which the late one took longer and over its own waits, which pass their part
 * on. So waits are handled last first, in the reverse order of a replay. */
#include "analysis/waits/causes.h"

#include "analysis/waits/replay.h"
#include "engine/frames.h"

/* Operations to look back through, on both locations together. It keeps the time linear. */
enum { LOOK_BACK = 128 };

struct passed_wait {
    uint32_t operation;
    int64_t length;
};

struct tracer {
    struct wait_graph *graph;
    struct wait_causes *causes;
    struct map places;  /* a rank and a row to their cause */
    struct paged order; /* the operations that waited, as the replay ended them */
    struct paged
        inherited; /* by operation: later waiting that its wait caused; SETTLED once it is shared out */
    uint32_t wait_count;
    struct ledger excess; /* of the late location over the waiting one, by row plus 1 */
    ARRAY(struct passed_wait) passed;
};

enum { SETTLED = -1, PLACES_AHEAD = 16 };

static int64_t no_gap(void *context, uint32_t id, const struct operation *operation)
{
    (void)context, (void)id, (void)operation;
    return 0;
}

static void list_wait(void *context, uint32_t id, const struct operation *operation, int64_t end)
{
    (void)end;
    struct tracer *tracer = context;
    if (operation_waited(operation))
        *(uint32_t *)paged_change(&tracer->order, tracer->wait_count++) = id;
}

/* Whether an earlier operation of one location brought it in step with the other, whose operation of about
 * that time is `other`. */
static bool brings_in_step(struct wait_graph *graph, const struct operation *operation,
                           const struct operation *other, uint32_t other_location)
{
    if (operation->pattern == WAIT_IDLE)
        return true;
    if (operation_waited(operation) && graph_operation(graph, operation->cause)->location == other_location)
        return true;
    return other && operation->flags & other->flags & OPERATION_MEETS && operation->node == other->node &&
           operation->until == other->until;
}

static int64_t last_meeting(struct wait_graph *graph, const struct operation *waiter,
                            const struct operation *late)
{
    uint32_t ids[] = {waiter->previous, late->previous};
    uint32_t locations[] = {waiter->location, late->location};
    for (int steps = 0; ids[0] || ids[1]; steps++) {
        const struct operation *sides[] = {ids[0] ? graph_operation(graph, ids[0]) : NULL,
                                           ids[1] ? graph_operation(graph, ids[1]) : NULL};
        int later = !sides[0] || (sides[1] && sides[1]->until > sides[0]->until);
        if (steps == LOOK_BACK || brings_in_step(graph, sides[later], sides[!later], locations[!later]))
            return sides[later]->until;
        ids[later] = sides[later]->previous;
    }
    return -EVT_TIME_LIMIT;
}

/* Only rows in which the late location spent time can have an excess, so it is added first. */
static inline void add_time(struct tracer *tracer, uint32_t row, int64_t time, bool is_late)
{
    if (is_late)
        ledger_add(&tracer->excess, row + 1, time);
    else
        tracer->excess.time.items[row + 1] -= min_i64(time, tracer->excess.time.items[row + 1]);
}

/* The shares have no times of their own, so a gap that begins before `since` counts in proportion. */
static void add_gap(struct tracer *tracer, uint32_t id, struct evt_span gap, int64_t since, bool is_late)
{
    struct wait_graph *graph = tracer->graph;
    if (gap.end <= since || gap.end == gap.start)
        return;
    struct share_range range = *(const struct share_range *)paged_get(&graph->share_ranges, id);
    double part = since <= gap.start ? 1 : (double)(gap.end - since) / (double)(gap.end - gap.start);
    for (uint64_t i = range.first, end = i + range.count; i < end; i++) {
        const struct share *share = paged_get(&graph->shares, i);
        add_time(tracer, share->row, part < 1 ? (int64_t)((double)share->time * part) : share->time, is_late);
    }
}

/* Adds what a location did from `since` to the start of an operation. */
static void add_activity(struct tracer *tracer, uint32_t id, int64_t since, bool is_late)
{
    struct wait_graph *graph = tracer->graph;
    struct operation later = *graph_operation(graph, id);
    for (int steps = 0; later.previous && steps <= LOOK_BACK; steps++) {
        struct operation earlier = *graph_operation(graph, later.previous);
        add_gap(tracer, id, (struct evt_span){earlier.end, later.start}, since, is_late);
        if (earlier.end <= since)
            return;
        id = later.previous;
        add_time(tracer, graph_row(graph, earlier.node), earlier.end - max_i64(earlier.until, since),
                 is_late);
        if (is_late && operation_waited(&earlier) && earlier.until > since &&
            *(const int64_t *)paged_get(&tracer->inherited, id) != SETTLED)
            *array_push(&tracer->passed) =
                (struct passed_wait){id, earlier.until - max_i64(earlier.start, since)};
        later = earlier;
    }
    if (!later.previous)
        add_gap(tracer, id, (struct evt_span){graph->strands.items[later.location].span.start, later.start},
                since, is_late);
}

static void blame(struct tracer *tracer, uint32_t rank, uint32_t row, int64_t direct, int64_t indirect)
{
    uint32_t index = map_number(&tracer->places, map_pair(rank, row));
    struct wait_cause *cause = array_at(&tracer->causes->list, index);
    cause->rank = rank;
    cause->row = row;
    cause->direct += direct;
    cause->indirect += indirect;
}

/* A cost that is being shared out in proportion to weights. */
struct cost_left {
    int64_t direct, indirect;
    double direct_rate, indirect_rate; /* for each nanosecond of weight */
};

static struct wait_cause take_part(struct cost_left *left, int64_t weight)
{
    struct wait_cause part = {
        .direct = min_i64(left->direct, (int64_t)((double)weight * left->direct_rate)),
        .indirect = min_i64(left->indirect, (int64_t)((double)weight * left->indirect_rate)),
    };
    left->direct -= part.direct;
    left->indirect -= part.indirect;
    return part;
}

/* The slot with the largest excess, or SIZE_MAX. Adds all excess to `total`. */
static size_t largest_excess(const struct tracer *tracer, int64_t *total)
{
    const struct evt_trace *trace = tracer->graph->trace;
    size_t largest = SIZE_MAX;
    int64_t most = 0;
    for (size_t i = 0; i < tracer->excess.used.count; i++) {
        uint32_t slot = tracer->excess.used.items[i];
        int64_t time = tracer->excess.time.items[slot];
        *total += time;
        if (time > most || (time == most && most &&
                            strcmp(row_name(trace, slot - 1), row_name(trace, (uint32_t)largest - 1)) < 0)) {
            largest = slot;
            most = time;
        }
    }
    return largest;
}

/* What rounding leaves goes to the largest part, so that the causes add up to the waits exactly. */
static void share_out(struct tracer *tracer, uint32_t rank, struct cost_left left)
{
    int64_t total = 0;
    size_t largest = largest_excess(tracer, &total);
    for (size_t i = 0; i < tracer->passed.count; i++)
        total += tracer->passed.items[i].length;
    left.direct_rate = (double)left.direct / (double)max_i64(total, 1);
    left.indirect_rate = (double)left.indirect / (double)max_i64(total, 1);
    for (size_t i = 0; i < tracer->passed.count; i++) {
        bool takes_rest = largest == SIZE_MAX && i + 1 == tracer->passed.count;
        struct wait_cause part = take_part(&left, tracer->passed.items[i].length);
        *(int64_t *)paged_change(&tracer->inherited, tracer->passed.items[i].operation) +=
            part.direct + part.indirect + (takes_rest ? left.direct + left.indirect : 0);
        if (takes_rest)
            return;
    }
    for (size_t i = 0; i < tracer->excess.used.count; i++) {
        uint32_t slot = tracer->excess.used.items[i];
        if (i + PLACES_AHEAD < tracer->excess.used.count)
            map_expect(&tracer->places, map_pair(rank, tracer->excess.used.items[i + PLACES_AHEAD] - 1));
        if (slot != largest && tracer->excess.time.items[slot]) {
            struct wait_cause part = take_part(&left, tracer->excess.time.items[slot]);
            blame(tracer, rank, slot - 1, part.direct, part.indirect);
        }
    }
    blame(tracer, rank, largest == SIZE_MAX ? EVT_NONE : (uint32_t)largest - 1, left.direct, left.indirect);
}

/* The waits that come next on this location are those of the operations before. */
static ALWAYS_INLINE void expect_earlier(struct tracer *tracer, uint32_t id)
{
    struct wait_graph *graph = tracer->graph;
    const struct share_range *range = paged_get(&graph->share_ranges, id);
    paged_expect(&graph->operations, id - GRAPH_LOOKAHEAD);
    paged_expect(&graph->operations, id - GRAPH_LOOKAHEAD - 1);
    paged_expect(&graph->share_ranges, id - 2 * GRAPH_LOOKAHEAD);
    paged_expect(&graph->shares, (uint64_t)range->first - (uint64_t)2 * GRAPH_LOOKAHEAD);
    paged_expect(&tracer->inherited, id - 2 * GRAPH_LOOKAHEAD);
}

static void trace_wait(struct tracer *tracer, uint32_t id)
{
    struct wait_graph *graph = tracer->graph;
    expect_earlier(tracer, id);
    struct operation waiter = *graph_operation(graph, id);
    struct operation late = *graph_operation(graph, waiter.cause);
    int64_t *inherited = paged_change(&tracer->inherited, id);
    struct cost_left cost = {.direct = waiter.until - waiter.start, .indirect = *inherited};
    *inherited = SETTLED;

    int64_t since = last_meeting(graph, &waiter, &late);
    add_activity(tracer, waiter.cause, since, true);
    add_activity(tracer, id, since, false);
    share_out(tracer, graph_rank(graph, late.location), cost);
    ledger_clear(&tracer->excess);
    tracer->passed.count = 0;
}

bool causes_find(struct wait_graph *graph, struct wait_causes *causes, struct fault *fault)
{
    struct tracer tracer = {.graph = graph, .causes = causes};
    graph_start_array(&tracer.order, sizeof(uint32_t));
    graph_start_array(&tracer.inherited, sizeof(int64_t));
    ledger_prepare(&tracer.excess, graph->trace);
    bool done = replay(graph, &(struct replay_rules){no_gap, list_wait, &tracer}, fault);
    while (done && tracer.wait_count)
        trace_wait(&tracer, *(const uint32_t *)paged_get(&tracer.order, --tracer.wait_count));
    done = done && paged_ok(&tracer.order, fault) && paged_ok(&tracer.inherited, fault) &&
           graph_ok(graph, fault);
    paged_free(&tracer.order);
    paged_free(&tracer.inherited);
    ledger_free(&tracer.excess);
    array_free(&tracer.passed);
    map_free(&tracer.places);
    return done;
}

void causes_free(struct wait_causes *causes)
{
    array_free(&causes->list);
    array_free(&causes->latenesses);
}

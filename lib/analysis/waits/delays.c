#include "analysis/waits/delays.h"

#include "base/text/text.h"

/* How many operations to look back through, on both locations together. The limit keeps the time linear. */
enum { LOOK_BACK = 128 };

/* What last_meeting needs to know of an operation. Its id is 0 before the first of a location. */
struct waypoint {
    int64_t until;
    uint32_t id, previous, node;
    bool meets;
};

static ALWAYS_INLINE struct waypoint waypoint_at(struct wait_graph *graph, uint32_t id)
{
    struct operation operation = graph_operation(graph, id);
    return (struct waypoint){id ? operation.until : INT64_MIN, id, operation.previous, operation.node,
                             operation.flags & OPERATION_MEETS};
}

/* Whether an operation has brought its location in step with another one, whose operation of about that time
 * is `other`. */
static ALWAYS_INLINE bool brings_in_step(struct wait_graph *graph, struct waypoint own, struct waypoint other,
                                         uint32_t other_location)
{
    struct operation operation = graph_operation(graph, own.id);
    if (operation.pattern == WAIT_IDLE)
        return !graph->strands.items[operation.location].has_gpu_work;
    return (own.meets && other.meets && own.node == other.node && own.until == other.until) ||
           (operation_waited(&operation) &&
            graph_operation(graph, operation.cause).location == other_location);
}

/* When two streams last met, which is when the latest collective kernel of either one ended. */
static int64_t last_meeting_of_streams(struct wait_graph *graph, uint32_t before_waiter, uint32_t before_late)
{
    int64_t latest = -EVT_TIME_LIMIT;
    const uint32_t ids[] = {before_waiter, before_late};
    for (size_t side = 0; side < COUNT_OF(ids); side++) {
        uint32_t id = ids[side];
        while (id && !(graph_operation(graph, id).flags & OPERATION_MEETS))
            id = graph_operation(graph, id).previous;
        latest = max_i64(latest, id ? graph_operation(graph, id).end : latest);
    }
    return latest;
}

/* When the two locations were last in step before these operations. */
static ALWAYS_INLINE int64_t last_meeting(struct wait_graph *graph, const struct operation *waiter,
                                          const struct operation *late)
{
    struct waypoint of_waiter = waypoint_at(graph, waiter->previous),
                    of_late = waypoint_at(graph, late->previous);
    for (int steps = 0; of_waiter.id || of_late.id; steps++) {
        if (of_late.until > of_waiter.until) {
            if (steps == LOOK_BACK || brings_in_step(graph, of_late, of_waiter, waiter->location))
                return of_late.until;
            of_late = waypoint_at(graph, of_late.previous);
        } else {
            if (steps == LOOK_BACK || brings_in_step(graph, of_waiter, of_late, late->location))
                return of_waiter.until;
            of_waiter = waypoint_at(graph, of_waiter.previous);
        }
    }
    return -EVT_TIME_LIMIT;
}

/* There can be an excess only where the late location spent time, so its times are added first, and those of
 * the waiting one are taken off. */
static ALWAYS_INLINE void add_time(struct delay_finder *finder, uint32_t activity, int64_t time, bool is_late)
{
    uint32_t group = finder->groups->of.items[activity];
    (is_late ? time_ledger_add : time_ledger_deduct)(&finder->in_groups, group, time);
    if (finder->has_sites)
        (is_late ? time_ledger_add : time_ledger_deduct)(&finder->in_regions, finder->region_of.items[group],
                                                         time);
}

/* It is not known when within a gap each activity ran, so a gap that begins before `since` counts in
 * proportion. */
static ALWAYS_INLINE void add_gap(struct delay_finder *finder, const struct operation *operation,
                                  int64_t start, int64_t since, bool is_late)
{
    if (operation->start <= since)
        return;
    if (operation->flags & OPERATION_HAS_SHARES) /* the gaps before this one come next */
        paged_expect(&finder->graph->shares, operation->before - 2 * GRAPH_LOOKAHEAD, 0);
    int64_t length = operation->start - start;
    double part = since <= start ? 1 : (double)(operation->start - since) / (double)length;
    for (struct gap gap = gap_before(operation, length); gap_next(finder->graph, &gap);)
        add_time(finder, gap.activity, part < 1 ? (int64_t)((double)gap.time * part) : gap.time, is_late);
}

/* Adds what a location did from `since` to the start of an operation. */
static ALWAYS_INLINE void add_activity(struct delay_finder *finder, uint32_t id, int64_t since, bool is_late)
{
    struct wait_graph *graph = finder->graph;
    struct operation later = graph_operation(graph, id);
    /* A kernel is late because of what it waited for, so its path is followed through the rank's streams and
     * threads. All of them cover the time since the last collective, which keeps the work linear. */
    bool is_kernel = graph_is_stream(graph, later.location);
    for (uint32_t steps = 0; later.previous && steps <= (is_kernel ? graph->id_count : LOOK_BACK); steps++) {
        struct operation earlier = graph_operation(graph, later.previous);
        add_gap(finder, &later, earlier.end, since, is_late);
        if (earlier.end <= since)
            return;
        add_time(finder, graph_activity(graph, &earlier), earlier.end - max_i64(earlier.until, since),
                 is_late);
        if (is_late && operation_waited(&earlier) && earlier.until > since)
            *array_push(&finder->delays->passed) =
                (struct passed_wait){later.previous, earlier.until - max_i64(earlier.start, since)};
        later = earlier;
        if (is_kernel && earlier.pattern == WAIT_IDLE && earlier.cause && earlier.until > since)
            later = graph_operation(graph, earlier.cause);
    }
    if (later.previous)
        return;
    const struct strand *strand = &graph->strands.items[later.location];
    add_gap(finder, &later, strand->span.start, since, is_late);
    /* A profiler is switched on in mid-run, when some ranks may be behind already. */
    int64_t late_start = strand->span.start - max_i64(since, finder->run_start);
    if (is_kernel && !strand->uses_mpi && late_start > 0)
        add_time(finder, ACTIVITY_BEFORE_RECORDING, late_start, is_late);
}

/* Ranks may run the same code between different calls. So only a region's excess as a whole counts, and its
 * sites share that in proportion to their own. */
static void limit_sites_to_regions(struct delay_finder *finder)
{
    struct time_ledger *excess = &finder->in_groups;
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t group = excess->used.items[i];
        time_ledger_add(&finder->group_sums, finder->region_of.items[group], excess->time.items[group]);
    }
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t group = excess->used.items[i], region = finder->region_of.items[group];
        int64_t whole = finder->in_regions.time.items[region], sum = finder->group_sums.time.items[region];
        if (sum > whole)
            excess->time.items[group] =
                (int64_t)((double)excess->time.items[group] * (double)whole / (double)sum);
    }
    time_ledger_clear(&finder->group_sums);
}

/* Fetches the earlier operations of a location into the cache, since their waits come next. */
static ALWAYS_INLINE void expect_earlier(const struct wait_graph *graph, uint32_t id)
{
    graph_expect(graph, id - GRAPH_LOOKAHEAD);
    graph_expect(graph, id - GRAPH_LOOKAHEAD - 1);
}

/* Moves the excesses that are left in the ledger to the list, and returns how many they are. */
static uint32_t list_excesses(struct delay_finder *finder, uint32_t location)
{
    struct time_ledger *ledger = &finder->in_groups;
    struct delays *delays = finder->delays;
    array_reserve(&delays->excesses, delays->excesses.count + ledger->used.count + 1);
    struct excess *excesses = delays->excesses.items + delays->excesses.count;
    uint32_t count = 0;
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t group = ledger->used.items[i];
        excesses[count] = (struct excess){location, group, ledger->time.items[group]};
        count += ledger->time.items[group] != 0;
        ledger->time.items[group] = 0;
    }
    ledger->used.count = 0;
    delays->excesses.count += count;
    return count;
}

void delays_add(struct delays *delays, struct delay_finder *finder, struct wait_graph *graph, uint32_t waiter)
{
    finder->graph = graph;
    finder->delays = delays;
    expect_earlier(graph, waiter);
    struct operation waiting = graph_operation(graph, waiter), late = graph_operation(graph, waiting.cause);
    int64_t since = graph_is_stream(graph, waiting.location)
                        ? last_meeting_of_streams(graph, waiting.previous, late.previous)
                        : last_meeting(graph, &waiting, &late);
    size_t passed_before = delays->passed.count;
    add_activity(finder, waiting.cause, since, true);
    add_activity(finder, waiter, since, false);
    if (finder->has_sites)
        limit_sites_to_regions(finder);
    time_ledger_clear(&finder->in_regions);
    uint32_t excess_count = list_excesses(finder, late.location);
    *array_push(&delays->list) =
        (struct delay){waiter, late.location, waiting.until - waiting.start,
                       (uint32_t)(delays->passed.count - passed_before), excess_count};
}

void delays_free(struct delays *delays)
{
    array_free(&delays->list);
    array_free(&delays->passed);
    array_free(&delays->excesses);
}

void delay_finder_start(struct delay_finder *finder, const struct wait_graph *graph,
                        const struct activity_groups *groups)
{
    *finder = (struct delay_finder){groups, graph_window(graph, true).start, groups->sites.keys.count > 0};
    time_ledger_prepare(&finder->in_groups, groups->list.count);
    if (!finder->has_sites)
        return;
    time_ledger_prepare(&finder->in_regions, groups->list.count);
    time_ledger_prepare(&finder->group_sums, groups->list.count);
    for (uint32_t group = 0, region = 0; group < groups->list.count; group++) {
        if (!text_equals(groups->list.items[group].name, groups->list.items[region].name))
            region = group;
        *array_push(&finder->region_of) = region;
    }
}

void delay_finder_free(struct delay_finder *finder)
{
    array_free(&finder->region_of);
    time_ledger_free(&finder->in_regions);
    time_ledger_free(&finder->in_groups);
    time_ledger_free(&finder->group_sums);
}

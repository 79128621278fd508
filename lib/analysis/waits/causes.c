/* For one wait, compare what the late location and the waiting one did since they last met. The wait is
 * shared out over the regions in which the late one took longer and over its own waits, which pass their part
 * on. So waits are handled last first, in the reverse order of a replay. */
#include "analysis/waits/causes.h"

#include "analysis/waits/ledger.h"
#include "analysis/waits/replay.h"
#include "base/text/text.h"

/* How many operations to look back through, on both locations together. The limit keeps the time linear. */
enum { LOOK_BACK = 128 };

struct passed_wait {
    uint32_t operation;
    int64_t length;
};

struct tracer {
    struct wait_graph *graph;
    const struct activity_groups *groups;
    struct wait_causes *causes;
    struct map cause_numbers; /* by party and group: an index into the list of causes */
    struct paged order;       /* the operations that waited, in the order in which the replay ended them */
    /* By operation: the later waiting that its own wait has caused. It is SETTLED once that has been shared
     * out. */
    struct paged inherited;
    uint32_t wait_count;
    int64_t run_start;
    bool has_sites;            /* the groups keep the sites of a region apart */
    ARRAY(uint32_t) region_of; /* by group: the first group of the same name */
    /* The excess of the late location over the waiting one, by region and by group. */
    struct time_ledger in_regions, in_groups, group_sums;
    ARRAY(struct passed_wait) passed;
};

enum { SETTLED = -1, CAUSES_AHEAD = 16 };

static void list_wait(void *context, uint32_t id, int64_t end)
{
    (void)end;
    struct tracer *tracer = context;
    struct operation operation = graph_operation(tracer->graph, id);
    if (operation_waited(&operation))
        *(uint32_t *)paged_change(&tracer->order, tracer->wait_count++) = id;
}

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
static ALWAYS_INLINE void add_time(struct tracer *tracer, uint32_t activity, int64_t time, bool is_late)
{
    uint32_t group = tracer->groups->of.items[activity];
    (is_late ? time_ledger_add : time_ledger_deduct)(&tracer->in_groups, group, time);
    if (tracer->has_sites)
        (is_late ? time_ledger_add : time_ledger_deduct)(&tracer->in_regions, tracer->region_of.items[group],
                                                         time);
}

/* It is not known when within a gap each activity ran, so a gap that begins before `since` counts in
 * proportion. */
static ALWAYS_INLINE void add_gap(struct tracer *tracer, const struct operation *operation, int64_t start,
                                  int64_t since, bool is_late)
{
    if (operation->start <= since)
        return;
    if (operation->flags & OPERATION_HAS_SHARES) /* the gaps before this one come next */
        paged_expect(&tracer->graph->shares, operation->before - 2 * GRAPH_LOOKAHEAD, 0);
    int64_t length = operation->start - start;
    double part = since <= start ? 1 : (double)(operation->start - since) / (double)length;
    for (struct gap gap = gap_before(operation, length); gap_next(tracer->graph, &gap);)
        add_time(tracer, gap.activity, part < 1 ? (int64_t)((double)gap.time * part) : gap.time, is_late);
}

/* Adds what a location did from `since` to the start of an operation. */
static ALWAYS_INLINE void add_activity(struct tracer *tracer, uint32_t id, int64_t since, bool is_late)
{
    struct wait_graph *graph = tracer->graph;
    struct operation later = graph_operation(graph, id);
    /* A kernel is late because of what it waited for, so its path is followed through the rank's streams and
     * threads. All of them cover the time since the last collective, which keeps the work linear. */
    bool is_kernel = graph_is_stream(graph, later.location);
    for (uint32_t steps = 0; later.previous && steps <= (is_kernel ? graph->id_count : LOOK_BACK); steps++) {
        struct operation earlier = graph_operation(graph, later.previous);
        add_gap(tracer, &later, earlier.end, since, is_late);
        if (earlier.end <= since)
            return;
        id = later.previous;
        add_time(tracer, graph_activity(graph, &earlier), earlier.end - max_i64(earlier.until, since),
                 is_late);
        if (is_late && operation_waited(&earlier) && earlier.until > since &&
            *(const int64_t *)paged_get(&tracer->inherited, id) != SETTLED)
            *array_push(&tracer->passed) =
                (struct passed_wait){id, earlier.until - max_i64(earlier.start, since)};
        later = earlier;
        if (is_kernel && earlier.pattern == WAIT_IDLE && earlier.cause && earlier.until > since)
            later = graph_operation(graph, earlier.cause);
    }
    if (later.previous)
        return;
    const struct strand *strand = &graph->strands.items[later.location];
    add_gap(tracer, &later, strand->span.start, since, is_late);
    /* A profiler is switched on in mid-run, when some ranks may be behind already. */
    int64_t late_start = strand->span.start - max_i64(since, tracer->run_start);
    if (is_kernel && !strand->uses_mpi && late_start > 0)
        add_time(tracer, ACTIVITY_BEFORE_RECORDING, late_start, is_late);
}

static uint32_t party_of(const struct tracer *tracer, uint32_t location)
{
    return tracer->causes->party_of ? tracer->causes->party_of[location]
                                    : graph_rank(tracer->graph, location);
}

static void blame(struct tracer *tracer, uint32_t location, uint32_t group, int64_t direct, int64_t indirect)
{
    uint32_t index = map_number(&tracer->cause_numbers, map_pair(party_of(tracer, location), group));
    struct wait_cause *cause = array_at(&tracer->causes->list, index);
    cause->rank = graph_rank(tracer->graph, location);
    cause->party = party_of(tracer, location);
    cause->group = group;
    cause->direct += direct;
    cause->indirect += indirect;
}

/* A cost that is being shared out in proportion to weights. */
struct cost_left {
    int64_t direct, indirect;
    double direct_rate, indirect_rate; /* the cost for each nanosecond of weight */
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

/* Ranks may run the same code between different calls. So only a region's excess as a whole counts, and its
 * sites share that in proportion to their own. */
static void limit_sites_to_regions(struct tracer *tracer)
{
    struct time_ledger *excess = &tracer->in_groups;
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t group = excess->used.items[i];
        time_ledger_add(&tracer->group_sums, tracer->region_of.items[group], excess->time.items[group]);
    }
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t group = excess->used.items[i], region = tracer->region_of.items[group];
        int64_t whole = tracer->in_regions.time.items[region], sum = tracer->group_sums.time.items[region];
        if (sum > whole)
            excess->time.items[group] =
                (int64_t)((double)excess->time.items[group] * (double)whole / (double)sum);
    }
    time_ledger_clear(&tracer->group_sums);
}

/* Returns the group with the largest excess, or EVT_NONE. It adds all of the excess to `total`. */
static uint32_t largest_excess(const struct tracer *tracer, int64_t *total)
{
    uint32_t largest = EVT_NONE;
    int64_t most = 0;
    for (size_t i = 0; i < tracer->in_groups.used.count; i++) {
        uint32_t group = tracer->in_groups.used.items[i];
        int64_t time = tracer->in_groups.time.items[group];
        *total += time;
        if (time > most || (time == most && most && group < largest)) {
            largest = group;
            most = time;
        }
    }
    return largest;
}

/* What rounding leaves goes to the largest part, so that the causes add up to the waits exactly. */
static void share_out(struct tracer *tracer, uint32_t location, struct cost_left left)
{
    int64_t total = 0;
    uint32_t largest = largest_excess(tracer, &total);
    for (size_t i = 0; i < tracer->passed.count; i++)
        total += tracer->passed.items[i].length;
    left.direct_rate = (double)left.direct / (double)max_i64(total, 1);
    left.indirect_rate = (double)left.indirect / (double)max_i64(total, 1);
    for (size_t i = 0; i < tracer->passed.count; i++) {
        bool takes_rest = largest == EVT_NONE && i + 1 == tracer->passed.count;
        struct wait_cause part = take_part(&left, tracer->passed.items[i].length);
        *(int64_t *)paged_change(&tracer->inherited, tracer->passed.items[i].operation) +=
            part.direct + part.indirect + (takes_rest ? left.direct + left.indirect : 0);
        if (takes_rest)
            return;
    }
    const struct time_ledger *excess = &tracer->in_groups;
    for (size_t i = 0; i < excess->used.count; i++) {
        uint32_t group = excess->used.items[i];
        if (i + CAUSES_AHEAD < excess->used.count)
            map_expect(&tracer->cause_numbers,
                       map_pair(party_of(tracer, location), excess->used.items[i + CAUSES_AHEAD]));
        if (group != largest && excess->time.items[group]) {
            struct wait_cause part = take_part(&left, excess->time.items[group]);
            blame(tracer, location, group, part.direct, part.indirect);
        }
    }
    blame(tracer, location, largest == EVT_NONE ? tracer->groups->of.items[ACTIVITY_OUTSIDE] : largest,
          left.direct, left.indirect);
}

/* Fetches the earlier operations of a location into the cache, since their waits come next. */
static ALWAYS_INLINE void expect_earlier(struct tracer *tracer, uint32_t id)
{
    graph_expect(tracer->graph, id - GRAPH_LOOKAHEAD);
    graph_expect(tracer->graph, id - GRAPH_LOOKAHEAD - 1);
    paged_expect(&tracer->inherited, id - 2 * GRAPH_LOOKAHEAD, 0);
}

static void trace_wait(struct tracer *tracer, uint32_t id)
{
    struct wait_graph *graph = tracer->graph;
    expect_earlier(tracer, id);
    struct operation waiter = graph_operation(graph, id);
    struct operation late = graph_operation(graph, waiter.cause);
    int64_t *inherited = paged_change(&tracer->inherited, id);
    struct cost_left cost = {.direct = waiter.until - waiter.start, .indirect = *inherited};
    *inherited = SETTLED;

    int64_t since = graph_is_stream(graph, waiter.location)
                        ? last_meeting_of_streams(graph, waiter.previous, late.previous)
                        : last_meeting(graph, &waiter, &late);
    add_activity(tracer, waiter.cause, since, true);
    add_activity(tracer, id, since, false);
    if (tracer->has_sites)
        limit_sites_to_regions(tracer);
    share_out(tracer, late.location, cost);
    time_ledger_clear(&tracer->in_groups);
    time_ledger_clear(&tracer->in_regions);
    tracer->passed.count = 0;
}

bool causes_find(struct wait_graph *graph, const struct activity_groups *groups, struct wait_causes *causes,
                 struct fault *fault)
{
    struct tracer tracer = {.graph = graph,
                            .groups = groups,
                            .causes = causes,
                            .has_sites = groups->sites.keys.count,
                            .run_start = graph_window(graph, true).start};
    graph_start_array(&tracer.order, sizeof(uint32_t));
    graph_start_array(&tracer.inherited, sizeof(int64_t));
    for (uint32_t group = 0, region = 0; group < groups->list.count; group++) {
        region =
            text_equals(groups->list.items[group].name, groups->list.items[region].name) ? region : group;
        *array_push(&tracer.region_of) = region;
    }
    struct time_ledger *ledgers[] = {&tracer.in_regions, &tracer.in_groups, &tracer.group_sums};
    for (size_t i = 0; i < COUNT_OF(ledgers); i++)
        time_ledger_prepare(ledgers[i], groups->list.count);
    bool done = replay(graph, &(struct scenario){.ended = list_wait, .context = &tracer, .is_logical = true},
                       NULL, fault);
    while (done && tracer.wait_count)
        trace_wait(&tracer, *(const uint32_t *)paged_get(&tracer.order, --tracer.wait_count));
    done = done && paged_ok(&tracer.order, fault) && paged_ok(&tracer.inherited, fault) &&
           graph_ok(graph, fault);
    paged_free(&tracer.order);
    paged_free(&tracer.inherited);
    for (size_t i = 0; i < COUNT_OF(ledgers); i++)
        time_ledger_free(ledgers[i]);
    array_free(&tracer.region_of);
    array_free(&tracer.passed);
    map_free(&tracer.cause_numbers);
    return done;
}

void causes_free(struct wait_causes *causes)
{
    array_free(&causes->list);
    array_free(&causes->latenesses);
}

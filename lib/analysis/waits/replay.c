/* Each location runs until it needs one that is further behind. That one then runs as far as it is needed,
 * and further for as long as nothing holds it up. */
#include "analysis/waits/replay.h"

#include "analysis/waits/changes.h"

/* Times are stored as their distance from this one, so that a stored 0 can mean that there is none yet. */
#define LONG_AGO (-EVT_TIME_LIMIT)

/* About how soon a GPU starts a job that was queued behind another. */
enum { QUEUED_JOB_DELAY_NS = 1000 };

enum { RUNNERS_AHEAD = 6, CACHED_RUNNERS = 256 };

/* Where a location stands in the replay. */
struct runner {
    int64_t start;      /* when its current operation has started */
    uint32_t current;   /* the operation that has started and not ended, or 0 at the end */
    uint32_t unchecked; /* the next of that operation's dependencies to look at, once it has been held up */
    bool is_running;    /* it is among the demands */
    uint32_t share;     /* where its last gap with several activities lies, as a hint for the cache */
    struct changes changes;
};

/* A location has to run until one of its operations has started. */
struct demand {
    uint32_t location, target;
};

struct replayer {
    struct wait_graph *graph;
    struct scenario scenario;
    struct runner *runners; /* by location */
    ARRAY(struct demand) demands;
    ARRAY(uint32_t) unvalued; /* room for latest_start */
    struct paged starts;      /* by operation */
    struct paged latest;      /* by dependency: the latest start in the list from there on */
};

/* When the last of the operations that another one needs started, in the replay and in the real run. */
struct readiness {
    int64_t replayed, real;
};

static inline int64_t time_at(struct paged *times, uint32_t id)
{
    return *(const int64_t *)paged_get(times, id) + LONG_AGO;
}

/* Returns the time as it has been stored. */
static inline int64_t set_time(struct paged *times, uint32_t id, int64_t time)
{
    int64_t *stored = paged_change(times, id);
    __builtin_prefetch(stored + 2 * GRAPH_LOOKAHEAD);
    return (*stored = max_i64(time - LONG_AGO, 1)) + LONG_AGO;
}

static inline bool is_lifted(const struct replayer *replayer, enum need need)
{
    return replayer->scenario.lifted >> need & 1;
}

/* The gap before the operation began at `real_since`, and now begins at `since`. */
static ALWAYS_INLINE void start_operation(struct replayer *replayer, struct runner *runner,
                                          const struct operation *operation, int64_t real_since,
                                          int64_t since)
{
    operation_expect(operation, GRAPH_LOOKAHEAD);
    int64_t gap = changed_gap(replayer->graph, &replayer->scenario, &runner->changes, operation,
                              operation->start - real_since);
    runner->current = operation->id;
    runner->share = operation->flags & OPERATION_HAS_SHARES ? operation->before : runner->share;
    runner->start = set_time(&replayer->starts, operation->id, since + gap);
}

static inline bool is_missing(struct replayer *replayer, enum need need, uint32_t source)
{
    return !is_lifted(replayer, need) && time_at(&replayer->starts, source) == LONG_AGO;
}

/* Lets the location of `source` run next. It returns false, and does nothing, if that would close a circle.
 */
static inline bool demand(struct replayer *replayer, uint32_t source)
{
    uint32_t location = graph_operation(replayer->graph, source).location;
    if (replayer->runners[location].is_running)
        return false;
    replayer->runners[location].is_running = true;
    *array_push(&replayer->demands) = (struct demand){location, source};
    return true;
}

/* Demands the next missing source in a list. Returns false if there is none left to demand. */
static bool demand_from_list(struct replayer *replayer, struct runner *runner, uint32_t list)
{
    for (list = runner->unchecked ? runner->unchecked : list;
         list && time_at(&replayer->latest, list) == LONG_AGO;) {
        struct dependency dependency = graph_dependency(replayer->graph, list);
        runner->unchecked = list;
        if (is_missing(replayer, dependency.need, dependency.source) && demand(replayer, dependency.source))
            return true;
        list = dependency.next;
    }
    runner->unchecked = 0;
    return false;
}

/* A source in a circle has not started. It is taken to move by the `shift` of the one that needs it. */
static inline int64_t start_of_source(struct replayer *replayer, enum need need, uint32_t source,
                                      int64_t shift)
{
    if (is_lifted(replayer, need))
        return LONG_AGO;
    int64_t start = time_at(&replayer->starts, source);
    if (LIKELY(start != LONG_AGO) || replayer->scenario.is_logical)
        return start;
    return graph_operation(replayer->graph, source).start + shift;
}

/* Finds the latest start in a list. It remembers the result along the list, so that the members of a
 * collective go through theirs only once in all. */
static int64_t latest_start(struct replayer *replayer, uint32_t list, int64_t shift)
{
    for (; list && time_at(&replayer->latest, list) == LONG_AGO;
         list = graph_dependency(replayer->graph, list).next)
        *array_push(&replayer->unvalued) = list;
    int64_t latest = list ? time_at(&replayer->latest, list) : LONG_AGO;
    while (replayer->unvalued.count) {
        list = replayer->unvalued.items[--replayer->unvalued.count];
        struct dependency dependency = graph_dependency(replayer->graph, list);
        latest = max_i64(latest, start_of_source(replayer, dependency.need, dependency.source, shift));
        set_time(&replayer->latest, list, latest);
    }
    return latest;
}

/* Finds when an operation's needs are met. It returns false if another location must run first, and demands
 * that one if the operation itself `is_demanded`. */
static ALWAYS_INLINE bool find_readiness(struct replayer *replayer, const struct operation *operation,
                                         int64_t shift, bool is_demanded, struct readiness *ready)
{
    uint32_t needed = operation->needed;
    if (operation->need == NEED_NOTHING) {
        *ready = (struct readiness){LONG_AGO, LONG_AGO};
    } else if (operation->need == NEED_LIST) {
        struct runner *runner = &replayer->runners[operation->location];
        *ready = (struct readiness){time_at(&replayer->latest, needed),
                                    graph_dependency(replayer->graph, needed).latest};
        if (ready->replayed == LONG_AGO) {
            if (!is_demanded || demand_from_list(replayer, runner, needed))
                return false;
            ready->replayed = latest_start(replayer, needed, shift);
        }
        runner->unchecked = 0;
    } else {
        if (is_missing(replayer, operation->need, needed) && (!is_demanded || demand(replayer, needed)))
            return false;
        *ready = (struct readiness){start_of_source(replayer, operation->need, needed, shift),
                                    graph_operation(replayer->graph, needed).start};
    }
    return true;
}

static ALWAYS_INLINE int64_t end_of(const struct replayer *replayer, const struct runner *runner,
                                    const struct operation *operation, struct readiness ready)
{
    int64_t start = runner->start;
    if (replayer->scenario.is_logical)
        return max_i64(start, ready.replayed);
    if (UNLIKELY(ready.real > operation->end))
        ready.replayed -= ready.real - operation->end; /* the clocks differ by at least this */
    /* A worker does not exist before it is first given work. */
    if (UNLIKELY(operation->pattern == WAIT_IDLE) && !operation->previous && operation->need != NEED_NOTHING)
        start = min_i64(start, ready.replayed + max_i64(operation->start - ready.real, 0));
    int64_t transfer = operation->end - min_i64(max_i64(ready.real, operation->start), operation->end);
    /* A job that now finds its stream busy makes its way to the device meanwhile. */
    if (UNLIKELY(operation->flags & OPERATION_AWAITS_JOB) && ready.real > operation->start)
        return max_i64(start + min_i64(transfer, QUEUED_JOB_DELAY_NS), ready.replayed + transfer);
    return max_i64(start, ready.replayed) +
           changed_transfer(replayer->graph, &replayer->scenario, &runner->changes, operation, transfer);
}

/* With thousands of ranks, the data of a location has left the cache by the time that it runs again. Ranks
 * mostly take their turns in falling order, which is that of the lists of dependencies. */
static ALWAYS_INLINE void expect_next_runners(struct replayer *replayer, uint32_t location)
{
    if (location < CACHED_RUNNERS)
        return;
    __builtin_prefetch(&replayer->runners[location - 2 * RUNNERS_AHEAD]);
    const struct runner *runner = &replayer->runners[location - RUNNERS_AHEAD];
    for (uint32_t ahead = 0; ahead < 4; ahead++)
        graph_expect(replayer->graph, runner->current + ahead);
    graph_expect(replayer->graph, runner->current - runner->current % SEGMENT_OPERATIONS);
    paged_expect(&replayer->starts, runner->current + 1, 0);
    paged_expect(&replayer->graph->shares, runner->share + GRAPH_LOOKAHEAD, 0);
    paged_expect(&replayer->graph->shares, runner->share + 2 * GRAPH_LOOKAHEAD, 0);
    const struct steps *steps = replayer->scenario.steps;
    if (steps && steps->count)
        paged_expect(&steps->stints, steps_index(steps, runner->changes.member, runner->changes.step + 1), 0);
}

static void serve_last_demand(struct replayer *replayer)
{
    const struct scenario *scenario = &replayer->scenario;
    struct demand last = replayer->demands.items[replayer->demands.count - 1];
    struct runner *runner = &replayer->runners[last.location];
    expect_next_runners(replayer, last.location);
    struct operation operation = graph_operation(replayer->graph, runner->current);
    while (runner->current) {
        bool is_demanded = operation.id < last.target;
        struct readiness ready;
        if (!find_readiness(replayer, &operation, runner->start - operation.start, is_demanded, &ready)) {
            if (is_demanded)
                return;
            break;
        }
        int64_t end = end_of(replayer, runner, &operation, ready), real_end = operation.end;
        if (scenario->ended)
            scenario->ended(scenario->context, operation.id, end);
        runner->current = operation.next;
        if (!operation.next)
            break;
        operation = graph_operation(replayer->graph, operation.next);
        start_operation(replayer, runner, &operation, real_end, end);
    }
    runner->is_running = false;
    replayer->demands.count--;
}

static int64_t gain_of(struct replayer *replayer)
{
    const struct wait_graph *graph = replayer->graph;
    bool whole_run = replayer->scenario.whole_run;
    int64_t end = LONG_AGO;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (graph_awaits(graph, location))
            end = max_i64(end, time_at(&replayer->starts, whole_run ? strand->last : strand->closing));
    }
    return end == LONG_AGO ? 0 : graph_window(graph, whole_run).end - end;
}

static void start_locations(struct replayer *replayer)
{
    struct wait_graph *graph = replayer->graph;
    const struct scenario *scenario = &replayer->scenario;
    struct steps *steps = scenario->steps;
    for (uint32_t member = 0; steps && steps->count && member < steps->members.count; member++)
        replayer->runners[steps->members.items[member]].changes =
            (struct changes){.member = member, .next_first = steps_stint(steps, member, 0).first};
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (!strand->first)
            continue;
        struct runner *runner = &replayer->runners[location];
        runner->changes.window =
            scenario->whole_run ? (struct evt_span){INT64_MIN, INT64_MAX} : strand->window;
        struct operation first = graph_operation(graph, strand->first);
        int64_t start = strand->span.start - (scenario->head_starts ? scenario->head_starts[location] : 0);
        start_operation(replayer, runner, &first, strand->span.start, scenario->is_logical ? 0 : start);
    }
}

bool replay(struct wait_graph *graph, const struct scenario *scenario, int64_t *gain, struct fault *fault)
{
    size_t count = graph->strands.count;
    struct replayer replayer = {graph, *scenario, memory_zeroed(count, sizeof(struct runner))};
    graph_start_array(graph, &replayer.starts, sizeof(int64_t));
    paged_start(&replayer.latest, sizeof(int64_t), PAGED_USUAL_MEMORY / 2);
    paged_enlarge_pages(&replayer.latest, count);
    start_locations(&replayer);
    uint32_t *locations = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < count; i++) {
        replayer.runners[locations[i]].is_running = true;
        *array_push(&replayer.demands) = (struct demand){locations[i], UINT32_MAX};
        while (replayer.demands.count)
            serve_last_demand(&replayer);
    }
    if (gain)
        *gain = gain_of(&replayer);
    bool done = paged_ok(&replayer.starts, fault) && paged_ok(&replayer.latest, fault) &&
                graph_ok(graph, fault) && (!scenario->steps || paged_ok(&scenario->steps->stints, fault));
    free(locations);
    free(replayer.runners);
    array_free(&replayer.demands);
    array_free(&replayer.unvalued);
    paged_free(&replayer.starts);
    paged_free(&replayer.latest);
    return done;
}

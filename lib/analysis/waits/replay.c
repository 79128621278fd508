/* Each location runs until it needs one that is further behind, which then runs as far as it is needed. */
#include "analysis/waits/replay.h"

/* Times are stored after this one, so that 0 can mean that there is none yet. */
#define LONG_AGO (-EVT_TIME_LIMIT)

/* About how soon a GPU starts a job that was queued behind another. */
enum { QUEUED_JOB_DELAY_NS = 1000 };

struct runner {
    uint32_t current;   /* the operation that has started and not ended; 0 at the end */
    uint32_t unchecked; /* the next of its dependencies to look at, once it has been held up */
    bool is_running;
};

struct demand {
    uint32_t location;
    uint32_t target; /* the operation that has to start */
};

struct replayer {
    struct wait_graph *graph;
    const struct replay_rules *rules;
    struct runner *runners;
    ARRAY(struct demand) demands;
    ARRAY(uint32_t) unvalued;
    struct paged starts; /* by operation */
    struct paged latest; /* by dependency: the latest start in the list from there on */
};

static inline struct dependency dependency_at(struct wait_graph *graph, uint32_t id)
{
    return *(const struct dependency *)paged_get(&graph->dependencies, id);
}

static inline int64_t time_at(struct paged *times, uint32_t id)
{
    return *(const int64_t *)paged_get(times, id) + LONG_AGO;
}

static inline void set_time(struct paged *times, uint32_t id, int64_t time)
{
    *(int64_t *)paged_change(times, id) = max_i64(time - LONG_AGO, 1);
}

/* When the last of the operations that it needs really started. */
static inline int64_t real_readiness(struct wait_graph *graph, const struct operation *operation)
{
    if (operation->need == NEED_NOTHING)
        return LONG_AGO;
    return operation->need == NEED_LIST ? dependency_at(graph, operation->needed).latest
                                        : graph_operation(graph, operation->needed)->start;
}

static inline int64_t transfer_after(const struct operation *operation, int64_t ready)
{
    return operation->end - min_i64(max_i64(ready, operation->start), operation->end);
}

static inline bool is_lifted(const struct replayer *replayer, enum need need)
{
    return replayer->rules->lifted >> need & 1;
}

static inline void start_operation(struct replayer *replayer, uint32_t id, int64_t real_since, int64_t since)
{
    const struct replay_rules *rules = replayer->rules;
    graph_expect(replayer->graph, id + GRAPH_LOOKAHEAD);
    paged_expect(&replayer->starts, id + 2 * GRAPH_LOOKAHEAD);
    struct operation operation = *graph_operation(replayer->graph, id);
    int64_t gap = operation.start - real_since;
    set_time(&replayer->starts, id,
             since + (rules->gap ? rules->gap(rules->context, id, &operation, gap) : gap));
}

/* Puts off the current location for that of `source`, unless that has started or would close a circle. */
static inline bool demand(struct replayer *replayer, enum need need, uint32_t source)
{
    if (is_lifted(replayer, need) || time_at(&replayer->starts, source) != LONG_AGO)
        return false;
    uint32_t location = graph_operation(replayer->graph, source)->location;
    if (replayer->runners[location].is_running)
        return false;
    replayer->runners[location].is_running = true;
    *array_push(&replayer->demands) = (struct demand){location, source};
    return true;
}

static inline bool is_held_up(struct replayer *replayer, struct runner *runner,
                              const struct operation *operation)
{
    if (operation->need != NEED_LIST)
        return operation->need != NEED_NOTHING && demand(replayer, operation->need, operation->needed);
    uint32_t list = runner->unchecked ? runner->unchecked : operation->needed;
    while (list && time_at(&replayer->latest, list) == LONG_AGO) {
        struct dependency dependency = dependency_at(replayer->graph, list);
        runner->unchecked = list;
        if (demand(replayer, dependency.need, dependency.source))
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
    if (LIKELY(start != LONG_AGO) || replayer->rules->is_logical)
        return start;
    return graph_operation(replayer->graph, source)->start + shift;
}

/* Remembers the result along the list, so that the members of a collective go through theirs once in all. */
static int64_t latest_start(struct replayer *replayer, uint32_t list, int64_t shift)
{
    for (; list && time_at(&replayer->latest, list) == LONG_AGO;
         list = dependency_at(replayer->graph, list).next)
        *array_push(&replayer->unvalued) = list;
    int64_t latest = list ? time_at(&replayer->latest, list) : LONG_AGO;
    while (replayer->unvalued.count) {
        list = replayer->unvalued.items[--replayer->unvalued.count];
        struct dependency dependency = dependency_at(replayer->graph, list);
        latest = max_i64(latest, start_of_source(replayer, dependency.need, dependency.source, shift));
        set_time(&replayer->latest, list, latest);
    }
    return latest;
}

static inline int64_t end_of(struct replayer *replayer, uint32_t id, const struct operation *operation)
{
    const struct replay_rules *rules = replayer->rules;
    int64_t start = time_at(&replayer->starts, id);
    int64_t ready = LONG_AGO;
    if (operation->need == NEED_LIST)
        ready = latest_start(replayer, operation->needed, start - operation->start);
    else if (operation->need != NEED_NOTHING)
        ready = start_of_source(replayer, operation->need, operation->needed, start - operation->start);
    if (rules->is_logical)
        return max_i64(start, ready);

    int64_t really_ready = real_readiness(replayer->graph, operation);
    if (UNLIKELY(really_ready > operation->end))
        ready -= really_ready - operation->end; /* the clocks differ by at least this */
    /* A worker does not exist before it is first given work. */
    if (!operation->previous && operation->pattern == WAIT_IDLE && operation->need != NEED_NOTHING)
        start = min_i64(start, ready + max_i64(operation->start - really_ready, 0));
    int64_t transfer = transfer_after(operation, really_ready);
    /* A job that now finds its stream busy makes its way to the device meanwhile. */
    if (UNLIKELY(operation->flags & OPERATION_AWAITS_JOB) && really_ready > operation->start)
        return max_i64(start + min_i64(transfer, QUEUED_JOB_DELAY_NS), ready + transfer);
    return max_i64(start, ready) +
           (rules->transfer ? rules->transfer(rules->context, id, operation, transfer) : transfer);
}

static void serve_last_demand(struct replayer *replayer)
{
    const struct replay_rules *rules = replayer->rules;
    struct demand last = replayer->demands.items[replayer->demands.count - 1];
    struct runner *runner = &replayer->runners[last.location];
    while (runner->current && runner->current < last.target) {
        struct operation operation = *graph_operation(replayer->graph, runner->current);
        if (is_held_up(replayer, runner, &operation))
            return;
        int64_t end = end_of(replayer, runner->current, &operation);
        if (rules->ended)
            rules->ended(rules->context, runner->current, &operation, end);
        runner->current = operation.next;
        if (operation.next)
            start_operation(replayer, operation.next, operation.end, end);
    }
    runner->is_running = false;
    replayer->demands.count--;
}

static int64_t gain_of(struct replayer *replayer)
{
    const struct wait_graph *graph = replayer->graph;
    bool whole_run = replayer->rules->whole_run;
    int64_t end = LONG_AGO;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (graph_awaits(graph, location))
            end = max_i64(end, time_at(&replayer->starts, whole_run ? strand->last : strand->closing));
    }
    return end == LONG_AGO ? 0 : graph_window(graph, whole_run).end - end;
}

bool replay(struct wait_graph *graph, const struct replay_rules *rules, int64_t *gain, struct fault *fault)
{
    size_t count = graph->strands.count;
    struct replayer replayer = {
        .graph = graph, .rules = rules, .runners = memory_zeroed(count, sizeof(struct runner))};
    graph_start_array(&replayer.starts, sizeof(int64_t));
    paged_start(&replayer.latest, sizeof(int64_t), PAGED_USUAL_MEMORY / 2);
    for (uint32_t location = 0; location < count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        replayer.runners[location].current = strand->first;
        int64_t start = strand->span.start - (rules->head_starts ? rules->head_starts[location] : 0);
        if (strand->first)
            start_operation(&replayer, strand->first, strand->span.start, rules->is_logical ? 0 : start);
    }

    uint32_t *locations = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < count; i++) {
        replayer.runners[locations[i]].is_running = true;
        *array_push(&replayer.demands) = (struct demand){locations[i], UINT32_MAX};
        while (replayer.demands.count)
            serve_last_demand(&replayer);
    }
    if (gain)
        *gain = gain_of(&replayer);
    bool done =
        paged_ok(&replayer.starts, fault) && paged_ok(&replayer.latest, fault) && graph_ok(graph, fault);
    free(locations);
    free(replayer.runners);
    array_free(&replayer.demands);
    array_free(&replayer.unvalued);
    paged_free(&replayer.starts);
    paged_free(&replayer.latest);
    return done;
}

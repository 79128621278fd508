/* Each location runs until it needs one that is further behind, which then runs as far as it is needed. */
#include "analysis/waits/replay.h"

struct runner {
    uint32_t current; /* the operation that has started and not ended; 0 at the end */
    bool is_running;
};

struct demand {
    uint32_t location;
    uint32_t target;     /* the operation that has to start; 0 to run to the end */
    uint32_t dependency; /* the next to check for the current operation */
};

struct replayer {
    struct wait_graph *graph;
    const struct replay_rules *rules;
    struct runner *runners;
    ARRAY(struct demand) demands;
    ARRAY(uint32_t) unvalued;
    struct paged starts; /* by operation */
    struct paged latest; /* by dependency: 1 plus the latest start in the list from there on; 0 if unknown */
};

static uint32_t first_dependency(struct replayer *replayer, uint32_t id)
{
    return *(const uint32_t *)paged_get(&replayer->graph->lists, id);
}

static struct dependency dependency_at(struct replayer *replayer, uint32_t id)
{
    return *(const struct dependency *)paged_get(&replayer->graph->dependencies, id);
}

static int64_t number_at(struct paged *numbers, uint32_t id)
{
    return *(const int64_t *)paged_get(numbers, id);
}

static void start_operation(struct replayer *replayer, uint32_t location, uint32_t id, int64_t free_since)
{
    replayer->runners[location].current = id;
    graph_expect(replayer->graph, id + GRAPH_LOOKAHEAD);
    paged_expect(&replayer->starts, id + GRAPH_LOOKAHEAD);
    if (id)
        *(int64_t *)paged_change(&replayer->starts, id) =
            free_since +
            replayer->rules->gap(replayer->rules->context, id, graph_operation(replayer->graph, id));
}

/* Remembers the result along the list, so that the members of a collective go through theirs once in all. */
static int64_t latest_start(struct replayer *replayer, uint32_t list)
{
    for (; list && !number_at(&replayer->latest, list); list = dependency_at(replayer, list).next)
        *array_push(&replayer->unvalued) = list;
    int64_t latest = list ? number_at(&replayer->latest, list) - 1 : 0;
    while (replayer->unvalued.count) {
        list = replayer->unvalued.items[--replayer->unvalued.count];
        latest = max_i64(latest, number_at(&replayer->starts, dependency_at(replayer, list).source));
        *(int64_t *)paged_change(&replayer->latest, list) = latest + 1;
    }
    return latest;
}

static void end_operation(struct replayer *replayer, uint32_t location)
{
    uint32_t id = replayer->runners[location].current;
    int64_t end = latest_start(replayer, first_dependency(replayer, id));
    end = max_i64(end, number_at(&replayer->starts, id));
    struct operation operation = *graph_operation(replayer->graph, id);
    replayer->rules->ended(replayer->rules->context, id, &operation, end);
    start_operation(replayer, location, operation.next, end);
}

static bool has_started(const struct runner *runner, uint32_t id)
{
    return !runner->current || (id && runner->current >= id);
}

static void demand(struct replayer *replayer, uint32_t location, uint32_t target)
{
    struct runner *runner = &replayer->runners[location];
    if (has_started(runner, target) || runner->is_running)
        return;
    runner->is_running = true;
    *array_push(&replayer->demands) =
        (struct demand){location, target, first_dependency(replayer, runner->current)};
}

static void serve_last_demand(struct replayer *replayer)
{
    struct demand *last = &replayer->demands.items[replayer->demands.count - 1];
    if (last->dependency && !number_at(&replayer->latest, last->dependency)) {
        struct dependency needed = dependency_at(replayer, last->dependency);
        last->dependency = needed.next;
        demand(replayer, graph_operation(replayer->graph, needed.source)->location, needed.source);
        return;
    }
    struct runner *runner = &replayer->runners[last->location];
    end_operation(replayer, last->location);
    if (has_started(runner, last->target)) {
        runner->is_running = false;
        replayer->demands.count--;
    } else {
        last->dependency = first_dependency(replayer, runner->current);
    }
}

bool replay(struct wait_graph *graph, const struct replay_rules *rules, struct fault *fault)
{
    size_t count = graph->strands.count;
    struct replayer replayer = {
        .graph = graph, .rules = rules, .runners = memory_zeroed(count, sizeof(struct runner))};
    graph_start_array(&replayer.starts, sizeof(int64_t));
    graph_start_array(&replayer.latest, sizeof(int64_t));
    for (uint32_t location = 0; location < count; location++)
        start_operation(&replayer, location, graph->strands.items[location].first, 0);

    uint32_t *locations = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < count; i++)
        for (demand(&replayer, locations[i], 0); replayer.demands.count;)
            serve_last_demand(&replayer);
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

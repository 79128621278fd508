#include "analysis/waits/states.h"

#include <pthread.h>

struct summer {
    enum view_by by;
    const uint32_t *groups;
    pthread_mutex_t lock; /* guards the two fields below */
    struct wait_states *states;
    struct interner keys;
};

/* The waits of one location. */
struct own_states {
    struct wait_graph *graph;
    const uint32_t *groups;
    struct map numbers; /* by pattern and group: an index into the list */
    ARRAY(struct wait_state) list;
};

static void add_to_state(struct wait_state *state, const struct wait_state *more)
{
    state->time += more->time;
    state->longest = max_i64(state->longest, more->longest);
    state->count += more->count;
    state->wrong_order += more->wrong_order;
}

static void add_wait(struct own_states *own, enum wait_pattern pattern, uint32_t node, int64_t time,
                     bool in_wrong_order)
{
    uint32_t group = own->groups[node];
    uint32_t index = map_number(&own->numbers, map_pair(pattern, group));
    struct wait_state *state = array_at(&own->list, index);
    state->pattern = pattern;
    state->group = group;
    add_to_state(state,
                 &(struct wait_state){
                     .time = time, .longest = time, .count = 1, .wrong_order = in_wrong_order ? time : 0});
}

/* `oldest_to_come` is when the oldest message was sent that the location receives after this operation. */
static __attribute__((noinline)) void add_waits(struct own_states *own, uint32_t id, int64_t oldest_to_come)
{
    struct wait_graph *graph = own->graph;
    struct operation operation = graph_operation(graph, id);
    if (operation.first_cause) {
        int64_t first_until = graph_operation(graph, operation.first_cause).start;
        add_wait(own, operation.pattern, operation.node, operation.until - first_until, false);
        operation.until = first_until;
        operation.cause = operation.first_cause;
        operation.pattern = operation.first_pattern;
    }
    /* The cause started when the wait ended, unless the clocks let it seem to start after the whole call. */
    bool in_wrong_order =
        operation.pattern == WAIT_LATE_SENDER &&
        oldest_to_come < (operation.until < operation.end ? operation.until
                                                          : graph_operation(graph, operation.cause).start);
    add_wait(own, operation.pattern, operation.node, operation.until - operation.start, in_wrong_order);
}

/* It goes backwards, so that it knows the oldest message that is still to be received. */
static void sum_strand(struct own_states *own, const struct strand *strand)
{
    struct wait_graph *graph = own->graph;
    int64_t oldest_to_come = INT64_MAX;
    for (uint32_t id = strand->last; id;) {
        struct operation operation = graph_operation(graph, id);
        operation_expect(&operation, -8 * GRAPH_LOOKAHEAD);
        if (operation_waited(&operation))
            add_waits(own, id, oldest_to_come);
        uint32_t send = graph->quality.messages ? *(const uint32_t *)paged_get(&graph->oldest_sends, id) : 0;
        if (send)
            oldest_to_come = min_i64(oldest_to_come, graph_operation(graph, send).start);
        id = operation.previous;
    }
}

static void merge_state(struct summer *summer, const struct wait_state *state)
{
    uint32_t key[] = {state->pattern, state->group, state->place.id};
    uint32_t index = interner_add(&summer->keys, key, sizeof key);
    if (index == summer->states->list.count)
        *array_push(&summer->states->list) = *state;
    else
        add_to_state(&summer->states->list.items[index], state);
}

static bool sum_location(struct wait_graph *graph, void *context, size_t location, unsigned worker,
                         struct fault *fault)
{
    (void)worker, (void)fault;
    struct summer *summer = context;
    struct own_states own = {graph, summer->groups};
    sum_strand(&own, &graph->strands.items[location]);
    pthread_mutex_lock(&summer->lock);
    for (size_t i = 0; i < own.list.count; i++) {
        own.list.items[i].place = place_of(graph->trace, summer->by, (uint32_t)location);
        merge_state(summer, &own.list.items[i]);
    }
    pthread_mutex_unlock(&summer->lock);
    map_free(&own.numbers);
    array_free(&own.list);
    return true;
}

bool states_sum(struct wait_graph *graph, enum view_by by, const uint32_t *groups, struct wait_states *states,
                struct fault *fault)
{
    struct summer summer = {by, groups, PTHREAD_MUTEX_INITIALIZER, states};
    bool done = graph_run(graph, graph->strands.count, graph->jobs, sum_location, &summer, fault);
    interner_free(&summer.keys);
    return done;
}

#include "analysis/waits/states.h"

struct summer {
    struct wait_graph *graph;
    enum view_by by;
    const uint32_t *groups;
    struct wait_states *states;
    struct interner places;
    struct map by_site; /* of the current location: a pattern and a node to their state */
};

static uint32_t find_state(struct summer *summer, const struct operation *operation)
{
    struct wait_state state = {
        .pattern = operation->pattern,
        .group = summer->groups[operation->node],
        .place = place_of(summer->graph->trace, summer->by, operation->location),
    };
    uint32_t key[] = {state.pattern, state.group, state.place.id};
    uint32_t index = interner_add(&summer->places, key, sizeof key);
    if (index == summer->states->list.count)
        *array_push(&summer->states->list) = state;
    return index;
}

static void add_wait(struct summer *summer, const struct operation *operation, bool in_wrong_order)
{
    uint64_t site = map_pair(operation->pattern, operation->node);
    uint32_t index = map_get(&summer->by_site, site);
    if (index == MAP_ABSENT) {
        index = find_state(summer, operation);
        map_put(&summer->by_site, site, index);
    }
    struct wait_state *state = &summer->states->list.items[index];
    int64_t time = operation->until - operation->start;
    state->time += time;
    state->longest = max_i64(state->longest, time);
    state->count++;
    state->wrong_order += in_wrong_order ? time : 0;
}

static void add_waits(struct summer *summer, uint32_t id, struct operation operation, int64_t oldest_to_come)
{
    struct wait_graph *graph = summer->graph;
    if (operation.flags & OPERATION_WAITS_TWICE) {
        struct first_wait first = *(const struct first_wait *)paged_get(&graph->first_waits, id);
        struct operation rest = operation;
        operation.until = rest.start = graph_operation(graph, first.cause)->start;
        operation.cause = first.cause;
        operation.pattern = first.pattern;
        add_wait(summer, &rest, false);
    }
    add_wait(summer, &operation,
             operation.pattern == WAIT_LATE_SENDER &&
                 oldest_to_come < graph_operation(graph, operation.cause)->start);
}

/* Backwards, so that the oldest message still to be received is known. */
static void sum_strand(struct summer *summer, const struct strand *strand)
{
    struct wait_graph *graph = summer->graph;
    int64_t oldest_to_come = INT64_MAX;
    for (uint32_t id = strand->last; id;) {
        graph_expect(graph, id - 4 * GRAPH_LOOKAHEAD);
        const struct operation *operation = graph_operation(graph, id);
        if (operation_waited(operation))
            add_waits(summer, id, *operation, oldest_to_come);
        uint32_t send = *(const uint32_t *)paged_get(&graph->oldest_sends, id);
        if (send)
            oldest_to_come = min_i64(oldest_to_come, graph_operation(graph, send)->start);
        id = operation->previous;
    }
    map_free(&summer->by_site);
}

void states_sum(struct wait_graph *graph, enum view_by by, const uint32_t *groups, struct wait_states *states)
{
    struct summer summer = {.graph = graph, .by = by, .groups = groups, .states = states};
    for (size_t location = 0; location < graph->strands.count; location++)
        sum_strand(&summer, &graph->strands.items[location]);
    interner_free(&summer.places);
}

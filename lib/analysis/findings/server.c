#include "analysis/findings/server.h"

/* A worker is judged by its first operations, and must have got a few answers in them. */
enum { SAMPLED_OPERATIONS = 1024, FEWEST_ANSWERS = 3 };

/* How many of the master's operations may lie between a request and its answer. */
enum { LOOK_BACK = 4 };

/* Whether the last message that the sender received before this send came from `worker`. */
static bool answers(struct wait_graph *graph, uint32_t send, uint32_t worker)
{
    uint32_t id = send;
    for (int steps = 0; steps < LOOK_BACK && (id = graph_operation(graph, id).previous); steps++) {
        struct operation earlier = graph_operation(graph, id);
        if (earlier.need == NEED_SEND)
            return graph_operation(graph, earlier.needed).location == worker;
    }
    return false;
}

/* Returns the one location that the worker receives from, if three quarters of those messages are answers.
 * Otherwise it returns EVT_NONE. */
static uint32_t server_of(struct wait_graph *graph, uint32_t worker)
{
    uint32_t server = EVT_NONE, id = graph->strands.items[worker].first;
    int receives = 0, answered = 0;
    for (int seen = 0; id && seen < SAMPLED_OPERATIONS; seen++) {
        struct operation operation = graph_operation(graph, id);
        id = operation.next;
        if (operation.need != NEED_SEND)
            continue;
        uint32_t sender = graph_operation(graph, operation.needed).location;
        if (receives++ && sender != server)
            return EVT_NONE;
        server = sender;
        answered += answers(graph, operation.needed, worker);
    }
    return answered >= FEWEST_ANSWERS && 4 * answered >= 3 * receives ? server : EVT_NONE;
}

uint32_t server_find(struct wait_graph *graph)
{
    /* Of two ranks that exchange messages, neither is the master. */
    if (graph->leaders.count < 3)
        return EVT_NONE;
    uint32_t server = server_of(graph, graph->leaders.items[0]);
    server = server == EVT_NONE ? graph->leaders.items[0] : server;
    for (size_t i = 0; i < graph->leaders.count; i++)
        if (graph->leaders.items[i] != server && server_of(graph, graph->leaders.items[i]) != server)
            return EVT_NONE;
    return server;
}

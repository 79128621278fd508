/* A run cannot get shorter than any one chain of operations in it. So we follow one chain back from the end
 * of the run, along the waits that the scenario keeps, and add up what the scenario can take out of it. */
#include "analysis/waits/replay.h"

/* The need behind a kind of wait. */
static enum need need_of(enum wait_pattern pattern)
{
    switch (pattern) {
    case WAIT_LATE_SENDER:
    case WAIT_LATE_BROADCAST:
    case WAIT_EARLY_SCAN:
        return NEED_SEND;
    case WAIT_LATE_RECEIVER:
        return NEED_RECEIVE;
    case WAIT_ABSENT_RECEIVER:
    case WAIT_ABSENT_SENDER:
        return NEED_PROGRESS;
    default:
        return NEED_MEMBER;
    }
}

/* When the last of the operations that it needs started, or its own start if it needs none. */
static int64_t real_readiness(struct wait_graph *graph, const struct operation *operation)
{
    if (operation->need == NEED_LIST)
        return graph_dependency(graph, operation->needed).latest;
    return operation->need == NEED_NOTHING ? operation->start
                                           : graph_operation(graph, operation->needed).start;
}

static bool can_shrink(const struct scenario *scenario, uint32_t activity)
{
    return scenario->factors && scenario->factors[activity] < 1;
}

/* The operation at whose start the run ends, or 0. */
static uint32_t find_end(const struct wait_graph *graph)
{
    int64_t end = graph_window(graph, false).end;
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (graph_awaits(graph, location) && graph->strands.items[location].window.end == end)
            return graph->strands.items[location].closing;
    return 0;
}

bool replay_can_gain(struct wait_graph *graph, const struct scenario *scenario, int64_t wanted)
{
    int64_t most = 0;
    for (uint32_t id = find_end(graph); id && most < wanted;) {
        struct operation later = graph_operation(graph, id);
        for (struct gap gap = gap_before(&later, later.start - graph_gap_start(graph, id));
             gap_next(graph, &gap);)
            most += can_shrink(scenario, gap.activity) ? gap.time : 0;
        id = later.previous;
        if (!id)
            break;
        struct operation earlier = graph_operation(graph, id);
        /* A replay has rules of its own for idle workers and GPU jobs. */
        if (earlier.pattern == WAIT_IDLE || earlier.flags & OPERATION_AWAITS_JOB)
            return true;
        int64_t ready = min_i64(max_i64(real_readiness(graph, &earlier), earlier.start), earlier.end);
        most += can_shrink(scenario, graph_activity(graph, &earlier)) ? earlier.end - ready : 0;
        bool follows_cause = operation_waited(&earlier) && earlier.until < earlier.end &&
                             !(scenario->lifted >> need_of(earlier.pattern) & 1);
        most += ready - (follows_cause ? earlier.until : earlier.start);
        id = follows_cause ? earlier.cause : id;
    }
    return most >= wanted;
}

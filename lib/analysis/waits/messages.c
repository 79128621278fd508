/* Late senders and late receivers. */
#include "analysis/waits/build.h"

static void keep_oldest_send(struct wait_graph *graph, uint32_t receive, uint32_t send)
{
    uint32_t *oldest = paged_change(&graph->oldest_sends, receive);
    if (!*oldest || graph_operation(graph, send)->start < graph_operation(graph, *oldest)->start)
        *oldest = send;
}

static void join_receive(struct wait_graph *graph, uint32_t receive, uint32_t send)
{
    int64_t sent = graph_operation(graph, send)->start;
    int64_t received = graph_operation(graph, receive)->end;
    if (sent > received)
        tally_add(&graph->quality.early_receives, sent - received);
    graph_cover(graph, receive, 0);
    graph_offer_wait(graph, receive, WAIT_LATE_SENDER, send);
    graph_depend(graph, receive, send);
    if (graph->parts & GRAPH_SEND_ORDER)
        keep_oldest_send(graph, receive, send);
}

/* A send that returned before its receive was posted was buffered, and depends on nothing. */
static void join_send(struct wait_graph *graph, uint32_t send, uint32_t post)
{
    graph_cover(graph, send, 0);
    if (!post)
        return;
    int64_t posted = graph_operation(graph, post)->start;
    const struct operation *sending = graph_operation(graph, send);
    if (sending->start < posted && posted < sending->end && !(sending->flags & OPERATION_NEVER_WAITS)) {
        graph_offer_wait(graph, send, WAIT_LATE_RECEIVER, post);
        graph_depend(graph, send, post);
    }
}

bool join_messages(struct wait_graph *graph, struct pairing *messages, struct fault *fault)
{
    struct wait_quality *quality = &graph->quality;
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(messages, &pair, fault)) == STEP_ITEM) {
        const struct involvement *send = pair.send;
        const struct involvement *receive = pair.receive;
        if (pair.sequence == 0) {
            quality->ambiguous_ends++;
        } else if (!send || !receive) {
            ++*(send ? &quality->unmatched_sends : &quality->unmatched_receives);
        } else {
            quality->messages++;
            join_receive(graph, receive->completed, send->began);
            if (send->completed)
                join_send(graph, send->completed, receive->began);
        }
    }
    return step == STEP_END;
}

/* Guesses which call received each send, where a recorder leaves out the ends of nonblocking receives. */
#include "analysis/waits/join/messages.h"

/* When more sends to one rank than this are under way, the oldest is forgotten. */
enum { MOST_UNDER_WAY = 64 };

struct guesser {
    struct message_joiner *joiner;
    uint32_t next;                              /* the receiver's first operation that has not been served */
    struct lone_send under_way[MOST_UNDER_WAY]; /* a ring, in the order of their starts */
    size_t first, count;
};

static inline void take_guess(struct message_joiner *joiner, uint32_t receive, int64_t start,
                              const struct lone_send *send)
{
    joiner->quality.guessed_messages++;
    joiner->quality.unmatched_sends--;
    if (send->is_large || send->start > start) {
        struct message_end sent = send_end(send->in, send->start, send->is_large);
        join_ends(joiner, &sent, &(struct message_end){.in.completed = receive}, true);
        return;
    }
    /* A small message that was there already does not explain why the call took long. */
    depend_on_send(joiner, receive, send->in.began);
    if (send->in.completed)
        graph_cover(joiner->graph, send->in.completed, 0, &joiner->quality);
}

/* A call that was under way when sends began is taken to have waited for the last of them. Any other call
 * takes the oldest send, and one that completes all its requests takes every send. */
static inline void serve_call(struct guesser *guesser, const struct operation *call)
{
    size_t newest = guesser->first + guesser->count - 1;
    bool takes_all = call->flags & OPERATION_COMPLETES_ALL;
    bool takes_newest = !takes_all && guesser->under_way[newest % MOST_UNDER_WAY].start > call->start;
    do {
        guesser->count--;
        size_t taken = takes_newest ? newest : guesser->first++;
        take_guess(guesser->joiner, call->id, call->start, &guesser->under_way[taken % MOST_UNDER_WAY]);
    } while (takes_all && guesser->count);
}

/* Serves the calls that end before `time`. */
static ALWAYS_INLINE void serve_calls_before(struct guesser *guesser, int64_t time)
{
    struct wait_graph *graph = guesser->joiner->graph;
    while (guesser->next) {
        struct operation call = graph_call(graph, guesser->next);
        if (call.end >= time)
            return;
        guesser->next = call.next;
        graph_expect(graph, call.id + 8 * GRAPH_LOOKAHEAD);
        if (call.flags & OPERATION_LACKS_RECORDS && guesser->count)
            serve_call(guesser, &call);
    }
}

bool guess_receives(struct message_joiner *joiner, struct sorter *lone_sends, uint32_t first,
                    struct fault *fault)
{
    struct guesser guesser = {joiner, first};
    const void *item;
    enum step step;
    while ((step = sorter_next(lone_sends, &item, NULL, fault)) == STEP_ITEM) {
        const struct lone_send *send = item;
        graph_expect(joiner->graph, send->in.began + 8 * GRAPH_LOOKAHEAD);
        serve_calls_before(&guesser, send->start);
        if (guesser.count == MOST_UNDER_WAY)
            guesser.first++, guesser.count--;
        guesser.under_way[(guesser.first + guesser.count++) % MOST_UNDER_WAY] = *send;
    }
    serve_calls_before(&guesser, INT64_MAX);
    return step == STEP_END;
}

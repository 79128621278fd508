/* Guesses which call received each send, where a recorder leaves out the ends of nonblocking receives. */
#include "analysis/waits/join/messages.h"
#include "base/order.h"

/* When more sends to one rank than this are under way, the oldest is forgotten. */
enum { MOST_UNDER_WAY = 64 };

/* The bundler numbers lone sends by their start, in units of 2 to this power of nanoseconds. So each of its
 * windows covers about 2 ms. */
enum { TIME_UNIT_BITS = 16, LONE_SENDS_MEMORY = 8 << 20 };

void keep_lone_send(struct message_joiner *joiner, const struct message_end *send)
{
    if (joiner->first_to_guess == MAP_ABSENT)
        return;
    if (!joiner->lone_sends)
        joiner->lone_sends = bundler_new(sizeof *send, LONE_SENDS_MEMORY);
    struct serial_key key = {.number = send_start(send) >> TIME_UNIT_BITS};
    *(struct message_end *)bundler_add(joiner->lone_sends, &key) = *send;
}

struct guesser {
    struct message_joiner *joiner;
    uint32_t next; /* the receiver's first operation that has not been served */
    struct message_end under_way[MOST_UNDER_WAY]; /* a ring, in the order of their starts */
    size_t first, count;
};

static inline void take_guess(struct message_joiner *joiner, uint32_t receive, int64_t start,
                              const struct message_end *send)
{
    joiner->quality.guessed_messages++;
    joiner->quality.unmatched_sends--;
    if (joiner->graph->quality.lacks_ranks)
        doubt_call(joiner, receive);
    if (send_is_large(send) || send_start(send) > start) {
        join_ends(joiner, send, &(struct message_end){.in.completed = receive}, true);
        return;
    }
    /* A small message that was there already does not explain why the call took long. */
    depend_on_send(joiner, receive, send->in.began);
    if (send->in.completed)
        cover_call(joiner, send->in.completed);
}

/* A call that was under way when sends began is taken to have waited for the last of them. Any other call
 * takes the oldest send, and one that completes all its requests takes every send. */
static ALWAYS_INLINE void serve_call(struct guesser *guesser, const struct operation *call)
{
    size_t newest = guesser->first + guesser->count - 1;
    bool takes_all = call->flags & OPERATION_COMPLETES_ALL;
    bool takes_newest = !takes_all && send_start(&guesser->under_way[newest % MOST_UNDER_WAY]) > call->start;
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
        operation_expect(&call, 8 * GRAPH_LOOKAHEAD);
        if (call.flags & OPERATION_LACKS_RECORDS && guesser->count)
            serve_call(guesser, &call);
    }
}

static inline void take_send(struct guesser *guesser, const struct message_end *send)
{
    serve_calls_before(guesser, send_start(send));
    if (guesser->count == MOST_UNDER_WAY)
        guesser->first++, guesser->count--;
    guesser->under_way[(guesser->first + guesser->count++) % MOST_UNDER_WAY] = *send;
}

/* The sends of one unit of time come by sender, and are put in the order of their starts here. */
static void take_window(struct guesser *guesser, const struct bundler_window *window, struct order *order)
{
    for (size_t i = 0; i < window->count; i++)
        graph_expect(guesser->joiner->graph,
                     ((const struct message_end *)window->items[i].item)->in.completed + 1);
    for (uint32_t next = 0; next < window->count;) {
        order->count = 0;
        for (int64_t unit = window->items[next].number;
             next < window->count && window->items[next].number == unit; next++)
            order_add(order, order_rising(send_start(window->items[next].item)), next);
        order_sort(order);
        for (size_t i = 0; i < order->count; i++)
            take_send(guesser, window->items[order->items[i].index].item);
    }
}

bool guess_receives(struct message_joiner *joiner, struct fault *fault)
{
    if (!joiner->lone_sends)
        return true;
    struct guesser guesser = {joiner, joiner->first_to_guess};
    struct order order = {0};
    struct bundler_window window;
    enum step step;
    while ((step = bundler_next(joiner->lone_sends, &window, fault)) == STEP_ITEM)
        take_window(&guesser, &window, &order);
    serve_calls_before(&guesser, INT64_MAX);
    array_free(&order);
    bundler_free(joiner->lone_sends);
    joiner->lone_sends = NULL;
    return step == STEP_END;
}

/* Waits for the other end of a message. */
#include "analysis/waits/join/arrivals.h"

/* How many operations to look through for the time that a partner spent outside MPI. */
enum { LOOK_BACK = 32 };

/* The operations of a message are fetched into the cache this many messages ahead. */
enum { ARRIVAL_LOOKAHEAD = 16 };

/* How many sends to one rank may be under way before the oldest is forgotten. */
enum { MOST_UNDER_WAY = 64 };

/* A wait for a partner that was outside MPI. */
struct absence {
    uint32_t waiter, cause;
    enum wait_pattern pattern;
};

/* These are offered last, so that the usual waits keep their lengths. */
struct absences {
    struct paged list;
    uint64_t count;
};

static void keep_oldest_send(struct wait_graph *graph, uint32_t receive, uint32_t send)
{
    uint32_t *oldest = paged_change(&graph->oldest_sends, receive);
    if (!*oldest || graph_operation(graph, send).start < graph_operation(graph, *oldest).start)
        *oldest = send;
}

static void await_send(struct wait_graph *graph, uint32_t receive, uint32_t send)
{
    graph_cover(graph, receive, 0);
    graph_offer_wait(graph, receive, WAIT_LATE_SENDER, send);
    graph_depend(graph, receive, NEED_SEND, send);
}

/* A probe that ended well before the send began has found another message. A little before, the clocks
 * differ. */
static bool can_have_found(struct wait_graph *graph, uint32_t id, int64_t sent)
{
    struct operation probe = graph_operation(graph, id);
    return sent - probe.end <= (probe.end - probe.start) / 16;
}

static void join_receive(struct wait_graph *graph, const struct message_end *receive, uint32_t send)
{
    int64_t sent = graph_operation(graph, send).start;
    int64_t received = graph_operation(graph, receive->in.completed).end;
    if (sent > received)
        tally_add(&graph->quality.early_receives, sent - received);
    if (receive->probe && receive->probe != receive->in.completed &&
        can_have_found(graph, receive->probe, sent))
        await_send(graph, receive->probe, send);
    await_send(graph, receive->in.completed, send);
}

/* A send that returned before its receive was posted was buffered, and depends on nothing. */
static void join_send(struct wait_graph *graph, uint32_t send, uint32_t post)
{
    int64_t posted = graph_operation(graph, post).start;
    struct operation sending = graph_operation(graph, send);
    if (sending.start < posted && posted < sending.end && !(sending.flags & OPERATION_NEVER_WAITS)) {
        graph_offer_wait(graph, send, WAIT_LATE_RECEIVER, post);
        graph_depend(graph, send, NEED_RECEIVE, post);
    }
}

/* From `id` backwards, the first operation that moves messages along and starts before `time`; or 0. */
static uint32_t progress_before(struct wait_graph *graph, uint32_t id, int64_t time)
{
    for (int steps = 0; id && steps < LOOK_BACK; steps++) {
        struct operation operation = graph_operation(graph, id);
        if (operation.flags & OPERATION_PROGRESSES && operation.start < time)
            return id;
        id = operation.previous;
    }
    return 0;
}

/* A large message may lie still until the partner enters MPI again. That is taken to be so if, of the time
 * for which both sides were ready, the partner spent more outside MPI than the waiter took once it was back.
 */
static void join_absence(struct wait_graph *graph, struct absences *absences, uint32_t waiter,
                         struct involvement partner, int64_t both_ready, enum wait_pattern pattern)
{
    struct operation waiting = graph_operation(graph, waiter);
    if (waiting.flags & OPERATION_NEVER_WAITS || partner.began == partner.completed)
        return;
    uint32_t return_id = progress_before(graph, partner.completed, waiting.end);
    if (!return_id || return_id <= partner.began)
        return;
    struct operation back = graph_operation(graph, return_id);
    int64_t absent_since = max_i64(waiting.start, both_ready);
    if (back.start - absent_since <= waiting.end - back.start)
        return;
    uint32_t earlier = progress_before(graph, back.previous, INT64_MAX);
    if (earlier && back.start - graph_operation(graph, earlier).end <= waiting.end - back.start)
        return;
    /* Where the trace does not say when a receive was posted, the call just before may have done that. */
    struct operation post = graph_operation(graph, back.previous);
    if (!partner.began && post.flags & OPERATION_NEVER_WAITS && post.start > waiting.start &&
        post.start - absent_since > back.start - post.start) {
        join_send(graph, waiter, back.previous);
        return;
    }
    *(struct absence *)paged_change(&absences->list, absences->count++) =
        (struct absence){waiter, return_id, pattern};
    graph_depend(graph, waiter, NEED_PROGRESS, return_id);
}

static void offer_absence(struct wait_graph *graph, struct absence absence)
{
    struct operation before = graph_operation(graph, absence.waiter);
    if (graph_operation(graph, absence.cause).start <= before.until)
        return;
    graph_offer_wait(graph, absence.waiter, absence.pattern, absence.cause);
    struct operation after = graph_operation(graph, absence.waiter);
    if (after.cause == before.cause || !operation_waited(&before) || before.pattern == WAIT_ABSENT_RECEIVER ||
        before.pattern == WAIT_ABSENT_SENDER)
        return;
    after.first_cause = before.cause;
    after.first_pattern = before.pattern;
    graph_store(graph, &after);
}

static void join_ends(struct wait_graph *graph, struct absences *absences, const struct message_end *send,
                      const struct message_end *receive)
{
    join_receive(graph, receive, send->in.began);
    if (!send->in.completed)
        return;
    graph_cover(graph, send->in.completed, 0);
    if (receive->in.began)
        join_send(graph, send->in.completed, receive->in.began);
    if (!send->is_large)
        return;
    int64_t both_ready = send_start(send);
    if (receive->in.began)
        both_ready = max_i64(both_ready, graph_operation(graph, receive->in.began).start);
    join_absence(graph, absences, send->in.completed, receive->in, both_ready, WAIT_ABSENT_RECEIVER);
    join_absence(graph, absences, receive->in.completed, send->in, both_ready, WAIT_ABSENT_SENDER);
}

/* Gives the sends to one rank to its calls that complete something unknown, by time alone. */
struct guesser {
    struct wait_graph *graph;
    struct absences *absences;
    const struct map *silent_ranks; /* each with its first operation */
    int64_t rank;
    uint32_t next;                                /* of the rank's operations */
    struct message_end under_way[MOST_UNDER_WAY]; /* a ring, by start */
    size_t first, count;
};

static void take_guess(struct guesser *guesser, uint32_t receive, const struct message_end *send)
{
    struct wait_graph *graph = guesser->graph;
    graph->quality.guessed_messages++;
    /* A small message that was there already does not explain why a call took long. */
    if (!send->is_large && send_start(send) <= graph_operation(graph, receive).start) {
        graph_depend(graph, receive, NEED_SEND, send->in.began);
        if (send->in.completed)
            graph_cover(graph, send->in.completed, 0);
        return;
    }
    join_ends(graph, guesser->absences, send, &(struct message_end){.in.completed = receive});
}

/* A call that was under way when a send began is taken to have waited for the last such send. Any other call
 * takes the oldest. */
static void serve_call(struct guesser *guesser, uint32_t id, const struct operation *call)
{
    const struct message_end *newest =
        &guesser->under_way[(guesser->first + guesser->count - 1) % MOST_UNDER_WAY];
    bool takes_all = call->flags & OPERATION_COMPLETES_ALL;
    if (!takes_all && send_start(newest) > call->start) {
        guesser->count--;
        take_guess(guesser, id, newest);
        return;
    }
    do {
        guesser->count--;
        take_guess(guesser, id, &guesser->under_way[guesser->first++ % MOST_UNDER_WAY]);
    } while (takes_all && guesser->count);
}

static void serve_calls_until(struct guesser *guesser, int64_t time)
{
    while (guesser->next && (guesser->count || time < INT64_MAX)) {
        struct operation call = graph_operation(guesser->graph, guesser->next);
        if (call.end >= time)
            return;
        uint32_t id = guesser->next;
        guesser->next = call.next;
        graph_expect(guesser->graph, id + 4 * GRAPH_LOOKAHEAD);
        if (call.flags & OPERATION_LACKS_RECORDS && guesser->count)
            serve_call(guesser, id, &call);
    }
}

static void take_lone_send(struct guesser *guesser, uint32_t receiver, const struct message_end *send)
{
    if (receiver != guesser->rank) {
        serve_calls_until(guesser, INT64_MAX);
        guesser->rank = receiver;
        guesser->next = map_get(guesser->silent_ranks, receiver);
        guesser->count = 0;
    }
    serve_calls_until(guesser, send_start(send));
    if (guesser->count == MOST_UNDER_WAY)
        guesser->first++, guesser->count--;
    guesser->under_way[(guesser->first + guesser->count++) % MOST_UNDER_WAY] = *send;
}

/* The ranks whose recorder leaves out the ends of nonblocking receives, each with its first operation. */
static struct map find_silent_receivers(const struct wait_graph *graph)
{
    struct map receivers = {0};
    for (size_t i = 0; i < graph->leaders.count; i++) {
        uint32_t leader = graph->leaders.items[i];
        map_put(&receivers, graph_rank(graph, leader), graph->strands.items[leader].first);
    }
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (graph->strands.items[location].records_completions)
            map_remove(&receivers, graph_rank(graph, location));
    return receivers;
}

static ALWAYS_INLINE void expect_operations(const struct wait_graph *graph, struct involvement side)
{
    graph_expect(graph, side.began);
    if (side.completed != side.began)
        graph_expect(graph, side.completed);
}

static void join_batch(struct guesser *guesser, struct absences *absences, const struct arrival_batch *batch)
{
    struct wait_graph *graph = guesser->graph;
    for (size_t i = 0; i < batch->count; i++) {
        const struct arrival *arrival = &batch->items[i];
        if (i + ARRIVAL_LOOKAHEAD < batch->count) {
            expect_operations(graph, arrival[ARRIVAL_LOOKAHEAD].send.in);
            expect_operations(graph, arrival[ARRIVAL_LOOKAHEAD].receive.in);
        }
        if (arrival->is_lone) {
            take_lone_send(guesser, arrival->receiver, &arrival->send);
            continue;
        }
        join_ends(graph, absences, &arrival->send, &arrival->receive);
        if (graph->parts & GRAPH_SEND_ORDER)
            keep_oldest_send(graph, arrival->receive.in.completed, arrival->send.in.began);
    }
}

static struct absences no_absences(void)
{
    struct absences absences = {0};
    paged_start(&absences.list, sizeof(struct absence), PAGED_USUAL_MEMORY / 4);
    return absences;
}

static bool offer_absences(struct wait_graph *graph, struct absences *absences, struct fault *fault)
{
    for (uint64_t i = 0; i < absences->count; i++)
        offer_absence(graph, *(const struct absence *)paged_get(&absences->list, i));
    return paged_ok(&absences->list, fault);
}

bool join_messages(struct wait_graph *graph, struct pairing *messages, struct fault *fault)
{
    struct map silent = find_silent_receivers(graph);
    struct absences known = no_absences(), guessed = no_absences();
    struct guesser guesser = {.graph = graph, .absences = &guessed, .silent_ranks = &silent, .rank = -1};
    struct arrivals *arrivals = arrivals_open(messages, &silent, graph->jobs > 1);
    for (const struct arrival_batch *batch; (batch = arrivals_next(arrivals));)
        join_batch(&guesser, &known, batch);
    serve_calls_until(&guesser, INT64_MAX);
    bool done = arrivals_close(arrivals, &graph->quality, fault) && offer_absences(graph, &known, fault) &&
                offer_absences(graph, &guessed, fault);
    graph->quality.unmatched_sends -= graph->quality.guessed_messages;
    paged_free(&known.list);
    paged_free(&guessed.list);
    map_free(&silent);
    return done;
}

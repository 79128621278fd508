/* Waits for the other end of a message. */
#include "analysis/waits/build.h"

/* How many operations to look through for the time that a partner spent outside MPI. */
enum { LOOK_BACK = 32 };

/* A program that repeats itself most likely has a later message of the channel this many operations on. */
enum { CHANNEL_LOOKAHEAD = 72 };

/* How many sends to one rank may be under way before the oldest is forgotten. */
enum { MOST_UNDER_WAY = 64 };

/* A send whose receive is not recorded. The first three fields are its key. */
struct lone_send {
    int64_t receiver, start, sender;
    struct message_end end;
};

enum { LONE_KEY_WORDS = 3 };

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
    if (!*oldest || graph_operation(graph, send)->start < graph_operation(graph, *oldest)->start)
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
    const struct operation *probe = graph_operation(graph, id);
    return sent - probe->end <= (probe->end - probe->start) / 16;
}

static void join_receive(struct wait_graph *graph, const struct message_end *receive, uint32_t send)
{
    int64_t sent = graph_operation(graph, send)->start;
    int64_t received = graph_operation(graph, receive->in.completed)->end;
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
    int64_t posted = graph_operation(graph, post)->start;
    const struct operation *sending = graph_operation(graph, send);
    if (sending->start < posted && posted < sending->end && !(sending->flags & OPERATION_NEVER_WAITS)) {
        graph_offer_wait(graph, send, WAIT_LATE_RECEIVER, post);
        graph_depend(graph, send, NEED_RECEIVE, post);
    }
}

/* From `id` backwards, the first operation that moves messages along and starts before `time`; or 0. */
static uint32_t progress_before(struct wait_graph *graph, uint32_t id, int64_t time)
{
    for (int steps = 0; id && steps < LOOK_BACK; steps++) {
        const struct operation *operation = graph_operation(graph, id);
        if (operation->flags & OPERATION_PROGRESSES && operation->start < time)
            return id;
        id = operation->previous;
    }
    return 0;
}

/* A large message may lie still until the partner enters MPI again. That is taken to be so if, of the time
 * for which both sides were ready, the partner spent more outside MPI than the waiter took once it was back.
 */
static void join_absence(struct wait_graph *graph, struct absences *absences, uint32_t waiter,
                         struct involvement partner, int64_t both_ready, enum wait_pattern pattern)
{
    struct operation waiting = *graph_operation(graph, waiter);
    if (waiting.flags & OPERATION_NEVER_WAITS || partner.began == partner.completed)
        return;
    uint32_t return_id = progress_before(graph, partner.completed, waiting.end);
    if (!return_id || return_id <= partner.began)
        return;
    struct operation back = *graph_operation(graph, return_id);
    int64_t absent_since = max_i64(waiting.start, both_ready);
    if (back.start - absent_since <= waiting.end - back.start)
        return;
    uint32_t earlier = progress_before(graph, back.previous, INT64_MAX);
    if (earlier && back.start - graph_operation(graph, earlier)->end <= waiting.end - back.start)
        return;
    /* Where the trace does not say when a receive was posted, the call just before may have done that. */
    const struct operation *post = graph_operation(graph, back.previous);
    if (!partner.began && post->flags & OPERATION_NEVER_WAITS && post->start > waiting.start &&
        post->start - absent_since > back.start - post->start) {
        join_send(graph, waiter, back.previous);
        return;
    }
    *(struct absence *)paged_change(&absences->list, absences->count++) =
        (struct absence){waiter, return_id, pattern};
    graph_depend(graph, waiter, NEED_PROGRESS, return_id);
}

static void offer_absence(struct wait_graph *graph, struct absence absence)
{
    struct operation before = *graph_operation(graph, absence.waiter);
    if (graph_operation(graph, absence.cause)->start <= before.until)
        return;
    graph_offer_wait(graph, absence.waiter, absence.pattern, absence.cause);
    struct operation *after = graph_change(graph, absence.waiter);
    if (after->cause == before.cause || !operation_waited(&before) ||
        before.pattern == WAIT_ABSENT_RECEIVER || before.pattern == WAIT_ABSENT_SENDER)
        return;
    after->flags |= OPERATION_WAITS_TWICE;
    *(struct first_wait *)paged_change(&graph->first_waits, absence.waiter) =
        (struct first_wait){before.cause, before.pattern};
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
    int64_t both_ready = graph_operation(graph, send->in.began)->start;
    if (receive->in.began)
        both_ready = max_i64(both_ready, graph_operation(graph, receive->in.began)->start);
    join_absence(graph, absences, send->in.completed, receive->in, both_ready, WAIT_ABSENT_RECEIVER);
    join_absence(graph, absences, receive->in.completed, send->in, both_ready, WAIT_ABSENT_SENDER);
}

/* Gives the sends to one rank to its calls that complete something unknown, by time alone. */
struct guesser {
    struct wait_graph *graph;
    struct absences *absences;
    int64_t rank;
    uint32_t next;                              /* of the rank's operations */
    struct lone_send under_way[MOST_UNDER_WAY]; /* a ring, by start */
    size_t first, count;
};

static void take_guess(struct guesser *guesser, uint32_t receive, const struct lone_send *send)
{
    guesser->graph->quality.guessed_messages++;
    guesser->graph->quality.unmatched_sends--;
    struct wait_graph *graph = guesser->graph;
    /* A small message that was there already does not explain why a call took long. */
    if (!send->end.is_large && send->start <= graph_operation(graph, receive)->start) {
        graph_depend(graph, receive, NEED_SEND, send->end.in.began);
        if (send->end.in.completed)
            graph_cover(graph, send->end.in.completed, 0);
        return;
    }
    join_ends(graph, guesser->absences, &send->end, &(struct message_end){.in.completed = receive});
}

/* A call that was under way when a send began is taken to have waited for the last such send. Any other call
 * takes the oldest. */
static void serve_call(struct guesser *guesser, uint32_t id, const struct operation *call)
{
    const struct lone_send *newest =
        &guesser->under_way[(guesser->first + guesser->count - 1) % MOST_UNDER_WAY];
    bool takes_all = call->flags & OPERATION_COMPLETES_ALL;
    if (!takes_all && newest->start > call->start) {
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
        const struct operation *call = graph_operation(guesser->graph, guesser->next);
        if (call->end >= time)
            return;
        uint32_t id = guesser->next;
        guesser->next = call->next;
        if (call->flags & OPERATION_LACKS_RECORDS && guesser->count)
            serve_call(guesser, id, call);
    }
}

static void take_lone_send(struct guesser *guesser, const struct map *receivers, const struct lone_send *send)
{
    if (send->receiver != guesser->rank) {
        serve_calls_until(guesser, INT64_MAX);
        guesser->rank = send->receiver;
        guesser->next = map_get(receivers, (uint64_t)send->receiver);
        guesser->count = 0;
    }
    serve_calls_until(guesser, send->start);
    if (guesser->count == MOST_UNDER_WAY)
        guesser->first++, guesser->count--;
    guesser->under_way[(guesser->first + guesser->count++) % MOST_UNDER_WAY] = *send;
    graph_expect(guesser->graph, send->end.in.began + CHANNEL_LOOKAHEAD);
}

static bool guess_receives(struct wait_graph *graph, struct absences *absences, struct sorter *sends,
                           const struct map *receivers, struct fault *fault)
{
    struct guesser guesser = {.graph = graph, .absences = absences, .rank = -1};
    const void *send;
    enum step step;
    while ((step = sorter_next(sends, &send, NULL, fault)) == STEP_ITEM)
        take_lone_send(&guesser, receivers, send);
    serve_calls_until(&guesser, INT64_MAX);
    return step == STEP_END;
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

static void take_pair(struct wait_graph *graph, struct absences *absences, const struct message_pair *pair)
{
    struct wait_quality *quality = &graph->quality;
    const struct message_end *send = pair->send, *receive = pair->receive;
    if (send)
        graph_expect(graph, send->in.began + CHANNEL_LOOKAHEAD);
    if (pair->sequence == 0) {
        quality->ambiguous_ends++;
    } else if (!send || !receive) {
        ++*(send ? &quality->unmatched_sends : &quality->unmatched_receives);
    } else {
        quality->messages++;
        quality->counted_across_gaps += pair->is_guessed;
        graph_expect(graph, receive->in.completed + CHANNEL_LOOKAHEAD);
        join_ends(graph, absences, send, receive);
        if (graph->parts & GRAPH_SEND_ORDER)
            keep_oldest_send(graph, receive->in.completed, send->in.began);
    }
}

bool join_messages(struct wait_graph *graph, struct pairing *messages, struct fault *fault)
{
    struct map silent = find_silent_receivers(graph);
    struct sorter *lone_sends = sorter_new(LONE_KEY_WORDS, SORTER_USUAL_MEMORY);
    struct absences absences = {0};
    paged_start(&absences.list, sizeof(struct absence), PAGED_USUAL_MEMORY / 4);
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(messages, &pair, fault)) == STEP_ITEM) {
        take_pair(graph, &absences, &pair);
        const struct message_end *send = pair.send;
        if (send && !pair.receive && pair.sequence && map_get(&silent, pair.receiver) != MAP_ABSENT)
            *(struct lone_send *)sorter_add(lone_sends, sizeof(struct lone_send)) = (struct lone_send){
                pair.receiver, graph_operation(graph, send->in.began)->start, pair.sender, *send};
    }
    bool done = step == STEP_END && guess_receives(graph, &absences, lone_sends, &silent, fault);
    for (uint64_t i = 0; done && i < absences.count; i++)
        offer_absence(graph, *(const struct absence *)paged_get(&absences.list, i));
    done = done && paged_ok(&absences.list, fault);
    paged_free(&absences.list);
    sorter_free(lone_sends);
    map_free(&silent);
    return done;
}

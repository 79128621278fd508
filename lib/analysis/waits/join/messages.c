/* Finds the waits for the other end of a message. */
#include "analysis/waits/join/messages.h"

#include "engine/parallel.h"

/* How many operations to look through for the time that a partner spent outside MPI. */
enum { LOOK_BACK = 32 };

enum { BATCH_ITEMS = 512 };

/* The first two fields are its key, so the order of the offers does not depend on the number of threads. */
struct offer_batch {
    int64_t round, receiver;
    struct offer offers[];
};

enum { OFFER_KEY_WORDS = 2 };

static void hand_over(struct message_joiner *joiner)
{
    pthread_mutex_lock(&joiner->graph->ends->lock);
    for (size_t i = 0; i < joiner->further_needs.count; i++)
        graph_depend(joiner->graph, joiner->further_needs.items[i].receive, NEED_SEND,
                     joiner->further_needs.items[i].send);
    joiner->further_needs.count = 0;
    for (enum offer_round round = 0; round < ROUND_COUNT; round++) {
        size_t size = joiner->staged_offers[round].count * sizeof(struct offer);
        if (!size)
            continue;
        struct offer_batch *batch = sorter_add(joiner->offers, sizeof *batch + size);
        *batch = (struct offer_batch){round, joiner->receiver};
        memcpy(batch->offers, joiner->staged_offers[round].items, size);
        joiner->staged_offers[round].count = 0;
    }
    pthread_mutex_unlock(&joiner->graph->ends->lock);
}

static void put_off(struct message_joiner *joiner, enum offer_round round, struct offer offer)
{
    *array_push(&joiner->staged_offers[round]) = offer;
    if (joiner->staged_offers[round].count == BATCH_ITEMS)
        hand_over(joiner);
}

void doubt_call(struct message_joiner *joiner, uint32_t id)
{
    if (id)
        put_off(joiner, ROUND_DOUBTS, (struct offer){.waiter = id});
}

void depend_on_send(struct message_joiner *joiner, uint32_t receive, uint32_t send)
{
    if (!(joiner->graph->parts & GRAPH_DEPENDENCIES) ||
        graph_depend_first(joiner->graph, receive, NEED_SEND, send))
        return;
    *array_push(&joiner->further_needs) = (struct delivery){receive, send};
    if (joiner->further_needs.count == BATCH_ITEMS)
        hand_over(joiner);
}

/* Returns when the receiving operation ended. */
static ALWAYS_INLINE int64_t await_send(struct message_joiner *joiner, uint32_t receive,
                                        const struct message_end *send)
{
    struct operation receiving = graph_call(joiner->graph, receive);
    cover_call(joiner, receive);
    if (send_start(send) > receiving.start)
        graph_offer_wait(joiner->graph, receive, WAIT_LATE_SENDER, send->in.began);
    depend_on_send(joiner, receive, send->in.began);
    return receiving.end;
}

/* A probe that ended well before the send began has found another message. If it ended only a little before,
 * the clocks differ. */
static void join_probe(struct message_joiner *joiner, uint32_t id, const struct message_end *send)
{
    struct operation probe = graph_call(joiner->graph, id);
    if (send_start(send) - probe.end <= (probe.end - probe.start) / 16)
        await_send(joiner, id, send);
}

/* A send that returned before its receive was posted was buffered, and depends on nothing. */
static inline void await_post(struct message_joiner *joiner, uint32_t send, uint32_t post, int64_t posted)
{
    struct operation sending = graph_call(joiner->graph, send);
    if (sending.start < posted && posted < sending.end && !(sending.flags & OPERATION_NEVER_WAITS))
        put_off(joiner, ROUND_LATE_RECEIVERS, (struct offer){send, post, WAIT_LATE_RECEIVER});
}

/* Goes back from `id` to the first operation that moves messages along and starts before `time`. Returns 0 if
 * there is none nearby. */
static uint32_t progress_before(struct wait_graph *graph, uint32_t id, int64_t time)
{
    for (int steps = 0; id && steps < LOOK_BACK; steps++) {
        struct operation operation = graph_call(graph, id);
        if (operation.flags & OPERATION_PROGRESSES && operation.start < time)
            return id;
        id = operation.previous;
    }
    return 0;
}

/* A large message may lie still until the partner enters MPI again. We take that to be so if, of the time for
 * which both sides were ready, the partner spent more outside MPI than the waiter took once it was back. */
static void join_absence(struct message_joiner *joiner, enum offer_round round, uint32_t waiter,
                         struct involvement partner, int64_t both_ready, enum wait_pattern pattern)
{
    struct wait_graph *graph = joiner->graph;
    struct operation waiting = graph_call(graph, waiter);
    uint32_t return_id =
        waiting.flags & OPERATION_NEVER_WAITS ? 0 : progress_before(graph, partner.completed, waiting.end);
    if (return_id <= partner.began)
        return;
    struct operation back = graph_call(graph, return_id);
    int64_t absent_since = max_i64(waiting.start, both_ready);
    if (back.start - absent_since <= waiting.end - back.start)
        return;
    uint32_t earlier = progress_before(graph, back.previous, INT64_MAX);
    if (earlier && back.start - graph_call(graph, earlier).end <= waiting.end - back.start)
        return;
    /* Where the trace does not say when a receive was posted, the call just before may have done that. */
    struct operation post = graph_call(graph, back.previous);
    if (!partner.began && post.flags & OPERATION_NEVER_WAITS && post.start > waiting.start &&
        post.start - absent_since > back.start - post.start)
        await_post(joiner, waiter, post.id, post.start);
    else
        put_off(joiner, round, (struct offer){waiter, return_id, pattern});
}

void join_ends(struct message_joiner *joiner, const struct message_end *send,
               const struct message_end *receive, bool is_guessed)
{
    uint32_t probe = (uint32_t)receive->detail;
    if (probe && probe != receive->in.completed)
        join_probe(joiner, probe, send);
    int64_t both_ready = send_start(send), received = await_send(joiner, receive->in.completed, send);
    if (send_start(send) > received)
        tally_add(&joiner->quality.early_receives, send_start(send) - received);
    if (!send->in.completed)
        return;
    cover_call(joiner, send->in.completed);
    if (receive->in.began) {
        int64_t posted = graph_call(joiner->graph, receive->in.began).start;
        await_post(joiner, send->in.completed, receive->in.began, posted);
        both_ready = max_i64(both_ready, posted);
    }
    enum offer_round round = is_guessed ? ROUND_GUESSED_ABSENCES : ROUND_KNOWN_ABSENCES;
    if (send_is_large(send) && receive->in.began != receive->in.completed)
        join_absence(joiner, round, send->in.completed, receive->in, both_ready, WAIT_ABSENT_RECEIVER);
    if (send_is_large(send) && send->in.began != send->in.completed)
        join_absence(joiner, round, receive->in.completed, send->in, both_ready, WAIT_ABSENT_SENDER);
}

static void keep_oldest_send(struct wait_graph *graph, uint32_t receive, const struct message_end *send)
{
    uint32_t *oldest = paged_change(&graph->oldest_sends, receive);
    if (!*oldest || send_start(send) < graph_call(graph, *oldest).start)
        *oldest = send->in.began;
}

static bool has_absent_partner(const struct wait_graph *graph, const struct message_pair *pair)
{
    return graph->quality.lacks_ranks &&
           map_get(&graph->ends->mpi_ranks, pair->send ? pair->receiver : pair->sender) == MAP_ABSENT;
}

/* Counts a pair or a lone end, and joins a pair. */
static inline void take_pair(struct message_joiner *joiner, const struct message_pair *pair)
{
    const struct message_end *send = pair->send, *receive = pair->receive;
    if (UNLIKELY(has_absent_partner(joiner->graph, pair)))
        doubt_call(joiner, (send ? send : receive)->in.completed);
    if (pair->sequence == 0) {
        joiner->quality.ambiguous_ends++;
    } else if (!send) {
        joiner->quality.unmatched_receives++;
    } else if (!receive) {
        joiner->quality.unmatched_sends++;
        keep_lone_send(joiner, send);
    } else {
        /* Memory that is first read and then written would fault twice. */
        if (!joiner->quality.messages++ && joiner->graph->parts & GRAPH_SEND_ORDER)
            paged_prepare(&joiner->graph->oldest_sends, joiner->graph->id_count);
        joiner->quality.counted_across_gaps += pair->is_guessed;
        join_ends(joiner, send, receive, false);
        if (joiner->graph->parts & GRAPH_SEND_ORDER)
            keep_oldest_send(joiner->graph, receive->in.completed, send);
    }
}

/* A share of the pairing, with its next pair. */
struct share_reader {
    struct pairing *pairing;
    struct message_pair pair;
    enum step step;
};

/* Takes all pairs of the share's next receiver. */
static bool join_receiver(struct message_joiner *joiner, struct share_reader *share, struct fault *fault)
{
    joiner->receiver = share->pair.receiver;
    joiner->first_to_guess = map_get(joiner->silent_ranks, joiner->receiver);
    do
        take_pair(joiner, &share->pair);
    while ((share->step = pairing_next(share->pairing, &share->pair, fault)) == STEP_ITEM &&
           share->pair.receiver == joiner->receiver);
    bool done = share->step != STEP_FAILED && guess_receives(joiner, fault);
    hand_over(joiner);
    return done;
}

/* A thread that has several shares goes through them together, so that it meets the ranks in order. Ranks
 * mostly talk to their neighbours, whose pages are then still in memory. */
static bool join_shares(struct message_joiner *joiner, struct share_reader *shares, size_t count,
                        struct fault *fault)
{
    for (size_t i = 0; i < count; i++)
        if ((shares[i].step = pairing_next(shares[i].pairing, &shares[i].pair, fault)) == STEP_FAILED)
            return false;
    for (;;) {
        struct share_reader *lowest = NULL;
        for (struct share_reader *share = shares; share < shares + count; share++)
            if (share->step == STEP_ITEM && (!lowest || share->pair.receiver < lowest->pair.receiver))
                lowest = share;
        if (!lowest || !join_receiver(joiner, lowest, fault))
            return !lowest;
    }
}

/* Each part of the join starts from a copy of the joiner that it is given. */
static bool join_part(void *model, size_t part, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct message_joiner joiner = *(const struct message_joiner *)model;
    struct loose_ends *ends = joiner.graph->ends;
    struct share_reader shares[PAIRING_MOST_SHARES];
    size_t count = 0;
    for (size_t share = part; share < shared_pairing_count(ends->messages); share += joiner.parts)
        shares[count++].pairing = shared_pairing_take(ends->messages, share);
    bool done = join_shares(&joiner, shares, count, fault);
    pthread_mutex_lock(&ends->lock);
    quality_add(&joiner.graph->quality, &joiner.quality);
    pthread_mutex_unlock(&ends->lock);
    for (enum offer_round round = 0; round < ROUND_COUNT; round++)
        array_free(&joiner.staged_offers[round]);
    array_free(&joiner.further_needs);
    bundler_free(joiner.lone_sends);
    while (count)
        pairing_free(shares[--count].pairing);
    return done;
}

/* An operation that waited in a usual way, and then went on waiting for an absent partner, keeps both waits.
 */
static void offer_absence(struct wait_graph *graph, struct offer absence)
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

static void uncover(struct wait_graph *graph, uint32_t id)
{
    struct operation call = graph_call(graph, id);
    if (!(call.flags & OPERATION_COVERED) || call.flags & OPERATION_NEVER_WAITS)
        return;
    graph_change(graph, id)->flags &= (uint16_t)~OPERATION_COVERED;
    graph->quality.paired_time -= call.end - call.start;
}

static bool make_offers(struct wait_graph *graph, struct sorter *offers, struct fault *fault)
{
    const void *item;
    size_t size;
    enum step step;
    while ((step = sorter_next(offers, &item, &size, fault)) == STEP_ITEM) {
        const struct offer_batch *batch = item;
        const struct offer *end = batch->offers + (size - sizeof *batch) / sizeof *end;
        for (const struct offer *offer = batch->offers; offer < end; offer++) {
            if (end - offer > 2 * GRAPH_LOOKAHEAD) {
                graph_expect(graph, offer[2 * GRAPH_LOOKAHEAD].waiter);
                graph_expect(graph, offer[2 * GRAPH_LOOKAHEAD].cause);
            }
            if (batch->round == ROUND_DOUBTS) {
                uncover(graph, offer->waiter);
                continue;
            }
            bool is_absence = batch->round != ROUND_LATE_RECEIVERS;
            graph_depend(graph, offer->waiter, is_absence ? NEED_PROGRESS : NEED_RECEIVE, offer->cause);
            if (is_absence)
                offer_absence(graph, *offer);
            else
                graph_offer_wait(graph, offer->waiter, offer->pattern, offer->cause);
        }
    }
    return step == STEP_END;
}

/* Finds the ranks whose recorder leaves out the ends of nonblocking receives. */
static struct map find_silent_ranks(const struct wait_graph *graph)
{
    struct map ranks = {0};
    for (size_t i = 0; i < graph->leaders.count; i++) {
        uint32_t leader = graph->leaders.items[i];
        map_put(&ranks, graph_rank(graph, leader), graph->strands.items[leader].first);
    }
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (graph->strands.items[location].records_completions)
            map_remove(&ranks, graph_rank(graph, location));
    return ranks;
}

/* Several threads can work on the graph only if all that they touch lies in memory. */
static bool can_share_graph(struct wait_graph *graph)
{
    return paged_reserve(&graph->segments, graph->id_count / SEGMENT_OPERATIONS) &&
           paged_reserve(&graph->unusual_operations, graph->unusual_count) &&
           (!(graph->parts & GRAPH_SEND_ORDER) || paged_reserve(&graph->oldest_sends, graph->id_count));
}

bool join_messages(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault)
{
    size_t shares = shared_pairing_count(ends->messages);
    unsigned jobs = can_share_graph(graph) ? (unsigned)min_size(max_size(graph->jobs, 1), shares) : 1;
    struct map silent_ranks = find_silent_ranks(graph);
    struct message_joiner model = {graph, sorter_new(OFFER_KEY_WORDS, SORTER_USUAL_MEMORY), &silent_ranks,
                                   jobs};
    bool done = parallel_run(jobs, jobs, join_part, &model, fault) && make_offers(graph, model.offers, fault);
    sorter_free(model.offers);
    map_free(&silent_ranks);
    return done;
}

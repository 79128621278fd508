/* What the two files that join messages share.
 *
 * The receiving ranks are dealt to several threads. A thread changes the operations of its own receivers at
 * once. Of other ranks it only reads the calls (graph_call) and covers them. Their waits are put off until
 * all threads have finished. */
#ifndef EVT_ANALYSIS_WAITS_JOIN_MESSAGES_H
#define EVT_ANALYSIS_WAITS_JOIN_MESSAGES_H

#include "analysis/waits/build.h"

/* The waits that are put off are offered in this order. Those for partners outside MPI come last, so that the
 * usual waits keep their lengths. A final round offers no waits, but names the calls of doubt_call. */
enum offer_round {
    ROUND_LATE_RECEIVERS,
    ROUND_KNOWN_ABSENCES,
    ROUND_GUESSED_ABSENCES,
    ROUND_DOUBTS,
    ROUND_COUNT
};

struct offer {
    uint32_t waiter, cause;
    enum wait_pattern pattern;
};

/* An operation that completes a receive, and the one in which the message was sent. */
struct delivery {
    uint32_t receive, send;
};

/* One thread's part of the join. */
struct message_joiner {
    struct wait_graph *graph;
    struct sorter *offers;          /* all threads share it, under the lock of the loose ends */
    const struct map *silent_ranks; /* the ranks whose receives are guessed, each with its first operation */
    unsigned parts;                 /* how many threads take part */
    struct wait_quality quality;
    uint32_t receiver;          /* the rank in hand */
    uint32_t first_to_guess;    /* its value in `silent_ranks`, which may be MAP_ABSENT */
    struct bundler *lone_sends; /* those to that rank; it is NULL until the first */

    /* These are handed over in batches, as that needs the lock. */
    ARRAY(struct offer) staged_offers[ROUND_COUNT];
    ARRAY(struct delivery) further_needs; /* of operations that depend on something already */
};

static ALWAYS_INLINE void cover_call(struct message_joiner *joiner, uint32_t id)
{
    graph_cover_in(joiner->graph, id, 0, &joiner->quality, joiner->parts > 1);
}

/* Joins a send to the receiver in hand with its receive, which may be a guess. */
void join_ends(struct message_joiner *joiner, const struct message_end *send,
               const struct message_end *receive, bool is_guessed);

/* Notes that a call, which may be 0, can have waited for a rank that the stream lacks. Its partners then
 * count as unknown, even if some of them are known. */
void doubt_call(struct message_joiner *joiner, uint32_t id);

/* Notes only that a receive depends on a send. */
void depend_on_send(struct message_joiner *joiner, uint32_t receive, uint32_t send);

/* guesses.c */

/* Takes a send to the receiver in hand whose receive is not recorded. */
void keep_lone_send(struct message_joiner *joiner, const struct message_end *send);

/* Gives those sends to the receiver's calls that complete something unknown, by time alone. */
bool guess_receives(struct message_joiner *joiner, struct fault *fault);

#endif

/* Numbers operations in the order of their posting, and keeps their blocks back until that is done. Private
 * to the message matcher.
 *
 * A receive is posted long before its channel is known, and later ones may complete first. On the only
 * location of a rank that has messages, an operation is numbered as soon as all that were posted before it
 * are complete. Its block waits in memory for that, but only until the next block has been taken. In all
 * other cases the operation and the location's remaining blocks are deferred until the input has ended. */
#ifndef EVT_MATCH_POSTING_ORDER_H
#define EVT_MATCH_POSTING_ORDER_H

#include "evt/match/operation.h"
#include "evt/trace.h"

/* When an operation was posted. */
struct posting {
    enum series series;
    uint64_t turn;         /* in its series, on its location */
    int64_t time, ordinal; /* these order it among the threads of its rank */
};

struct posting_order;

struct posting_order *posting_order_new(void);
void posting_order_free(struct posting_order *order);

/* Operations are posted and completed between these two, and details are those of that block. */
void posting_order_begin_block(struct posting_order *order, const struct evt_location *location,
                               struct evt_block *block);
bool posting_order_end_block(struct posting_order *order, struct fault *fault);

/* Each posting must go to one of the three functions that follow, by the location's last block. */
struct posting posting_order_post(struct posting_order *order, enum series series, int64_t time);

/* The operation's channel is now known, or known to be unknown. */
void posting_order_complete(struct posting_order *order, const struct posting *posting,
                            const struct channel *channel, int64_t detail);

/* The operation takes no number. */
void posting_order_withdraw(struct posting_order *order, const struct posting *posting);

/* For a post or a completion whose counterpart may be on another thread. Not for a sole messenger. */
void posting_order_split(struct posting_order *order, int64_t request, const struct posting *posting,
                         const struct channel *channel, int64_t detail);

/* As message_matcher_next and message_matcher_release. */
struct evt_block *posting_order_next_ready(struct posting_order *order);
enum step posting_order_release(struct posting_order *order, struct evt_block **block, struct fault *fault);

struct doubt_counts posting_order_doubts(const struct posting_order *order);

#endif

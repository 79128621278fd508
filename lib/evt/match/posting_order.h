/* Numbers operations in the order in which they were posted, and keeps their blocks back until that is done.
 * This header is private to the message matcher.
 *
 * A receive is posted long before its channel is known, and later receives may complete first. If a location
 * is the only one of its rank with messages, an operation is numbered as soon as all those posted before it
 * are complete. Its block waits for that in memory, but only until the next block has been taken. In all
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

/* Operations are posted and completed between these two calls. Their details are indices into that block. */
void posting_order_begin_block(struct posting_order *order, const struct evt_location *location,
                               struct evt_block *block);
bool posting_order_end_block(struct posting_order *order, struct fault *fault);

/* Each posting must be passed to one of the next three functions before the location's last block ends. */
struct posting posting_order_post(struct posting_order *order, enum series series, int64_t time);

/* Gives the operation its channel. A channel without a communicator says that it will never be known. */
void posting_order_complete(struct posting_order *order, const struct posting *posting,
                            const struct channel *channel, int64_t detail);

/* Removes an operation that takes no number. */
void posting_order_withdraw(struct posting_order *order, const struct posting *posting);

/* Takes a post or a completion whose counterpart may be on another thread. A sole messenger must not use
 * it. */
void posting_order_split(struct posting_order *order, int64_t request, const struct posting *posting,
                         const struct channel *channel, int64_t detail);

/* These work like message_matcher_next and message_matcher_release. */
struct evt_block *posting_order_next_ready(struct posting_order *order);
enum step posting_order_release(struct posting_order *order, struct evt_block **block, struct fault *fault);

struct doubt_counts posting_order_doubts(const struct posting_order *order);

#endif

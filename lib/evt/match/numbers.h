/* Numbers operations in the order of their posting, and keeps their blocks back until that is done. Private
 * to the message matcher.
 *
 * An operation draws a ticket when it is posted, and is placed on its channel once that is known. On a rank's
 * sole messenger it is numbered when all earlier tickets are in, for which a block waits for one more at
 * most. Everything else goes to match_held.h. */
#ifndef EVT_MATCH_NUMBERS_H
#define EVT_MATCH_NUMBERS_H

#include "evt/match/held.h"

struct ticket {
    enum series series;
    uint64_t turn;         /* in its series, on its location */
    int64_t time, ordinal; /* its place among all threads of the rank */
};

struct numbers;

struct numbers *numbers_new(const struct evt_trace *trace);
void numbers_free(struct numbers *numbers);

/* Tickets are drawn and handed in between these two, and details are those of that block. */
void numbers_begin_block(struct numbers *numbers, struct evt_block *block);
bool numbers_end_block(struct numbers *numbers, struct fault *fault);

/* Each ticket is handed in once, by the location's last block, to one of the three functions that follow. */
struct ticket numbers_ticket(struct numbers *numbers, enum series series, int64_t time);

/* The channel's series is the ticket's. With NO_DETAIL there is no record to write the number to. */
void numbers_place(struct numbers *numbers, const struct ticket *ticket, const struct channel *channel,
                   int64_t detail);

/* For an operation that takes no number. */
void numbers_waive(struct numbers *numbers, const struct ticket *ticket);

/* For half of a request, whose other half may be on another thread. Not for a sole messenger. */
void numbers_hand_over(struct numbers *numbers, int64_t request, const struct ticket *ticket,
                       const struct channel *channel, int64_t detail);

/* As message_matcher_next and message_matcher_release. */
struct evt_block *numbers_next_ready(struct numbers *numbers);
enum step numbers_release(struct numbers *numbers, struct evt_block **block, struct fault *fault);

/* The operations that were left without a number. */
void numbers_count_ambiguous(struct numbers *numbers);
uint64_t numbers_ambiguous(const struct numbers *numbers);

#endif

/* An operation is a send, a receive or a collective. These types are private to the message matcher. */
#ifndef EVT_MATCH_OPERATION_H
#define EVT_MATCH_OPERATION_H

#include "evt/block.h"

/* The operations of each series are numbered separately. */
enum series { SENDS, RECEIVES, COLLECTIVES, NONBLOCKING_COLLECTIVES, SERIES_COUNT };

/* Operations are counted by channel. The communicator is EVT_NONE where the channel is unknown. */
struct channel {
    int64_t peer, tag;
    uint32_t communicator;
    uint16_t series; /* enum series */
    bool follows_gap;
};

/* This takes the place of a detail's index for an operation that has no record to hold its number. */
enum { NO_DETAIL = -1 };

/* An operation that is numbered only once the input has ended. The first four members are its sort key. */
struct deferred_operation {
    int64_t rank, posted_at, thread, ordinal;
    struct channel channel;
    int64_t detail; /* among those of all deferred blocks, or NO_DETAIL */
};
enum { DEFERRED_KEY_WORDS = 4 };

/* How many operations got a negative sequence, and how many none. */
struct doubt_counts {
    uint64_t tentative, unnumbered;
};

static inline int64_t *sequence_of(const struct evt_block *block, size_t detail)
{
    union evt_fields *fields = &block->details.items[detail];
    return evt_owner(block, detail)->kind == EVT_COLLECTIVE ? &fields->collective.sequence
                                                            : &fields->message.sequence;
}

#endif

/* The counts that give operations their numbers, and the blocks that wait on disk for theirs until the input
 * has ended. Private to the message matcher. */
#ifndef EVT_MATCH_HELD_H
#define EVT_MATCH_HELD_H

#include "evt/match/handover.h"
#include "evt/spool.h"

struct channel_count {
    struct channel channel;
    int64_t count;
};

/* One rank's counts. After an operation that cannot be placed, all later ones of its series are ambiguous. */
struct numbering {
    struct map channel_numbers; /* by hash; channels with equal ones take the following values */
    ARRAY(struct channel_count) channels;
    bool is_lost[SERIES_COUNT];
};

/* From 1 on each channel; 0 if it is ambiguous. */
static inline int64_t numbering_next(struct numbering *numbering, const struct channel *channel)
{
    numbering->is_lost[channel->series] |= channel->communicator == EVT_NONE;
    if (numbering->is_lost[channel->series])
        return 0;
    uint64_t scope = map_pair(channel->communicator, channel->series);
    uint64_t hash =
        ((uint64_t)channel->peer * 0x9e3779b97f4a7c15U + (uint64_t)channel->tag) * 0xbf58476d1ce4e5b9U +
        scope;
    for (;; hash++) {
        uint32_t number = map_number(&numbering->channel_numbers, hash);
        if (number == numbering->channels.count)
            array_push(&numbering->channels)->channel = *channel;
        struct channel_count *known = &numbering->channels.items[number];
        if (known->channel.peer == channel->peer && known->channel.tag == channel->tag &&
            map_pair(known->channel.communicator, known->channel.series) == scope)
            return ++known->count;
    }
}

void numbering_release(struct numbering *numbering);

struct held {
    struct map rank_numbers;
    ARRAY(struct numbering) ranks;
    uint64_t ambiguous;

    struct evt_spool *spool;
    struct sorter *operations, *handovers, *sequences;
    int64_t details, released_details;
    const struct held_sequence *next_sequence;
};

void held_open(struct held *held);
void held_close(struct held *held);

/* It lives until the next call. */
struct numbering *held_numbering(struct held *held, int64_t rank);

/* Its detail counts through all blocks that are held, in the order in which they are added. */
void held_add_operation(struct held *held, struct held_operation operation);
bool held_add_block(struct held *held, const struct evt_block *block, struct fault *fault);

/* After the last addition: the next block, numbered, which lives until the next call. */
enum step held_release(struct held *held, struct evt_block **block, struct fault *fault);

static inline int64_t *sequence_of(const struct evt_block *block, size_t detail)
{
    union evt_fields *fields = &block->details.items[detail];
    return evt_owner(block, detail)->kind == EVT_COLLECTIVE ? &fields->collective.sequence
                                                            : &fields->message.sequence;
}

#endif

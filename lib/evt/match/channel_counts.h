/* Counts how many operations each rank has posted on each channel, for as many channels as fit in memory.
 * This header is private to the message matcher. */
#ifndef EVT_MATCH_CHANNEL_COUNTS_H
#define EVT_MATCH_CHANNEL_COUNTS_H

#include "base/map.h"
#include "evt/match/operation.h"

struct channel_count {
    struct channel channel;
    int64_t count;
};

struct rank_counts {
    struct map channel_numbers; /* by hash; after a collision, the following hash values are tried */
    ARRAY(struct channel_count) channels;
    bool is_full; /* it takes no more channels, so a channel is either always or never counted here */
    bool is_in_doubt[SERIES_COUNT]; /* an operation may have been missed, so later numbers are tentative */
};

/* It is empty when zeroed. */
struct channel_counts {
    struct map rank_numbers;
    ARRAY(struct rank_counts) ranks;
    size_t channels; /* of all ranks */
    struct doubt_counts doubts;
};

/* The result lives until the next call. */
struct rank_counts *channel_counts_of_rank(struct channel_counts *counts, int64_t rank);

/* Adds a channel that the rank has not used before. Returns NULL if there is no room for it. */
struct channel_count *channel_counts_add(struct channel_counts *counts, struct rank_counts *rank,
                                         uint64_t hash, const struct channel *channel);

/* Frees the counts of a rank that will post nothing more. */
void channel_counts_forget(struct channel_counts *counts, struct rank_counts *rank);

void channel_counts_free(struct channel_counts *counts);

static inline struct channel_count *
channel_counts_find(struct channel_counts *counts, struct rank_counts *rank, const struct channel *channel)
{
    uint64_t scope = map_pair(channel->communicator, channel->series);
    uint64_t hash =
        ((uint64_t)channel->peer * 0x9e3779b97f4a7c15U + (uint64_t)channel->tag) * 0xbf58476d1ce4e5b9U +
        scope;
    for (uint32_t number; (number = map_get(&rank->channel_numbers, hash)) != MAP_ABSENT; hash++) {
        struct channel_count *known = &rank->channels.items[number];
        if (known->channel.peer == channel->peer && known->channel.tag == channel->tag &&
            map_pair(known->channel.communicator, known->channel.series) == scope)
            return known;
    }
    return channel_counts_add(counts, rank, hash, channel);
}

/* Counts an operation and gives its sequence, as evt(5) defines it. If there is no room for its channel, the
 * result is false and the sequence is that of a first operation. */
static inline bool channel_counts_next(struct channel_counts *counts, struct rank_counts *rank,
                                       const struct channel *channel, int64_t *sequence)
{
    bool is_unknown = channel->communicator == EVT_NONE;
    bool is_tentative = rank->is_in_doubt[channel->series] |= is_unknown || channel->follows_gap;
    *sequence = 0;
    if (UNLIKELY(is_unknown))
        return true;
    struct channel_count *known = channel_counts_find(counts, rank, channel);
    *sequence = known ? ++known->count : 1;
    if (UNLIKELY(is_tentative)) {
        *sequence = -*sequence;
        counts->doubts.tentative++;
    }
    return known != NULL;
}

#endif

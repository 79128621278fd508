#include "evt/match/channel_counts.h"

/* A channel takes about 64 bytes. Each rank may have a few channels even after the overall limit has been
 * reached. */
enum { MOST_CHANNELS = 1 << 17, FEWEST_CHANNELS_OF_RANK = 64 };

struct rank_counts *channel_counts_of_rank(struct channel_counts *counts, int64_t rank)
{
    uint32_t number = map_number(&counts->rank_numbers, (uint64_t)rank);
    return array_at(&counts->ranks, number);
}

struct channel_count *channel_counts_add(struct channel_counts *counts, struct rank_counts *rank,
                                         uint64_t hash, const struct channel *channel)
{
    rank->is_full |= counts->channels >= MOST_CHANNELS && rank->channels.count >= FEWEST_CHANNELS_OF_RANK;
    if (rank->is_full)
        return NULL;
    counts->channels++;
    map_put(&rank->channel_numbers, hash, (uint32_t)rank->channels.count);
    struct channel_count *added = array_push(&rank->channels);
    added->channel = *channel;
    return added;
}

void channel_counts_forget(struct channel_counts *counts, struct rank_counts *rank)
{
    counts->channels -= rank->channels.count;
    map_free(&rank->channel_numbers);
    array_free(&rank->channels);
}

void channel_counts_free(struct channel_counts *counts)
{
    for (size_t i = 0; i < counts->ranks.count; i++)
        channel_counts_forget(counts, &counts->ranks.items[i]);
    array_free(&counts->ranks);
    map_free(&counts->rank_numbers);
}

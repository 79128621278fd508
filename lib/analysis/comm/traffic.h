/* Point-to-point traffic by pair, from the sends of a timeline or the totals of a profile stream.
 * Only pairs that occur take memory. */
#ifndef EVT_ANALYSIS_COMM_TRAFFIC_H
#define EVT_ANALYSIS_COMM_TRAFFIC_H

#include "evt/feed.h"

struct traffic_pair {
    uint32_t from, to;
    int64_t count;
    int64_t bytes; /* of the messages whose size is known; EVT_UNKNOWN if there is none */
};

/* Empty when zeroed. */
struct traffic {
    ARRAY(struct traffic_pair) pairs;
    struct map numbers;
    uint64_t without_peer; /* sends that name no rank, and are in no pair */
    uint64_t one_sided;    /* transfers, which are not sends */
    bool is_as_recorded;   /* some peers are ranks in a hidden communicator */
};

/* Adds a size that may be unknown to a sum that starts as EVT_UNKNOWN. */
static inline int64_t add_known(int64_t sum, int64_t bytes)
{
    return bytes < 0 ? sum : max_i64(sum, 0) + bytes;
}

static inline bool is_rank(int64_t peer)
{
    return peer >= 0 && peer < EVT_MAX_RANKS;
}

/* Whether a detail of the block is a send or a total of sends, and if so what it comes to. */
bool traffic_at(const struct evt_block *block, size_t detail, struct evt_traffic *sent);

void traffic_add(struct traffic *traffic, uint32_t from, const struct evt_traffic *sent);

/* Reads the feed to its end, into sorted pairs of ranks. */
bool traffic_read(struct feed *feed, struct traffic *traffic, struct fault *fault);
void traffic_free(struct traffic *traffic);

#endif

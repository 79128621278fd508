/* Sums point-to-point traffic for each pair of ranks, from the sends of a timeline or the totals of a profile
 * stream. Only the pairs that occur take memory. */
#ifndef EVT_ANALYSIS_COMM_TRAFFIC_H
#define EVT_ANALYSIS_COMM_TRAFFIC_H

#include "engine/driver.h"

struct traffic_pair {
    uint32_t from, to;
    int64_t count;
    int64_t bytes; /* counts the messages whose size is known, and is EVT_UNKNOWN if there are none */
};

/* A zeroed struct is empty. */
struct traffic {
    ARRAY(struct traffic_pair) pairs;
    ARRAY(uint32_t) ranks; /* after the pass, the ranks that take part, in ascending order */
    struct map numbers, positions;
    uint64_t without_peer; /* sends that name no receiver, and so belong to no pair */
    uint64_t one_sided;    /* one-sided transfers, which do not count as sends */
    bool is_as_recorded;   /* some peers are ranks in a communicator that the trace does not define */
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

static inline bool collective_moves_data(const struct evt_collective *collective)
{
    return collective->operation != EVT_BARRIER && collective->operation != EVT_HANDLE_MANAGEMENT;
}

/* Returns whether a detail of the block is a send or a total of sends. If so, it also gives their traffic. */
bool traffic_at(const struct evt_block *block, size_t detail, struct evt_traffic *sent);

void traffic_add(struct traffic *traffic, uint32_t from, const struct evt_traffic *sent);

/* The pairs are sorted when this pass has ended. */
struct pass traffic_pass(struct traffic *traffic);

/* Adds the trace's other ranks to those that take part, unless there is no traffic. */
void traffic_list_all_ranks(struct traffic *traffic, const struct evt_trace *trace);

/* Returns a rank's index in `ranks`. */
static inline uint32_t traffic_position(const struct traffic *traffic, uint32_t rank)
{
    return map_get(&traffic->positions, rank);
}

void traffic_free(void *result);

#endif

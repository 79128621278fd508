/* Point-to-point traffic by pair, from the sends of a timeline or the totals of a profile stream.
 * Only pairs that occur take memory. */
#ifndef EVT_ANALYSIS_COMM_TRAFFIC_H
#define EVT_ANALYSIS_COMM_TRAFFIC_H

#include "engine/driver.h"

struct traffic_pair {
    uint32_t from, to;
    int64_t count;
    int64_t bytes; /* of the messages whose size is known; EVT_UNKNOWN if there is none */
};

/* Empty when zeroed. */
struct traffic {
    ARRAY(struct traffic_pair) pairs;
    ARRAY(uint32_t) ranks; /* after the pass: those that take part, ascending */
    struct map numbers, positions;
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

static inline bool collective_moves_data(const struct evt_collective *collective)
{
    return collective->operation != EVT_BARRIER && collective->operation != EVT_HANDLE_MANAGEMENT;
}

/* Whether a detail of the block is a send or a total of sends, and if so what it comes to. */
bool traffic_at(const struct evt_block *block, size_t detail, struct evt_traffic *sent);

void traffic_add(struct traffic *traffic, uint32_t from, const struct evt_traffic *sent);

/* Leaves the pairs sorted. */
struct pass traffic_pass(struct traffic *traffic);

/* Adds the trace's other ranks to those that take part, unless there is no traffic. */
void traffic_list_all_ranks(struct traffic *traffic, const struct evt_trace *trace);

/* A rank's index in `ranks`. */
static inline uint32_t traffic_position(const struct traffic *traffic, uint32_t rank)
{
    return map_get(&traffic->positions, rank);
}

void traffic_free(void *result);

#endif

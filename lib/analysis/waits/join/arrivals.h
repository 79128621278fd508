/* Lists what was sent to each rank. This needs only the ends of the messages and not the graph, so it runs on
 * another thread while the graph takes in what has been listed so far. */
#ifndef EVT_ANALYSIS_WAITS_JOIN_ARRIVALS_H
#define EVT_ANALYSIS_WAITS_JOIN_ARRIVALS_H

#include "analysis/waits/build.h"

struct arrival {
    struct message_end send, receive;
    uint32_t receiver;
    bool is_lone; /* its receive is not recorded, and has to be guessed */
};

struct arrival_batch {
    struct arrival *items;
    size_t count, capacity;
};

struct arrivals;

/* Lone sends are listed only if their receiver is a key of `silent_ranks`. */
struct arrivals *arrivals_open(struct pairing *messages, const struct map *silent_ranks, bool is_threaded);

/* The next batch, which lives until the next call; NULL at the end and after a failure. Arrivals come by
 * receiver: first its whole messages, and then its lone sends by their start. */
const struct arrival_batch *arrivals_next(struct arrivals *arrivals);

/* Counts the messages and the ends without a partner in `quality`, and frees the list. */
bool arrivals_close(struct arrivals *arrivals, struct wait_quality *quality, struct fault *fault);

#endif

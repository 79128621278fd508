/* Deals the locations of a stream to threads. This header is private to the driver. */
#ifndef EVT_ENGINE_DEALER_H
#define EVT_ENGINE_DEALER_H

#include "evt/excerpt.h"
#include "evt/feed.h"

struct dealing {
    struct evt_reader *reader;
    struct matcher_options matching;
    const struct excerpt *excerpt; /* NULL for the whole stream */
    struct feed_watch *watch;
    unsigned jobs;
    enum decoding decoding;
    bool keeps_ranks_whole, keeps_stored_order, wants_few_threads;

    /* This runs once on each thread that is used, and takes all the blocks of that thread. `number` is below
     * `jobs`. */
    bool (*work)(void *context, unsigned number, struct matcher *blocks, struct fault *fault);
    void *context;
};

/* Reads the stream to its end, and checks that it is whole. */
bool deal(const struct dealing *dealing, struct fault *fault);

/* Fails once the run has been cancelled. */
bool dealing_goes_on(const struct dealing *dealing, struct fault *fault);

/* The rest is for the three ways of dealing, among which deal chooses. */

/* Each thread reads whole locations, one after another, wherever their blocks lie. */
bool deal_file(const struct dealing *dealing, struct fault *fault);

/* The caller's thread reads the blocks as they come, and queues them for the others. */
bool deal_pipe(const struct dealing *dealing, struct fault *fault);

/* The caller's thread does all the work, and takes the blocks in their stored order. */
bool deal_alone(const struct dealing *dealing, struct fault *fault);

/* Returns a number that is equal for all locations that must go to one thread. It ascends by rank and
 * thread. */
uint64_t dealing_group(const struct dealing *dealing, uint32_t location);

/* Returns how many threads may be given locations, judging by the regions that are defined so far. */
size_t dealing_most_threads(const struct dealing *dealing);

/* Does one thread's work on the blocks from a source. */
bool dealing_work(const struct dealing *dealing, unsigned number, block_source *source, void *context,
                  struct fault *fault);

#endif

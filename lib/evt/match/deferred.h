/* Deferred blocks wait on disk until the input has ended, and only then do their operations get their
 * numbers. This header is private to the message matcher. */
#ifndef EVT_MATCH_DEFERRED_H
#define EVT_MATCH_DEFERRED_H

#include "evt/match/channel_counts.h"
#include "evt/match/split_requests.h"
#include "evt/spool.h"

struct deferred {
    struct evt_spool *blocks;
    int64_t details, released_details; /* how many details have been added, and how many given back */
    struct sorter *operations;         /* in the order of their posting */
    struct sorter *split_requests;
    struct sorter *uncounted; /* operations on channels for which the counts had no room, by channel */
    struct sorter *sequences; /* the results, by detail */
    const struct late_sequence *next_sequence;
};

void deferred_open(struct deferred *deferred);
void deferred_close(struct deferred *deferred);

/* Details are numbered through all deferred blocks, in the order in which the blocks are added. */
void deferred_add_operation(struct deferred *deferred, struct deferred_operation operation);
bool deferred_add_block(struct deferred *deferred, const struct evt_block *block, struct fault *fault);

/* Adds an operation that channel_counts_next had no room for. `sequence` is the preliminary one that it
 * gave. */
void deferred_add_uncounted(struct deferred *deferred, int64_t rank, const struct channel *channel,
                            int64_t detail, int64_t sequence);

/* Gives the next block with its operations numbered. The block lives until the next call. Nothing may be
 * added after this. */
enum step deferred_release(struct deferred *deferred, struct channel_counts *counts, struct evt_block **block,
                           struct fault *fault);

#endif

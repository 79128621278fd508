/* A producer is a task of the pool that keeps a ring of slots filled ahead of their reader.
 *
 * The reader fills the first slot itself, so that probes and small inputs cost no thread. */
#ifndef EVT_ENGINE_PRODUCER_H
#define EVT_ENGINE_PRODUCER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Returns false for the last slot, which is delivered too. */
typedef bool producer_filler(void *context, size_t slot);

struct producer;

/* The slots are the caller's: two or more, numbered from 0. Unless `is_threaded`, the reader fills them all
 * itself. */
struct producer *producer_new(size_t slot_count, bool is_threaded, producer_filler *fill, void *context);

/* The next slot, which is the caller's until the next call. False after the last. */
bool producer_next(struct producer *producer, size_t *slot);

/* Waits for a slot that is being filled. Takes NULL too. */
void producer_free(struct producer *producer);

/* For a filler: empties an array of its slot. The reader's processor still has the items in its cache, and
 * where the two share none, overwriting them at once costs far less than taking them back line by line. */
#define producer_reclaim(array)                                                                              \
    ((array)->count ? memset((array)->items, 0, (array)->count * sizeof *(array)->items) : NULL,             \
     (array)->count = 0)

#endif

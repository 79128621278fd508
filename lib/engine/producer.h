/* A producer is a task of the pool that keeps a ring of slots filled ahead of their reader.
 *
 * The reader fills the first slot itself, so that probes and small inputs cost no thread. */
#ifndef EVT_ENGINE_PRODUCER_H
#define EVT_ENGINE_PRODUCER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Fills a slot. It returns false for the last one, which is still delivered. */
typedef bool producer_filler(void *context, size_t slot);

struct producer;

/* The caller provides two or more slots, which are numbered from 0. Unless `is_threaded` is set, the reader
 * fills them all itself. */
struct producer *producer_new(size_t slot_count, bool is_threaded, producer_filler *fill, void *context);

/* Gives the next slot, which is the caller's until the next call. Returns false after the last one. */
bool producer_next(struct producer *producer, size_t *slot);

/* Waits for a slot that is being filled. It accepts NULL too. */
void producer_free(struct producer *producer);

/* A filler uses this to empty an array of its slot. The reader's processor still has the items in its cache.
 * If the two processors share no cache, overwriting all items at once costs far less than fetching them back
 * line by line. */
#define producer_reclaim(array)                                                                              \
    ((array)->count ? memset((array)->items, 0, (array)->count * sizeof *(array)->items) : NULL,             \
     (array)->count = 0)

#endif

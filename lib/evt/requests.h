/* Keeps an item for each request that a location has begun and not yet completed, by the request's id.
 *
 *     struct evt_requests open = {.item_size = sizeof(struct mine)};
 *     *(struct mine *)evt_requests_begin(&open, id) = ...;
 *     const struct mine *begun = evt_requests_end(&open, id);
 *
 * Some recorders never complete a request, so callers watch evt_requests_count and give up at some limit. */
#ifndef EVT_REQUESTS_H
#define EVT_REQUESTS_H

#include "base/map.h"
#include "base/memory.h"

/* A tracker is empty when all but its item size is zeroed. */
struct evt_requests {
    size_t item_size;
    struct map slots; /* by id */
    ARRAY(char) items;
    ARRAY(uint32_t) free_slots;
};

static inline size_t evt_requests_count(const struct evt_requests *requests)
{
    return requests->slots.count;
}

/* Opens a request and returns room for its item, which is not zeroed. It replaces an open request with the
 * same id. */
void *evt_requests_begin(struct evt_requests *requests, int64_t id) __attribute__((returns_nonnull));

/* Closes a request and returns its item, which lives until the next request begins. Returns NULL if it was
 * not open. */
void *evt_requests_end(struct evt_requests *requests, int64_t id);

/* Goes through the open requests in no particular order, from a cursor of 0. Returns NULL at the end. */
void *evt_requests_next(const struct evt_requests *requests, size_t *cursor, int64_t *id);

/* Leaves an empty tracker with the same item size. */
void evt_requests_free(struct evt_requests *requests);

#endif

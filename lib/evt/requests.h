/* The one request tracker: what a location has begun, by request id, until it is complete.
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

/* Empty when all but the item size is zero. */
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

/* Room for the request's item, which is not zeroed. A request that is open under this id is replaced. */
void *evt_requests_begin(struct evt_requests *requests, int64_t id) __attribute__((returns_nonnull));

/* Closes a request and returns its item, which lives until the next one begins; NULL if it was not open. */
void *evt_requests_end(struct evt_requests *requests, int64_t id);

/* Goes through the open requests in no particular order, from a cursor of 0. Returns NULL at the end. */
void *evt_requests_next(const struct evt_requests *requests, size_t *cursor, int64_t *id);

/* Leaves an empty tracker with the same item size. */
void evt_requests_free(struct evt_requests *requests);

#endif

#include "evt/requests.h"

static void *item_in(const struct evt_requests *requests, uint32_t slot)
{
    return requests->items.items + slot * requests->item_size;
}

void *evt_requests_begin(struct evt_requests *requests, int64_t id)
{
    uint32_t slot = map_get(&requests->slots, (uint64_t)id);
    if (slot != MAP_ABSENT)
        return item_in(requests, slot);
    if (requests->free_slots.count) {
        slot = requests->free_slots.items[--requests->free_slots.count];
    } else {
        slot = (uint32_t)requests->slots.count;
        array_extend(&requests->items, ((size_t)slot + 1) * requests->item_size);
    }
    map_put(&requests->slots, (uint64_t)id, slot);
    return item_in(requests, slot);
}

void *evt_requests_end(struct evt_requests *requests, int64_t id)
{
    uint32_t slot = requests->slots.count ? map_remove(&requests->slots, (uint64_t)id) : MAP_ABSENT;
    if (slot == MAP_ABSENT)
        return NULL;
    *array_push(&requests->free_slots) = slot;
    return item_in(requests, slot);
}

void *evt_requests_next(const struct evt_requests *requests, size_t *cursor, int64_t *id)
{
    while (*cursor < requests->slots.capacity) {
        const struct map_slot *entry = &requests->slots.slots[(*cursor)++];
        if (entry->value != MAP_ABSENT) {
            *id = (int64_t)entry->key;
            return item_in(requests, entry->value);
        }
    }
    return NULL;
}

void evt_requests_free(struct evt_requests *requests)
{
    map_free(&requests->slots);
    array_free(&requests->items);
    array_free(&requests->free_slots);
}

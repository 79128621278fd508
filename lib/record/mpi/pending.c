#include "record/mpi/pending.h"

/* A handle's queue is a ring, and the map holds its newest slot. */
struct slot {
    struct pending operation;
    uint32_t next;
};

static ARRAY(struct slot) slots;
static ARRAY(uint32_t) free_slots;
static int64_t next_id;
static struct map queues[2]; /* by enum handle_kind */

static void enqueue(struct map *queue, uint64_t handle, uint32_t slot)
{
    uint32_t newest = map_get(queue, handle);
    slots.items[slot].next = newest == MAP_ABSENT ? slot : slots.items[newest].next;
    if (newest != MAP_ABSENT)
        slots.items[newest].next = slot;
    map_put(queue, handle, slot);
}

static uint32_t oldest(const struct map *queue, uint64_t handle)
{
    uint32_t newest = map_get(queue, handle);
    return newest == MAP_ABSENT ? newest : slots.items[newest].next;
}

static void dequeue(struct map *queue, uint64_t handle)
{
    uint32_t newest = map_get(queue, handle);
    uint32_t first = slots.items[newest].next;
    slots.items[newest].next = slots.items[first].next;
    if (first == newest)
        map_remove(queue, handle);
}

void pending_add(enum handle_kind kind, uint64_t handle, struct pending *operation)
{
    lock_handles();
    operation->id = next_id++;
    uint32_t slot = free_slots.count ? free_slots.items[--free_slots.count] : (uint32_t)slots.count;
    array_at(&slots, slot)->operation = *operation;
    enqueue(&queues[kind], handle, slot);
    unlock_handles();
}

bool pending_change(enum handle_kind kind, uint64_t handle, enum pending_change change,
                    struct pending *operation)
{
    lock_handles();
    uint32_t slot = oldest(&queues[kind], handle);
    if (slot != MAP_ABSENT) {
        struct pending *kept = &slots.items[slot].operation;
        if (change == PENDING_START)
            kept->id = next_id++;
        *operation = *kept;
        kept->is_cancelled = change == PENDING_CANCEL;
        kept->is_active = change == PENDING_START || (change == PENDING_CANCEL && kept->is_active);
        if (change == PENDING_FORGET || (change == PENDING_COMPLETE && !kept->is_persistent)) {
            dequeue(&queues[kind], handle);
            *array_push(&free_slots) = slot;
        }
    }
    unlock_handles();
    return slot != MAP_ABSENT;
}

void pending_move(uint64_t message, uint64_t request)
{
    lock_handles();
    uint32_t slot = oldest(&queues[MESSAGE_HANDLE], message);
    if (slot != MAP_ABSENT) {
        dequeue(&queues[MESSAGE_HANDLE], message);
        enqueue(&queues[REQUEST_HANDLE], request, slot);
    }
    unlock_handles();
}

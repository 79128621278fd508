#include "record/mpi/pending.h"

/* A handle's queue is a ring, and the map holds its newest slot. */
struct slot {
    struct pending operation;
    int64_t arrival;
    const struct thread *starter;
    uint32_t older, newer;
};

static ARRAY(struct slot) slots;
static ARRAY(uint32_t) free_slots;
static _Atomic int64_t serial;
static struct map queues[2]; /* by enum handle_kind */

int64_t pending_now(void)
{
    return atomic_load_explicit(&serial, memory_order_relaxed);
}

/* Under the lock. */
static int64_t next_serial(void)
{
    int64_t next = pending_now();
    atomic_store_explicit(&serial, next + 1, memory_order_relaxed);
    return next;
}

static void enqueue(struct map *queue, uint64_t handle, uint32_t slot, int64_t arrival)
{
    uint32_t newest = map_get(queue, handle);
    struct slot *added = &slots.items[slot];
    added->arrival = arrival;
    added->starter = here.thread;
    added->older = newest == MAP_ABSENT ? slot : newest;
    added->newer = newest == MAP_ABSENT ? slot : slots.items[newest].newer;
    slots.items[added->older].newer = slots.items[added->newer].older = slot;
    map_put(queue, handle, slot);
}

static void dequeue(struct map *queue, uint64_t handle, uint32_t slot)
{
    const struct slot *removed = &slots.items[slot];
    slots.items[removed->older].newer = removed->newer;
    slots.items[removed->newer].older = removed->older;
    if (removed->older == slot)
        map_remove(queue, handle);
    else if (map_get(queue, handle) == slot)
        map_put(queue, handle, removed->older);
}

/* Of the sends that share a handle, a thread most likely waits for one of its own. */
static uint32_t own_send_or(uint32_t first, uint32_t newest)
{
    for (uint32_t slot = first; slots.items[slot].operation.kind == PENDING_SEND;) {
        if (slots.items[slot].starter == here.thread)
            return slot;
        if ((slot = slots.items[slot].older) == newest)
            break;
    }
    return first;
}

/* Between MPI's freeing a handle and our noting it, another thread may be given the handle and complete it.
 * So among threads it stands for the last operation that had it when the call began. */
static uint32_t find(const struct map *queue, uint64_t handle, int64_t moment)
{
    uint32_t newest = map_get(queue, handle);
    if (newest == MAP_ABSENT)
        return newest;
    if (!process.has_concurrent_calls)
        return slots.items[newest].newer;
    for (uint32_t slot = newest;;) {
        if (slots.items[slot].arrival < moment)
            return own_send_or(slot, newest);
        if ((slot = slots.items[slot].older) == newest)
            return MAP_ABSENT;
    }
}

void pending_add(enum handle_kind kind, uint64_t handle, struct pending *operation)
{
    lock_handles();
    operation->id = next_serial();
    uint32_t slot = free_slots.count ? free_slots.items[--free_slots.count] : (uint32_t)slots.count;
    array_at(&slots, slot)->operation = *operation;
    enqueue(&queues[kind], handle, slot, operation->id);
    unlock_handles();
}

bool pending_change(enum handle_kind kind, uint64_t handle, int64_t moment, enum pending_change change,
                    struct pending *operation)
{
    lock_handles();
    uint32_t slot = find(&queues[kind], handle, moment);
    if (slot != MAP_ABSENT) {
        struct pending *kept = &slots.items[slot].operation;
        if (change == PENDING_START)
            kept->id = next_serial();
        *operation = *kept;
        kept->is_cancelled = change == PENDING_CANCEL;
        kept->is_active = change == PENDING_START || (change == PENDING_CANCEL && kept->is_active);
        if (change == PENDING_FORGET || (change == PENDING_COMPLETE && !kept->is_persistent)) {
            dequeue(&queues[kind], handle, slot);
            *array_push(&free_slots) = slot;
        }
    }
    unlock_handles();
    return slot != MAP_ABSENT;
}

void pending_move(uint64_t message, int64_t moment, uint64_t request)
{
    lock_handles();
    uint32_t slot = find(&queues[MESSAGE_HANDLE], message, moment);
    if (slot != MAP_ABSENT) {
        dequeue(&queues[MESSAGE_HANDLE], message, slot);
        enqueue(&queues[REQUEST_HANDLE], request, slot, next_serial());
    }
    unlock_handles();
}

#include "record/mpi/pending.h"

static struct arena arena;
static ARRAY(struct pending *) slots;
static struct pending *unused; /* linked by `newer` */
static _Atomic int64_t serial;
static struct map queues[2]; /* by enum handle_kind: the slot of each handle's newest operation */

int64_t pending_now(void)
{
    return atomic_load_explicit(&serial, memory_order_relaxed);
}

int64_t pending_next_serial(void)
{
    int64_t next = pending_now();
    atomic_store_explicit(&serial, next + 1, memory_order_relaxed);
    return next;
}

static struct pending *newest_of(const struct map *queue, uint64_t handle)
{
    uint32_t slot = map_get(queue, handle);
    return slot == MAP_ABSENT ? NULL : slots.items[slot];
}

static void enqueue(struct map *queue, uint64_t handle, struct pending *added)
{
    struct pending *newest = newest_of(queue, handle);
    added->arrival = pending_next_serial();
    added->starter = here.thread;
    added->older = newest ? newest : added;
    added->newer = newest ? newest->newer : added;
    added->older->newer = added->newer->older = added;
    map_put(queue, handle, added->slot);
}

static void dequeue(struct map *queue, uint64_t handle, const struct pending *removed)
{
    removed->older->newer = removed->newer;
    removed->newer->older = removed->older;
    if (removed->older == removed)
        map_remove(queue, handle);
    else if (map_get(queue, handle) == removed->slot)
        map_put(queue, handle, removed->older->slot);
}

/* Of the sends that share a handle, a thread most likely waits for one of its own. */
static struct pending *own_send_or(struct pending *first, const struct pending *newest)
{
    for (struct pending *operation = first; operation->kind == PENDING_SEND;) {
        if (operation->starter == here.thread)
            return operation;
        if ((operation = operation->older) == newest)
            break;
    }
    return first;
}

/* After MPI frees a handle, and before we note that, another thread may be given the same handle and complete
 * it. So among threads, a handle stands for the last operation that had it when the call began. */
struct pending *pending_find(enum handle_kind kind, uint64_t handle, int64_t moment)
{
    struct pending *newest = newest_of(&queues[kind], handle);
    if (!newest || !mpi.has_concurrent_calls)
        return newest ? newest->newer : NULL;
    for (struct pending *operation = newest;;) {
        if (operation->arrival < moment)
            return own_send_or(operation, newest);
        if ((operation = operation->older) == newest)
            return NULL;
    }
}

static struct pending *take_unused(void)
{
    struct pending *operation = unused;
    if (operation) {
        unused = operation->newer;
        return operation;
    }
    operation = arena_take(&arena, sizeof *operation);
    operation->slot = (uint32_t)slots.count;
    array_reserve(&slots, slots.count + 1); /* NOLINT(bugprone-sizeof-expression): the items are pointers */
    return slots.items[slots.count++] = operation;
}

struct pending *pending_add(enum handle_kind handle_kind, uint64_t handle, enum pending_kind kind,
                            struct comm *comm)
{
    struct pending *operation = take_unused();
    memset(operation, 0, offsetof(struct pending, collective));
    operation->kind = kind;
    operation->comm = comm;
    enqueue(&queues[handle_kind], handle, operation);
    return operation;
}

void pending_remove(enum handle_kind kind, uint64_t handle, struct pending *operation)
{
    dequeue(&queues[kind], handle, operation);
    operation->newer = unused;
    unused = operation;
}

void pending_move(uint64_t message, int64_t moment, uint64_t request)
{
    struct pending *operation = pending_find(MESSAGE_HANDLE, message, moment);
    if (operation) {
        dequeue(&queues[MESSAGE_HANDLE], message, operation);
        enqueue(&queues[REQUEST_HANDLE], request, operation);
    }
}

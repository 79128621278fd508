/* Puts small items from all locations into one order of time, in bounded memory, and without a step that only
 * one thread can do. Items of one time go by rank, thread and lane, and then in the order in which they were
 * added.
 *
 * Each thread adds to a batch of its own. The order is then divided into chapters (engine/chapters.h), which
 * any thread can read. A chapter holds all items of a stretch of time. Where it ends depends only on the
 * items. */
#ifndef EVT_ENGINE_TIME_ORDER_H
#define EVT_ENGINE_TIME_ORDER_H

#include "base/bytes.h"
#include "evt/trace.h"

/* The caller decides what the subject and the kind mean. The kind must be below 128. */
struct timed_item {
    int64_t time;
    uint32_t subject;
    uint32_t location : 24, kind : 7, has_extra : 1;
};

static inline struct timed_item timed_item(int64_t time, uint32_t location, unsigned kind, uint32_t subject)
{
    return (struct timed_item){time, subject, location % EVT_MAX_LOCATIONS, kind % 128};
}

/* If an item has extra bytes, it is followed by a word that holds their number, and then by the bytes. */
static inline const void *timed_extra(const struct timed_item *item)
{
    return (const uint64_t *)(item + 1) + 1;
}

struct time_batch;

/* It is empty when zeroed. */
struct time_order {
    ARRAY(struct time_batch *) batches;
    ARRAY(struct time_run *) runs;
    ARRAY(int64_t) chapter_ends; /* for each chapter, the first time that lies after it */
    uint32_t *positions;         /* by location */
};

/* The trace's tables must not move during an addition. */
struct time_batch *time_batch_new(const struct evt_trace *trace);

/* Returns room for the extra bytes, aligned to 8, for the caller to fill before the next call. A failure to
 * spill is reported by time_batch_ok. */
void *time_batch_add(struct time_batch *batch, struct timed_item item, size_t extra_size);
bool time_batch_ok(const struct time_batch *batch, struct fault *fault);

/* It accepts NULL too. */
void time_batch_free(struct time_batch *batch);

/* Takes over a batch, and sets the pointer to NULL; it may be NULL already. If several batches have items of
 * one location and time, those of the batch that was taken first come first. */
void time_order_take(struct time_order *order, struct time_batch **batch);

/* Divides the order into chapters of about `items` items, which must be 4096 or more. There is at least one,
 * and the first is empty only if all are. */
bool time_order_divide(struct time_order *order, const struct evt_trace *trace, size_t items, unsigned jobs,
                       struct fault *fault);
void time_order_free(struct time_order *order);

static inline size_t time_order_chapters(const struct time_order *order)
{
    return order->chapter_ends.count;
}

/* One thread's place in a chapter. It is ready when zeroed. */
struct time_cursor {
    const struct time_order *order;
    int64_t end;
    ARRAY(struct run_reader) readers;
    ARRAY(uint128) tournament;
    struct run_reader *latest; /* whose item was taken last */
    struct fault fault;
};

void time_cursor_start(struct time_cursor *cursor, const struct time_order *order, size_t chapter);

/* Returns the next item, which lives until the next call. Returns NULL at the end of the chapter, and after a
 * failure. */
const struct timed_item *time_cursor_next(struct time_cursor *cursor);

static inline bool time_cursor_ok(const struct time_cursor *cursor, struct fault *fault)
{
    return fault_forward(fault, &cursor->fault);
}

void time_cursor_free(struct time_cursor *cursor);

#endif

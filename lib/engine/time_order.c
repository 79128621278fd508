/* A batch collects items until it is full, and then writes them to its scratch file as sorted runs. A run is
 * divided into pages whose first times are remembered, so that a reader can begin anywhere. A cursor merges
 * those parts of all runs that fall into its chapter. The general sorter (spill/sorter.h) cannot do that, as
 * it is read from start to end by one thread. */
#include "engine/time_order.h"

#include "base/order.h"
#include "engine/parallel.h"
#include "spill/spill.h"

enum { BATCH_MEMORY = 2 << 20, PAGE_SIZE = 8 << 10, SAMPLE_BITS = 10 };

struct page {
    int64_t first_time;
    uint64_t offset;
};

struct time_run {
    const struct spill *file; /* NULL if the run is still in memory, as a batch's last ones are */
    const uint8_t *memory;
    ARRAY(struct page) pages;
    uint64_t end;
    int64_t last_time;
};

/* Most items come in order, since a thread mostly follows one location. Only the others need sorting. */
struct time_batch {
    const struct evt_trace *trace;
    struct bytes in_order, late;
    struct timed_item latest; /* of those in order */
    ARRAY(struct time_run) runs;
    ARRAY(int64_t) samples; /* the times of one item in 2^SAMPLE_BITS */
    struct spill file;
    struct fault fault;
};

static uint32_t stored_size(const struct timed_item *item)
{
    return (uint32_t)(sizeof *item +
                      (item->has_extra ? sizeof(uint64_t) + *(const uint64_t *)(item + 1) : 0));
}

static const struct timed_item *item_at(const struct bytes *items, size_t offset)
{
    return (const void *)(items->items + offset);
}

static int compare_stretches(const void *context, uint32_t left, uint32_t right)
{
    const struct time_batch *batch = context;
    uint32_t a = item_at(&batch->late, left)->location, b = item_at(&batch->late, right)->location;
    int order = evt_compare_locations(&batch->trace->locations.items[a], &batch->trace->locations.items[b]);
    return order ? order : a != b ? COMPARE(a, b) : COMPARE(left, right);
}

/* The items are first listed by location. That is quick, because those of one location come in long
 * stretches. */
static void sort_late_items(struct time_batch *batch)
{
    struct bytes *late = &batch->late, sorted = {0};
    struct order stretches = {0}, order = {0};
    for (uint32_t at = 0, location = EVT_NONE; at < late->count; at += stored_size(item_at(late, at))) {
        if (item_at(late, at)->location != location)
            order_add(&stretches, 0, at);
        location = item_at(late, at)->location;
    }
    order_break_ties(&stretches, compare_stretches, batch);
    for (size_t i = 0; i < stretches.count; i++) {
        uint32_t at = stretches.items[i].index, location = item_at(late, at)->location;
        for (; at < late->count && item_at(late, at)->location == location;
             at += stored_size(item_at(late, at)))
            order_add(&order, order_rising(item_at(late, at)->time), at);
    }
    order_sort(&order);
    array_reserve(&sorted, late->count);
    for (size_t i = 0; i < order.count; i++) {
        const struct timed_item *item = item_at(late, order.items[i].index);
        bytes_add(&sorted, item, stored_size(item));
    }
    array_free(&stretches);
    array_free(&order);
    array_free(late);
    *late = sorted;
}

/* Whether an item is sampled depends only on the item, and not on the thread that has it or on when it
 * arrives. */
static bool is_sampled(const struct timed_item *item)
{
    static const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t mixed = ((uint64_t)item->time + ((uint64_t)item->location << 40)) * odd;
    return (mixed ^ mixed >> 32) * odd >> (64 - SAMPLE_BITS) == 1;
}

static void make_run(struct time_batch *batch, struct bytes *items, bool is_last)
{
    if (!items->count)
        return;
    uint64_t start = is_last ? 0 : output_size(&batch->file.output);
    struct time_run run = {is_last ? NULL : &batch->file, items->items, .end = start + items->count};
    for (size_t at = 0, page_end = 0; at < items->count; at += stored_size(item_at(items, at))) {
        const struct timed_item *item = item_at(items, at);
        if (at >= page_end) {
            *array_push(&run.pages) = (struct page){item->time, start + at};
            page_end = at + PAGE_SIZE;
        }
        if (is_sampled(item))
            *array_push(&batch->samples) = item->time;
        run.last_time = item->time;
    }
    *array_push(&batch->runs) = run;
    if (!is_last)
        output_send(&batch->file.output, items);
}

/* If two items have the same location and time, only the later one can be late. So the run of late items must
 * come second. */
static void make_runs(struct time_batch *batch, bool is_last)
{
    make_run(batch, &batch->in_order, is_last);
    sort_late_items(batch);
    make_run(batch, &batch->late, is_last);
}

static __attribute__((noinline)) void spill_batch(struct time_batch *batch)
{
    if (batch->fault.kind == FAULT_NONE && spill_open(&batch->file, &batch->fault)) {
        make_runs(batch, false);
        spill_flush(&batch->file, &batch->fault);
    }
    batch->in_order.count = batch->late.count = 0;
    batch->latest.time = INT64_MIN;
}

struct time_batch *time_batch_new(const struct evt_trace *trace)
{
    struct time_batch *batch = memory_zeroed(1, sizeof *batch);
    batch->trace = trace;
    batch->latest.time = INT64_MIN;
    return batch;
}

void *time_batch_add(struct time_batch *batch, struct timed_item item, size_t extra_size)
{
    uint64_t padded = (extra_size + 7) / 8 * 8;
    size_t size = sizeof item + (padded ? sizeof padded + padded : 0);
    if (UNLIKELY(batch->in_order.count + batch->late.count + size > BATCH_MEMORY))
        spill_batch(batch);
    bool is_late = item.time < batch->latest.time + (item.location != batch->latest.location);
    if (!is_late)
        batch->latest = item;
    struct bytes *items = is_late ? &batch->late : &batch->in_order;
    struct timed_item *stored = (void *)bytes_room(items, size);
    items->count += size;
    item.has_extra = padded != 0;
    *stored = item;
    if (!padded)
        return NULL;
    uint64_t *words = (uint64_t *)(stored + 1);
    words[padded / 8] = 0; /* The padding goes to the file too. */
    words[0] = padded;
    return words + 1;
}

bool time_batch_ok(const struct time_batch *batch, struct fault *fault)
{
    return fault_forward(fault, &batch->fault);
}

void time_batch_free(struct time_batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->runs.count; i++)
        array_free(&batch->runs.items[i].pages);
    array_free(&batch->runs);
    array_free(&batch->in_order);
    array_free(&batch->late);
    array_free(&batch->samples);
    spill_close(&batch->file);
    free(batch);
}

void time_order_take(struct time_order *order, struct time_batch **batch)
{
    if (*batch)
        *array_push(&order->batches) = *batch;
    *batch = NULL;
}

static bool end_batch(void *context, size_t number, unsigned worker, struct fault *fault)
{
    (void)worker;
    struct time_batch *batch = ((struct time_order *)context)->batches.items[number];
    make_runs(batch, true);
    return time_batch_ok(batch, fault);
}

bool time_order_divide(struct time_order *order, const struct evt_trace *trace, size_t items, unsigned jobs,
                       struct fault *fault)
{
    if (!parallel_run(order->batches.count, jobs, end_batch, order, fault))
        return false;
    order->positions = evt_location_positions(trace);
    ARRAY(int64_t) samples = {0};
    for (size_t i = 0; i < order->batches.count; i++) {
        struct time_batch *batch = order->batches.items[i];
        for (size_t run = 0; run < batch->runs.count; run++)
            *array_push(&order->runs) = &batch->runs.items[run];
        for (size_t sample = 0; sample < batch->samples.count; sample++)
            *array_push(&samples) = batch->samples.items[sample];
        array_free(&batch->samples);
    }
    array_sort(&samples, compare_i64);
    for (size_t step = items >> SAMPLE_BITS, i = step; i < samples.count; i += step)
        if (samples.items[i] > samples.items[i - step])
            *array_push(&order->chapter_ends) = samples.items[i];
    *array_push(&order->chapter_ends) = INT64_MAX;
    array_free(&samples);
    return true;
}

static bool free_batch(void *context, size_t number, unsigned worker, struct fault *fault)
{
    (void)worker, (void)fault;
    time_batch_free(((struct time_order *)context)->batches.items[number]);
    return true;
}

/* The system takes long to release large scratch files, so threads share that too. */
void time_order_free(struct time_order *order)
{
    size_t files = 0;
    for (size_t i = 0; i < order->batches.count; i++)
        files += order->batches.items[i]->file.is_open;
    parallel_run(order->batches.count, (unsigned)files, free_batch, order, &(struct fault){0});
    array_free(&order->batches);
    array_free(&order->runs);
    array_free(&order->chapter_ends);
    free(order->positions);
}

struct run_reader {
    const uint8_t *at, *end; /* what is left of the page */
    const struct time_run *run;
    size_t next_page;
    struct bytes buffer;
};

/* The key of a reader that has no more items in the chapter. */
#define NO_KEY (~(uint128)0)

/* Returns false at the end of the run, or on failure. */
static bool read_page(struct time_cursor *cursor, struct run_reader *reader)
{
    const struct time_run *run = reader->run;
    if (reader->next_page == run->pages.count)
        return false;
    uint64_t start = run->pages.items[reader->next_page++].offset;
    uint64_t end =
        reader->next_page < run->pages.count ? run->pages.items[reader->next_page].offset : run->end;
    reader->at = run->file ? array_reserve(&reader->buffer, end - start) : run->memory + start;
    reader->end = reader->at + (end - start);
    return !run->file || spill_read(run->file, (struct spill_extent){start, end - start},
                                    reader->buffer.items, &cursor->fault);
}

/* Returns one number that orders the reader's next item by its time, its location, and the reader's own
 * number. */
static inline uint128 key_of(struct time_cursor *cursor, struct run_reader *reader, uint32_t number)
{
    if (UNLIKELY(reader->at == reader->end) && !read_page(cursor, reader))
        return NO_KEY;
    const struct timed_item *item = (const void *)reader->at;
    if (UNLIKELY(item->time >= cursor->end))
        return NO_KEY;
    return (uint128)order_rising(item->time) << 64 |
           map_pair(cursor->order->positions[item->location], number);
}

/* Moves to the run's first item from `start` on. The run must have one. */
static void seek(struct time_cursor *cursor, struct run_reader *reader, const struct time_run *run,
                 int64_t start)
{
    size_t low = 0;
    for (size_t high = run->pages.count - 1; low < high;) {
        size_t middle = (low + high + 1) / 2;
        if (run->pages.items[middle].first_time < start)
            low = middle;
        else
            high = middle - 1;
    }
    reader->run = run;
    reader->next_page = low;
    if (!read_page(cursor, reader))
        return;
    while (reader->at < reader->end && ((const struct timed_item *)(const void *)reader->at)->time < start)
        reader->at += stored_size((const void *)reader->at);
}

/* This has no branch, because either key is as likely to be the smaller. */
static inline uint128 least(uint128 a, uint128 b)
{
    uint64_t take_b = -(uint64_t)(b < a), high = (uint64_t)(a >> 64), low = (uint64_t)a;
    return (uint128)(high ^ ((high ^ (uint64_t)(b >> 64)) & take_b)) << 64 |
           (low ^ ((low ^ (uint64_t)b) & take_b));
}

/* The tournament is a binary tree with its root at 1. Its second half holds the keys of the readers, and
 * every other node the least key below it. */
void time_cursor_start(struct time_cursor *cursor, const struct time_order *order, size_t chapter)
{
    int64_t start = chapter ? order->chapter_ends.items[chapter - 1] : INT64_MIN;
    cursor->order = order;
    cursor->end = order->chapter_ends.items[chapter];
    cursor->latest = NULL;
    uint32_t count = 0;
    for (size_t i = 0; i < order->runs.count; i++) {
        const struct time_run *run = order->runs.items[i];
        if (run->last_time >= start && run->pages.items[0].first_time < cursor->end) {
            seek(cursor, array_at(&cursor->readers, count), run, start);
            count++;
        }
    }
    cursor->tournament.count = 0;
    uint128 *nodes = array_extend(&cursor->tournament, max_size(2 * (size_t)count, 2));
    nodes[1] = NO_KEY;
    if (cursor->fault.kind != FAULT_NONE)
        return;
    for (uint32_t i = 0; i < count; i++)
        nodes[count + i] = key_of(cursor, &cursor->readers.items[i], i);
    for (size_t node = count; node-- > 1;)
        nodes[node] = least(nodes[2 * node], nodes[2 * node + 1]);
}

const struct timed_item *time_cursor_next(struct time_cursor *cursor)
{
    uint128 *nodes = cursor->tournament.items, key = nodes[1];
    if (cursor->latest) {
        size_t node = cursor->tournament.count / 2 + (uint32_t)key;
        for (nodes[node] = key = key_of(cursor, cursor->latest, (uint32_t)key); node > 1; node /= 2)
            nodes[node / 2] = key = least(key, nodes[node ^ 1]);
    }
    cursor->latest = key == NO_KEY ? NULL : &cursor->readers.items[(uint32_t)key];
    if (!cursor->latest)
        return NULL;
    const struct timed_item *item = (const void *)cursor->latest->at;
    cursor->latest->at += stored_size(item);
    return item;
}

void time_cursor_free(struct time_cursor *cursor)
{
    for (size_t i = 0; i < cursor->readers.count; i++)
        array_free(&cursor->readers.items[i].buffer);
    array_free(&cursor->readers);
    array_free(&cursor->tournament);
}

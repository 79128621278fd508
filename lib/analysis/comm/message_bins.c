#include "analysis/comm/message_bins.h"

#include "engine/bins.h"
#include "spill/sorter.h"

enum { MAX_HELD_SIZES = 1 << 16, LARGEST_CLASS = 62 };

int64_t size_class_low(unsigned size_class)
{
    return size_class ? size_class_high(size_class - 1) + 1 : 0;
}

int64_t size_class_high(unsigned size_class)
{
    return size_class >= LARGEST_CLASS ? INT64_MAX : size_class ? INT64_C(2) << size_class : 0;
}

struct size_count {
    int64_t bytes, count;
};

/* The bins depend on the range of all sizes, so these wait: in memory while few differ, else in the sorter.
 */
struct sizes {
    struct map numbers;
    ARRAY(struct size_count) held;
    struct sorter *waiting;
    int64_t smallest, largest;
};

static void release_sizes(struct sizes *sizes)
{
    for (size_t i = 0; i < sizes->held.count; i++) {
        const struct size_count *held = &sizes->held.items[i];
        memcpy(sorter_add(sizes->waiting, sizeof *held), held, sizeof *held);
        sizes->smallest = min_i64(sizes->smallest, held->bytes);
        sizes->largest = max_i64(sizes->largest, held->bytes);
    }
    array_free(&sizes->held);
    map_free(&sizes->numbers);
}

static void count_size(struct sizes *sizes, int64_t bytes)
{
    uint32_t number = map_number(&sizes->numbers, (uint64_t)bytes);
    struct size_count *held = array_at(&sizes->held, number);
    held->bytes = bytes;
    held->count++;
    if (sizes->held.count == MAX_HELD_SIZES)
        release_sizes(sizes);
}

static void make_size_bins(const struct sizes *sizes, size_t count, struct message_bins *bins)
{
    for (unsigned i = size_class(sizes->smallest); !count && i <= size_class(sizes->largest); i++)
        *array_push(&bins->bins) = (struct message_bin){size_class_low(i), size_class_high(i)};

    /* Each size falls where it would among bins with fractional edges. */
    int64_t range = sizes->largest - sizes->smallest;
    count = min_size(count, (size_t)range + 1);
    for (size_t i = 0; i < count; i++) {
        int64_t low = i ? bins->bins.items[i - 1].high + 1 : sizes->smallest;
        int64_t edge = (int64_t)(((int128)range * (i + 1) + count - 1) / count);
        *array_push(&bins->bins) = (struct message_bin){low, sizes->smallest + edge - (i + 1 < count)};
    }
}

static bool fill_size_bins(struct sizes *sizes, struct message_bins *bins, struct fault *fault)
{
    struct message_bin *bin = bins->bins.items;
    const void *item;
    enum step step;
    while ((step = sorter_next(sizes->waiting, &item, NULL, fault)) == STEP_ITEM) {
        const struct size_count *size = item;
        while (size->bytes > bin->high)
            bin++;
        bin->sent.count += size->count;
        bin->sent.bytes += size->count * size->bytes;
    }
    return step == STEP_END;
}

bool messages_by_size(struct feed *feed, size_t count, struct message_bins *bins, struct fault *fault)
{
    struct sizes sizes = {
        .waiting = sorter_new(1, SORTER_USUAL_MEMORY), .smallest = INT64_MAX, .largest = -1};
    const struct evt_block *block;
    while (feed_next(feed, &block))
        for (size_t i = 0; i < block->details.count; i++) {
            if (evt_owner(block, i)->kind != EVT_SEND)
                continue;
            if (block->details.items[i].message.bytes < 0)
                bins->without_size++;
            else
                count_size(&sizes, block->details.items[i].message.bytes);
        }
    release_sizes(&sizes);
    bins->has_sizes = sizes.largest >= 0;
    if (bins->has_sizes)
        make_size_bins(&sizes, count, bins);
    bool done = feed_ok(feed, fault) && fill_size_bins(&sizes, bins, fault);
    sorter_free(sizes.waiting);
    return done;
}

static void add_block(const struct evt_block *block, const struct bins *times, struct message_bins *bins)
{
    struct message_bin *bin = NULL;
    for (size_t i = 0; i < block->details.count; i++) {
        const struct evt_record *record = evt_owner(block, i);
        if (record->kind != EVT_SEND && record->kind != EVT_RECEIVE)
            continue;
        if (!bin || record->time >= bin->high)
            bin = &bins->bins.items[bins_find(times, record->time)];
        int64_t bytes = block->details.items[i].message.bytes;
        struct volume *volume = record->kind == EVT_SEND ? &bin->sent : &bin->received;
        volume->count++;
        volume->bytes += max_i64(bytes, 0);
        bins->has_sizes |= bytes >= 0;
        bins->has_receives |= record->kind == EVT_RECEIVE;
    }
}

bool messages_by_time(struct feed *feed, size_t count, struct message_bins *bins, struct fault *fault)
{
    struct bins times = {.span = feed_trace(feed)->span, .count = (uint32_t)count};
    for (uint32_t i = 0; i < count; i++)
        *array_push(&bins->bins) = (struct message_bin){bins_edge(&times, i), bins_edge(&times, i + 1)};
    const struct evt_block *block;
    while (feed_next(feed, &block))
        add_block(block, &times, bins);
    bool has_messages = bins->has_receives;
    for (size_t i = 0; i < count; i++)
        has_messages |= bins->bins.items[i].sent.count > 0;
    if (!has_messages)
        array_free(&bins->bins);
    return feed_ok(feed, fault);
}

#include "analysis/comm/message_bins.h"

#include "engine/bins.h"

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

/* A thread counts each size in memory, as long as there are only a few different sizes. */
struct sizes {
    struct map numbers;
    ARRAY(struct size_count) held;
    int64_t without_size;
};

static void free_sizes(void *part)
{
    struct sizes *sizes = part;
    array_free(&sizes->held);
    map_free(&sizes->numbers);
}

static bool release_sizes(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    struct message_bins *bins = result;
    struct sizes *sizes = part;
    pthread_mutex_lock(&bins->lock);
    for (size_t i = 0; i < sizes->held.count; i++) {
        *(struct size_count *)sorter_add(bins->sizes, sizeof(struct size_count)) = sizes->held.items[i];
        bins->smallest = min_i64(bins->smallest, sizes->held.items[i].bytes);
        bins->largest = max_i64(bins->largest, sizes->held.items[i].bytes);
    }
    bins->without_size += sizes->without_size;
    bool done = sorter_ok(bins->sizes, fault);
    pthread_mutex_unlock(&bins->lock);
    sizes->without_size = 0;
    free_sizes(sizes);
    return done;
}

static bool count_sizes(const struct visit *visit, struct fault *fault)
{
    struct sizes *sizes = visit->part;
    for (size_t i = 0; i < visit->block->details.count; i++) {
        int64_t bytes = visit->block->details.items[i].message.bytes;
        if (evt_owner(visit->block, i)->kind != EVT_SEND)
            continue;
        if (bytes < 0) {
            sizes->without_size++;
            continue;
        }
        uint32_t number = map_number(&sizes->numbers, (uint64_t)bytes);
        array_at(&sizes->held, number)->bytes = bytes;
        sizes->held.items[number].count++;
    }
    return sizes->held.count < MAX_HELD_SIZES || release_sizes(visit->result, sizes, visit->trace, fault);
}

static void make_size_bins(struct message_bins *bins)
{
    size_t count = bins->wanted;
    for (unsigned i = size_class(bins->smallest); !count && i <= size_class(bins->largest); i++)
        *array_push(&bins->bins) = (struct message_bin){size_class_low(i), size_class_high(i)};

    /* The edges are rounded so that each size lands in the same bin as it would with exact, fractional
     * edges. */
    int64_t range = bins->largest - bins->smallest;
    count = min_size(count, (size_t)range + 1);
    for (size_t i = 0; i < count; i++) {
        int64_t low = i ? bins->bins.items[i - 1].high + 1 : bins->smallest;
        int64_t edge = (int64_t)(((int128)range * (i + 1) + count - 1) / count);
        *array_push(&bins->bins) = (struct message_bin){low, bins->smallest + edge - (i + 1 < count)};
    }
}

static bool fill_size_bins(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    struct message_bins *bins = result;
    bins->has_sizes = bins->largest >= 0;
    if (!bins->has_sizes)
        return true;
    make_size_bins(bins);
    struct message_bin *bin = bins->bins.items;
    const void *item;
    enum step step;
    while ((step = sorter_next(bins->sizes, &item, NULL, fault)) == STEP_ITEM) {
        const struct size_count *size = item;
        while (size->bytes > bin->high)
            bin++;
        bin->sent.count += size->count;
        bin->sent.bytes += size->count * size->bytes;
    }
    return step == STEP_END;
}

struct pass message_sizes_pass(struct message_bins *bins)
{
    bins->sizes = sorter_new(1, SORTER_USUAL_MEMORY);
    bins->smallest = INT64_MAX;
    bins->largest = -1;
    return (struct pass){.result = bins,
                         .part_size = sizeof(struct sizes),
                         .take_block = count_sizes,
                         .combine = release_sizes,
                         .finish = fill_size_bins,
                         .free_part = free_sizes};
}

static struct message_bin *time_bins_of(struct message_bins *bins, const struct bins *times)
{
    for (uint32_t i = (uint32_t)bins->bins.count; i < times->count; i++)
        *array_push(&bins->bins) = (struct message_bin){bins_edge(times, i), bins_edge(times, i + 1)};
    return bins->bins.items;
}

static bool count_times(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct bins times = {visit->trace->span, (uint32_t)((const struct message_bins *)visit->result)->wanted};
    struct message_bins *bins = visit->part;
    struct message_bin *bin = NULL;
    for (size_t i = 0; i < visit->block->details.count; i++) {
        const struct evt_record *record = evt_owner(visit->block, i);
        if (record->kind != EVT_SEND && record->kind != EVT_RECEIVE)
            continue;
        if (!bin || record->time >= bin->high)
            bin = time_bins_of(bins, &times) + bins_find(&times, record->time);
        int64_t bytes = visit->block->details.items[i].message.bytes;
        struct volume *volume = record->kind == EVT_SEND ? &bin->sent : &bin->received;
        volume->count++;
        volume->bytes += max_i64(bytes, 0);
        bins->has_sizes |= bytes >= 0;
        bins->has_receives |= record->kind == EVT_RECEIVE;
    }
    return true;
}

static void add_volume(struct volume *sum, struct volume part)
{
    sum->count += part.count;
    sum->bytes += part.bytes;
}

static bool add_times(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct message_bins *bins = result, *other = part;
    time_bins_of(bins, &(struct bins){trace->span, (uint32_t)other->bins.count});
    for (size_t i = 0; i < other->bins.count; i++) {
        add_volume(&bins->bins.items[i].sent, other->bins.items[i].sent);
        add_volume(&bins->bins.items[i].received, other->bins.items[i].received);
    }
    bins->has_sizes |= other->has_sizes;
    bins->has_receives |= other->has_receives;
    return true;
}

struct pass message_times_pass(struct message_bins *bins)
{
    return (struct pass){.result = bins,
                         .part_size = sizeof *bins,
                         .take_block = count_times,
                         .combine = add_times,
                         .free_part = message_bins_free};
}

void message_bins_free(void *result)
{
    struct message_bins *bins = result;
    array_free(&bins->bins);
    sorter_free(bins->sizes);
}

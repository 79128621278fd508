#include "engine/rank_ranges.h"

enum { WAITING_MEMORY = 8 << 20, KEY_WORDS = 2, MAX_ITEM_SUMS = 8192 };

/* Sorting by thread too fixes the order in which a rank's sums are added. */
struct item {
    int64_t rank, thread;
    struct keyed_sums sums[];
};

double *rank_ranges_sums(struct rank_ranges *ranges, uint32_t key)
{
    uint32_t *place = array_at(&ranges->places, key);
    if (!*place) {
        array_reserve(&ranges->sums, ranges->sums.count + 1);
        ranges->sums.items[ranges->sums.count++] = (struct keyed_sums){.key = key};
        *place = (uint32_t)ranges->sums.count;
    }
    return ranges->sums.items[*place - 1].values;
}

static void clear_sums(struct rank_ranges *ranges)
{
    for (size_t i = 0; i < ranges->sums.count; i++)
        ranges->places.items[ranges->sums.items[i].key] = 0;
    ranges->sums.count = 0;
}

void rank_ranges_flush(struct rank_ranges *ranges, const struct evt_location *location)
{
    if (!ranges->waiting)
        ranges->waiting = sorter_new(KEY_WORDS, WAITING_MEMORY);
    for (size_t i = 0; i < ranges->sums.count; i += MAX_ITEM_SUMS) {
        size_t size = min_size(MAX_ITEM_SUMS, ranges->sums.count - i) * sizeof(struct keyed_sums);
        struct item *item = sorter_add(ranges->waiting, sizeof *item + size);
        item->rank = location->rank;
        item->thread = (int64_t)map_pair(location->thread, location->lane);
        memcpy(item->sums, ranges->sums.items + i, size);
    }
    clear_sums(ranges);
}

static void end_rank(struct rank_ranges *ranges)
{
    for (size_t i = 0; i < ranges->sums.count; i++) {
        const struct keyed_sums *sums = &ranges->sums.items[i];
        struct rank_range *range = array_at(&ranges->ranges, sums->key);
        for (size_t value = 0; value < RANK_RANGE_VALUES; value++) {
            if (!range->ranks || sums->values[value] < range->least[value])
                range->least[value] = sums->values[value];
            if (!range->ranks || sums->values[value] > range->most[value])
                range->most[value] = sums->values[value];
        }
        range->ranks++;
    }
    clear_sums(ranges);
}

static void add_item(struct rank_ranges *ranges, const struct item *item, size_t size)
{
    for (size_t i = 0; i < (size - sizeof *item) / sizeof *item->sums; i++) {
        double *values = rank_ranges_sums(ranges, item->sums[i].key);
        for (size_t value = 0; value < RANK_RANGE_VALUES; value++)
            values[value] += item->sums[i].values[value];
    }
}

bool rank_ranges_finish(struct rank_ranges *ranges, const struct evt_trace *trace, struct fault *fault)
{
    free(evt_ranks(trace, &ranges->all_ranks));
    enum step step = STEP_END;
    int64_t rank = EVT_UNKNOWN;
    const void *next;
    size_t size;
    while (ranges->waiting && (step = sorter_next(ranges->waiting, &next, &size, fault)) == STEP_ITEM) {
        const struct item *item = next;
        if (item->rank != rank)
            end_rank(ranges);
        rank = item->rank;
        add_item(ranges, item, size);
    }
    end_rank(ranges);
    return step == STEP_END;
}

struct rank_range rank_range_of(const struct rank_ranges *ranges, uint32_t key)
{
    return key < ranges->ranges.count ? ranges->ranges.items[key] : (struct rank_range){0};
}

double rank_range_floor(const struct rank_range *range, size_t value, size_t all_ranks)
{
    return range->ranks < all_ranks && range->least[value] > 0 ? 0 : range->least[value];
}

void rank_ranges_free(struct rank_ranges *ranges)
{
    array_free(&ranges->ranges);
    array_free(&ranges->sums);
    array_free(&ranges->places);
    sorter_free(ranges->waiting);
    ranges->waiting = NULL;
}

#include "engine/spread.h"

enum { WAITING_MEMORY = 3 << 20, KEY_WORDS = 3 };

/* An item of the sorter. Sorting by location as well fixes the order in which a rank's sums are added, and
 * with it their rounding. */
struct item {
    int64_t member, rank, thread;
    struct place place;
    struct keyed_sums sums[];
};

static void clear_sums(struct spread_sums *sums)
{
    for (size_t i = 0; i < sums->list.count; i++)
        sums->positions.items[sums->list.items[i].key] = 0;
    sums->list.count = 0;
}

void spread_sums_free(struct spread_sums *sums)
{
    array_free(&sums->list);
    array_free(&sums->positions);
}

/* Enters the latest member among the top ones if its value is high enough. `count` members came before it. */
static void offer_to_top(const struct spreader *spreader, struct spread_top *top, size_t count, double value)
{
    uint32_t member = (uint32_t)spreader->members.count - 1;
    const struct place *places = spreader->members.items;
    top->sum += value;
    size_t at = min_size(count, SPREAD_TOP);
    for (; at > 0; at--) {
        double above = top->values[at - 1];
        if (value < above ||
            (value == above && compare_places(&places[member], &places[top->members[at - 1]]) > 0))
            break;
        if (at < SPREAD_TOP) {
            top->values[at] = above;
            top->members[at] = top->members[at - 1];
        }
    }
    if (at < SPREAD_TOP) {
        top->values[at] = value;
        top->members[at] = member;
    }
}

/* Enters the sums of the latest member into the ranges. */
static void add_member(struct spreader *spreader, struct spread_sums *member, size_t ranks)
{
    for (size_t i = 0; i < member->list.count; i++) {
        struct keyed_sums *sums = &member->list.items[i];
        struct spread_range *range = array_at(&spreader->ranges, sums->key);
#pragma GCC unroll 3
        for (size_t value = 0; value < SPREAD_VALUES; value++) {
            double mean = ranks == 1 ? sums->values[value] : (sums->values[value] /= (double)ranks);
            if (!range->ranks)
                range->least[value] = range->most[value] = mean;
            range->least[value] = mean < range->least[value] ? mean : range->least[value];
            range->most[value] = mean > range->most[value] ? mean : range->most[value];
        }
        if (spreader->top_value)
            offer_to_top(spreader, array_at(&spreader->tops, sums->key), range->ranks,
                         sums->values[spreader->top_value - 1]);
        range->ranks++;
    }
}

static void count_locations(struct spreader *spreader, const struct evt_trace *trace)
{
    pthread_mutex_lock(&spreader->lock);
    for (size_t i = 0; !spreader->has_counted_locations && i < trace->locations.count; i++) {
        uint32_t rank = trace->locations.items[i].rank, count = map_get(&spreader->locations_of_ranks, rank);
        map_put(&spreader->locations_of_ranks, rank, count == MAP_ABSENT ? 1 : count + 1);
    }
    spreader->has_counted_locations = true;
    pthread_mutex_unlock(&spreader->lock);
}

void spread_begin(struct spreader *spreader, struct spread_sums *sums, const struct evt_trace *trace,
                  uint32_t location)
{
    if (!trace->is_complete || (spreader->by != BY_DEFAULT && spreader->by != BY_RANK))
        return;
    if (!spreader->has_counted_locations)
        count_locations(spreader, trace);
    sums->is_whole_member =
        map_get(&spreader->locations_of_ranks, trace->locations.items[location].rank) == 1;
}

static void set_aside(struct spreader *spreader, struct spread_sums *sums, struct place place,
                      const struct evt_location *where)
{
    if (!spreader->waiting)
        spreader->waiting = sorter_new(KEY_WORDS, WAITING_MEMORY);
    for (size_t i = 0; i < sums->list.count; i += SPREAD_BATCH) {
        size_t size = min_size(SPREAD_BATCH, sums->list.count - i) * sizeof(struct keyed_sums);
        struct item *item = sorter_add(spreader->waiting, sizeof *item + size);
        *item = (struct item){place.id, where->rank, (int64_t)map_pair(where->thread, where->lane), place};
        memcpy(item->sums, sums->list.items + i, size);
    }
}

void spread_flush(struct spreader *spreader, struct spread_sums *sums, const struct evt_trace *trace,
                  uint32_t location)
{
    bool is_whole_member = sums->is_whole_member && !spread_is_full(sums);
    sums->is_whole_member = false;
    if (!sums->list.count)
        return;
    struct place place = place_of(trace, spreader->by == BY_DEFAULT ? BY_RANK : spreader->by, location);
    pthread_mutex_lock(&spreader->lock);
    if (is_whole_member) {
        *array_push(&spreader->members) = place;
        add_member(spreader, sums, 1);
    } else {
        set_aside(spreader, sums, place, &trace->locations.items[location]);
    }
    pthread_mutex_unlock(&spreader->lock);
    clear_sums(sums);
}

static void add_item(struct spread_sums *member, const struct item *item, size_t size)
{
    for (size_t i = 0; i < (size - sizeof *item) / sizeof *item->sums; i++) {
        double *values = spread_values(member, item->sums[i].key);
        for (size_t value = 0; value < SPREAD_VALUES; value++)
            values[value] += item->sums[i].values[value];
    }
}

bool spreader_finish(struct spreader *spreader, const struct evt_trace *trace, struct fault *fault)
{
    struct spread_sums member = {0};
    enum step step = STEP_END;
    const void *next;
    size_t size;
    size_t ranks = 0; /* how many ranks the member has */
    int64_t rank = EVT_UNKNOWN;
    while (spreader->waiting && (step = sorter_next(spreader->waiting, &next, &size, fault)) == STEP_ITEM) {
        const struct item *item = next;
        size_t count = spreader->members.count;
        if (!count || spreader->members.items[count - 1].id != item->place.id) {
            add_member(spreader, &member, ranks);
            clear_sums(&member);
            ranks = 0;
            *array_push(&spreader->members) = item->place;
        }
        ranks += !ranks || item->rank != rank;
        rank = item->rank;
        add_item(&member, item, size);
    }
    add_member(spreader, &member, ranks);
    spread_sums_free(&member);
    sorter_free(spreader->waiting);
    spreader->waiting = NULL;
    if (spreader->by == BY_DEFAULT || spreader->by == BY_RANK)
        free(evt_ranks(trace, &spreader->all_ranks));
    spreader->all_ranks = max_size(spreader->all_ranks, spreader->members.count);
    return step == STEP_END;
}

struct spread_range spread_of(const struct spreader *spreader, uint32_t key)
{
    return key < spreader->ranges.count ? spreader->ranges.items[key] : (struct spread_range){0};
}

double spread_floor(const struct spread_range *range, size_t value, size_t all_ranks)
{
    return range->ranks < all_ranks && range->least[value] > 0 ? 0 : range->least[value];
}

void spreader_free(struct spreader *spreader)
{
    array_free(&spreader->ranges);
    array_free(&spreader->tops);
    array_free(&spreader->members);
    map_free(&spreader->locations_of_ranks);
    sorter_free(spreader->waiting);
    spreader->waiting = NULL;
}

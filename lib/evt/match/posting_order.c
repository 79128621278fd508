#include "evt/match/posting_order.h"

#include "evt/match/deferred.h"

enum { MOST_WAITING_BYTES = 16 << 20, MOST_EARLY = 1 << 16 };

/* An operation that has completed while one that was posted before it is still open. */
struct early_completion {
    struct posting posting;
    struct channel channel;
    int64_t detail; /* numbered through all blocks of its location, or NO_DETAIL */
    bool is_withdrawn;
};

/* The operations of one series on one location. */
struct queue {
    uint64_t posted, next_turn;
    ARRAY(struct early_completion) early; /* in no order */
    struct map early_by_turn;
    bool is_deferred;
};

struct location_order {
    struct queue queues[SERIES_COUNT];
    int64_t latest_time, ordinal;
    struct evt_block waiting; /* the block before the current one, if it has records */
    /* The number of the first detail of the waiting block, or else of the current one. */
    int64_t first_detail;
    bool is_deferred; /* all its further blocks are deferred */
};

struct posting_order {
    struct channel_counts counts;
    struct deferred deferred;
    ARRAY(struct location_order *) locations;
    size_t waiting_bytes;

    /* The rest describes the current block. */
    struct evt_block *block;
    const struct evt_location *location;
    struct location_order *state;
    struct rank_counts *rank_counts;
    struct evt_block previous; /* the block that waited for this one, and goes on first */
    bool is_previous_ready, is_block_ready;
};

struct posting_order *posting_order_new(void)
{
    struct posting_order *order = memory_zeroed(1, sizeof *order);
    deferred_open(&order->deferred);
    return order;
}

void posting_order_begin_block(struct posting_order *order, const struct evt_location *location,
                               struct evt_block *block)
{
    order->block = block;
    order->location = location;
    order->rank_counts = channel_counts_of_rank(&order->counts, order->location->rank);
    struct location_order **state = array_at(&order->locations, block->location);
    if (!*state) {
        *state = memory_zeroed(1, sizeof **state);
        (*state)->latest_time = INT64_MIN;
        for (enum series series = SENDS; series < SERIES_COUNT; series++)
            (*state)->queues[series].is_deferred = !order->location->sole_messenger;
    }
    order->state = *state;
}

struct posting posting_order_post(struct posting_order *order, enum series series, int64_t time)
{
    struct location_order *state = order->state;
    state->latest_time = max_i64(state->latest_time, time);
    return (struct posting){series, state->queues[series].posted++, state->latest_time, state->ordinal++};
}

static struct early_completion early_of(const struct posting_order *order, const struct posting *posting,
                                        const struct channel *channel, int64_t detail)
{
    const struct location_order *state = order->state;
    if (detail != NO_DETAIL)
        detail += state->first_detail + (int64_t)state->waiting.details.count;
    return (struct early_completion){*posting, *channel, detail};
}

static struct deferred_operation defer(struct posting_order *order, const struct early_completion *early)
{
    const struct evt_location *location = order->location;
    struct location_order *state = order->state;
    state->is_deferred = true;
    return (struct deferred_operation){
        .rank = location->rank,
        .posted_at = early->posting.time,
        .thread = (int64_t)map_pair(location->thread, location->lane),
        .ordinal = early->posting.ordinal,
        .channel = early->channel,
        .detail = early->detail == NO_DETAIL ? NO_DETAIL
                                             : order->deferred.details + early->detail - state->first_detail,
    };
}

static void free_early(struct queue *queue)
{
    array_free(&queue->early);
    map_free(&queue->early_by_turn);
}

static void defer_queue(struct posting_order *order, struct queue *queue)
{
    for (size_t i = 0; i < queue->early.count; i++)
        if (!queue->early.items[i].is_withdrawn)
            deferred_add_operation(&order->deferred, defer(order, &queue->early.items[i]));
    free_early(queue);
    queue->is_deferred = true;
}

/* `detail` is numbered through the waiting block and then the current one. */
static ALWAYS_INLINE void number(struct posting_order *order, const struct channel *channel, int64_t detail)
{
    int64_t sequence;
    if (UNLIKELY(!channel_counts_next(&order->counts, order->rank_counts, channel, &sequence))) {
        order->state->is_deferred = true;
        deferred_add_uncounted(&order->deferred, order->location->rank, channel,
                               order->deferred.details + detail, sequence);
    }
    if (detail == NO_DETAIL)
        return;
    const struct evt_block *waiting = &order->state->waiting;
    size_t index = (size_t)detail, count = waiting->details.count;
    *(index < count ? sequence_of(waiting, index) : sequence_of(order->block, index - count)) = sequence;
    order->counts.doubts.unnumbered += sequence == 0;
}

static void take_early_turns(struct posting_order *order, struct queue *queue)
{
    for (uint32_t slot; (slot = map_remove(&queue->early_by_turn, queue->next_turn)) != MAP_ABSENT;) {
        struct early_completion *early = &queue->early.items[slot];
        queue->next_turn++;
        if (!early->is_withdrawn)
            number(order, &early->channel,
                   early->detail == NO_DETAIL ? NO_DETAIL : early->detail - order->state->first_detail);
        if (slot < --queue->early.count) {
            *early = queue->early.items[queue->early.count];
            map_put(&queue->early_by_turn, early->posting.turn, slot);
        }
    }
}

static void wait_for_turn(struct posting_order *order, struct queue *queue, struct early_completion early)
{
    if (queue->is_deferred) {
        if (!early.is_withdrawn)
            deferred_add_operation(&order->deferred, defer(order, &early));
        return;
    }
    map_put(&queue->early_by_turn, early.posting.turn, (uint32_t)queue->early.count);
    *array_push(&queue->early) = early;
    if (queue->early.count > MOST_EARLY)
        defer_queue(order, queue);
}

void posting_order_complete(struct posting_order *order, const struct posting *posting,
                            const struct channel *channel, int64_t detail)
{
    struct queue *queue = &order->state->queues[posting->series];
    if (queue->is_deferred || posting->turn != queue->next_turn) {
        wait_for_turn(order, queue, early_of(order, posting, channel, detail));
        return;
    }
    queue->next_turn++;
    number(order, channel,
           detail == NO_DETAIL ? NO_DETAIL : detail + (int64_t)order->state->waiting.details.count);
    if (queue->early.count)
        take_early_turns(order, queue);
}

void posting_order_withdraw(struct posting_order *order, const struct posting *posting)
{
    struct queue *queue = &order->state->queues[posting->series];
    wait_for_turn(order, queue,
                  (struct early_completion){.posting = *posting, .detail = NO_DETAIL, .is_withdrawn = true});
    take_early_turns(order, queue);
}

void posting_order_split(struct posting_order *order, int64_t request, const struct posting *posting,
                         const struct channel *channel, int64_t detail)
{
    struct early_completion early = early_of(order, posting, channel, detail);
    split_requests_add(order->deferred.split_requests, request, defer(order, &early));
}

/* Returns the first detail in the queue that lacks its number, or INT64_MAX. */
static int64_t first_unnumbered(const struct queue *queue)
{
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < queue->early.count; i++)
        if (queue->early.items[i].detail != NO_DETAIL)
            first = min_i64(first, queue->early.items[i].detail);
    return first;
}

static size_t bytes_of(const struct evt_block *block)
{
    return block->records.count * sizeof(struct evt_record) +
           block->details.count * sizeof(union evt_fields) + block->text.count;
}

/* Returns whether the current block lacks sequences that the next block may bring. If the block cannot wait
 * for them, the location is deferred instead. */
static bool must_wait(struct posting_order *order)
{
    struct location_order *state = order->state;
    int64_t first = INT64_MAX;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        first = min_i64(first, first_unnumbered(&state->queues[series]));
    if (first == INT64_MAX)
        return false;
    if (!state->is_deferred && first >= state->first_detail + (int64_t)state->waiting.details.count &&
        order->waiting_bytes < MOST_WAITING_BYTES)
        return true;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        if (first_unnumbered(&state->queues[series]) != INT64_MAX)
            defer_queue(order, &state->queues[series]);
    return false;
}

static void free_location(struct location_order *state)
{
    if (!state)
        return;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        free_early(&state->queues[series]);
    evt_block_free(&state->waiting);
    free(state);
}

bool posting_order_end_block(struct posting_order *order, struct fault *fault)
{
    struct location_order *state = order->state;
    const struct evt_block *block = order->block;
    bool waits = must_wait(order), is_deferred = state->is_deferred,
         has_waited = state->waiting.records.count > 0;
    evt_block_free(&order->previous);
    order->previous = state->waiting;
    state->waiting = waits ? evt_block_clone(block) : (struct evt_block){0};
    order->waiting_bytes += bytes_of(&state->waiting) - bytes_of(&order->previous);
    state->first_detail += (int64_t)(order->previous.details.count + (waits ? 0 : block->details.count));
    order->is_previous_ready = !is_deferred && has_waited;
    order->is_block_ready = !is_deferred && !waits;
    if (block->last) {
        if (!is_deferred && order->location->sole_messenger && state->ordinal)
            channel_counts_forget(&order->counts, order->rank_counts);
        free_location(state);
        order->locations.items[block->location] = NULL;
    }
    return !is_deferred || ((!has_waited || deferred_add_block(&order->deferred, &order->previous, fault)) &&
                            deferred_add_block(&order->deferred, block, fault));
}

struct evt_block *posting_order_next_ready(struct posting_order *order)
{
    if (order->is_previous_ready) {
        order->is_previous_ready = false;
        return &order->previous;
    }
    struct evt_block *ready = order->is_block_ready ? order->block : NULL;
    order->is_block_ready = false;
    return ready;
}

enum step posting_order_release(struct posting_order *order, struct evt_block **block, struct fault *fault)
{
    return deferred_release(&order->deferred, &order->counts, block, fault);
}

struct doubt_counts posting_order_doubts(const struct posting_order *order)
{
    return order->counts.doubts;
}

void posting_order_free(struct posting_order *order)
{
    for (size_t i = 0; i < order->locations.count; i++)
        free_location(order->locations.items[i]);
    array_free(&order->locations);
    evt_block_free(&order->previous);
    deferred_close(&order->deferred);
    channel_counts_free(&order->counts);
    free(order);
}

#include "evt/match/numbers.h"

enum { MOST_WAITING_BYTES = 16 << 20, MOST_EARLY = 1 << 16 };

/* A ticket that was handed in before an earlier one. */
struct early {
    struct ticket ticket;
    struct channel channel;
    int64_t detail; /* among all of its location, or NO_DETAIL */
    bool is_waived;
};

/* One series of one location. */
struct queue {
    uint64_t tickets, next_turn;
    ARRAY(struct early) early; /* in no order */
    struct map early_by_turn;
    bool is_held;
};

struct location_numbers {
    struct queue queues[SERIES_COUNT];
    int64_t latest_time, ordinal;
    struct evt_block waiting; /* the block before the one in hand, if it has records */
    int64_t first_detail;     /* of these two blocks, among all of the location */
    bool is_held;             /* its blocks are, from now on */
};

struct numbers {
    const struct evt_trace *trace;
    struct held held;
    ARRAY(struct location_numbers *) locations;
    size_t waiting_bytes;

    /* Of the block in hand. */
    struct evt_block *block;
    const struct evt_location *location;
    struct location_numbers *state;
    struct numbering *numbering;
    struct evt_block waited; /* it goes on first */
    bool is_waited_ready, is_block_ready;
};

struct numbers *numbers_new(const struct evt_trace *trace)
{
    struct numbers *numbers = memory_zeroed(1, sizeof *numbers);
    numbers->trace = trace;
    held_open(&numbers->held);
    return numbers;
}

void numbers_begin_block(struct numbers *numbers, struct evt_block *block)
{
    numbers->block = block;
    numbers->location = &numbers->trace->locations.items[block->location];
    numbers->numbering = held_numbering(&numbers->held, numbers->location->rank);
    struct location_numbers **state = array_at(&numbers->locations, block->location);
    if (!*state) {
        *state = memory_zeroed(1, sizeof **state);
        (*state)->latest_time = INT64_MIN;
        for (enum series series = SENDS; series < SERIES_COUNT; series++)
            (*state)->queues[series].is_held = !numbers->location->sole_messenger;
    }
    numbers->state = *state;
}

struct ticket numbers_ticket(struct numbers *numbers, enum series series, int64_t time)
{
    struct location_numbers *state = numbers->state;
    state->latest_time = max_i64(state->latest_time, time);
    return (struct ticket){series, state->queues[series].tickets++, state->latest_time, state->ordinal++};
}

static struct early early_of(const struct numbers *numbers, const struct ticket *ticket,
                             const struct channel *channel, int64_t detail)
{
    const struct location_numbers *state = numbers->state;
    if (detail != NO_DETAIL)
        detail += state->first_detail + (int64_t)state->waiting.details.count;
    return (struct early){
        *ticket, {channel->peer, channel->tag, channel->communicator, ticket->series}, detail};
}

static struct held_operation hold(struct numbers *numbers, const struct early *early)
{
    const struct evt_location *location = numbers->location;
    struct location_numbers *state = numbers->state;
    state->is_held = true;
    return (struct held_operation){
        .posting = {location->rank, early->ticket.time, (int64_t)map_pair(location->thread, location->lane),
                    early->ticket.ordinal},
        .channel = early->channel,
        .detail = early->detail == NO_DETAIL ? NO_DETAIL
                                             : numbers->held.details + early->detail - state->first_detail,
    };
}

static void free_early(struct queue *queue)
{
    array_free(&queue->early);
    map_free(&queue->early_by_turn);
}

static void hold_queue(struct numbers *numbers, struct queue *queue)
{
    for (size_t i = 0; i < queue->early.count; i++)
        if (!queue->early.items[i].is_waived)
            held_add_operation(&numbers->held, hold(numbers, &queue->early.items[i]));
    free_early(queue);
    queue->is_held = true;
}

/* `detail` counts through the waiting block and the one in hand. */
static ALWAYS_INLINE void number(struct numbers *numbers, const struct channel *channel, int64_t detail)
{
    int64_t sequence = numbering_next(numbers->numbering, channel);
    if (detail == NO_DETAIL)
        return;
    const struct evt_block *waiting = &numbers->state->waiting;
    size_t index = (size_t)detail, count = waiting->details.count;
    *(index < count ? sequence_of(waiting, index) : sequence_of(numbers->block, index - count)) = sequence;
    numbers->held.ambiguous += sequence == 0;
}

static void take_early_turns(struct numbers *numbers, struct queue *queue)
{
    for (uint32_t slot; (slot = map_remove(&queue->early_by_turn, queue->next_turn)) != MAP_ABSENT;) {
        struct early *early = &queue->early.items[slot];
        queue->next_turn++;
        if (!early->is_waived)
            number(numbers, &early->channel,
                   early->detail == NO_DETAIL ? NO_DETAIL : early->detail - numbers->state->first_detail);
        if (slot < --queue->early.count) {
            *early = queue->early.items[queue->early.count];
            map_put(&queue->early_by_turn, early->ticket.turn, slot);
        }
    }
}

static void put_aside(struct numbers *numbers, struct queue *queue, struct early early)
{
    if (queue->is_held) {
        if (!early.is_waived)
            held_add_operation(&numbers->held, hold(numbers, &early));
        return;
    }
    map_put(&queue->early_by_turn, early.ticket.turn, (uint32_t)queue->early.count);
    *array_push(&queue->early) = early;
    if (queue->early.count > MOST_EARLY)
        hold_queue(numbers, queue);
}

void numbers_place(struct numbers *numbers, const struct ticket *ticket, const struct channel *channel,
                   int64_t detail)
{
    struct queue *queue = &numbers->state->queues[ticket->series];
    if (queue->is_held || ticket->turn != queue->next_turn) {
        put_aside(numbers, queue, early_of(numbers, ticket, channel, detail));
        return;
    }
    queue->next_turn++;
    number(numbers, &(struct channel){channel->peer, channel->tag, channel->communicator, ticket->series},
           detail == NO_DETAIL ? NO_DETAIL : detail + (int64_t)numbers->state->waiting.details.count);
    if (queue->early.count)
        take_early_turns(numbers, queue);
}

void numbers_waive(struct numbers *numbers, const struct ticket *ticket)
{
    struct queue *queue = &numbers->state->queues[ticket->series];
    put_aside(numbers, queue, (struct early){.ticket = *ticket, .detail = NO_DETAIL, .is_waived = true});
    take_early_turns(numbers, queue);
}

void numbers_hand_over(struct numbers *numbers, int64_t request, const struct ticket *ticket,
                       const struct channel *channel, int64_t detail)
{
    struct early early = early_of(numbers, ticket, channel, detail);
    handovers_add(numbers->held.handovers, request, hold(numbers, &early));
}

/* The first detail of the queue that lacks its number, or INT64_MAX. */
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

/* Whether the block in hand lacks numbers that the next may bring. Holds the location if it cannot wait. */
static bool must_wait(struct numbers *numbers)
{
    struct location_numbers *state = numbers->state;
    int64_t first = INT64_MAX;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        first = min_i64(first, first_unnumbered(&state->queues[series]));
    if (first == INT64_MAX)
        return false;
    if (!state->is_held && first >= state->first_detail + (int64_t)state->waiting.details.count &&
        numbers->waiting_bytes < MOST_WAITING_BYTES)
        return true;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        if (first_unnumbered(&state->queues[series]) != INT64_MAX)
            hold_queue(numbers, &state->queues[series]);
    return false;
}

static void free_location(struct location_numbers *state)
{
    if (!state)
        return;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        free_early(&state->queues[series]);
    evt_block_free(&state->waiting);
    free(state);
}

bool numbers_end_block(struct numbers *numbers, struct fault *fault)
{
    struct location_numbers *state = numbers->state;
    const struct evt_block *block = numbers->block;
    bool waits = must_wait(numbers), is_held = state->is_held, has_waited = state->waiting.records.count > 0;
    evt_block_free(&numbers->waited);
    numbers->waited = state->waiting;
    state->waiting = waits ? evt_block_clone(block) : (struct evt_block){0};
    numbers->waiting_bytes += bytes_of(&state->waiting) - bytes_of(&numbers->waited);
    state->first_detail += (int64_t)(numbers->waited.details.count + (waits ? 0 : block->details.count));
    numbers->is_waited_ready = !is_held && has_waited;
    numbers->is_block_ready = !is_held && !waits;
    if (block->last) {
        if (!is_held && numbers->location->sole_messenger && state->ordinal)
            numbering_release(numbers->numbering);
        free_location(state);
        numbers->locations.items[block->location] = NULL;
    }
    return !is_held || ((!has_waited || held_add_block(&numbers->held, &numbers->waited, fault)) &&
                        held_add_block(&numbers->held, block, fault));
}

struct evt_block *numbers_next_ready(struct numbers *numbers)
{
    if (numbers->is_waited_ready) {
        numbers->is_waited_ready = false;
        return &numbers->waited;
    }
    struct evt_block *ready = numbers->is_block_ready ? numbers->block : NULL;
    numbers->is_block_ready = false;
    return ready;
}

enum step numbers_release(struct numbers *numbers, struct evt_block **block, struct fault *fault)
{
    return held_release(&numbers->held, block, fault);
}

void numbers_count_ambiguous(struct numbers *numbers)
{
    numbers->held.ambiguous++;
}

uint64_t numbers_ambiguous(const struct numbers *numbers)
{
    return numbers->held.ambiguous;
}

void numbers_free(struct numbers *numbers)
{
    for (size_t i = 0; i < numbers->locations.count; i++)
        free_location(numbers->locations.items[i]);
    array_free(&numbers->locations);
    evt_block_free(&numbers->waited);
    held_close(&numbers->held);
    free(numbers);
}

/* Follows requests from their posts to their ends, to tell when each operation was posted. */
#include "evt/match/messages.h"

#include "evt/match/numbers.h"

/* A location with more open requests than this loses track of the later ones. */
enum { MAX_OPEN_POSTS = 1 << 20 };

/* The requests of one series that a location has posted and not completed. */
struct open_posts {
    struct map by_request;
    ARRAY(struct ticket) tickets;
    ARRAY(uint32_t) free_slots;
    bool has_lost; /* all that is posted from now on is ambiguous; only a sole messenger can know */
};

struct location_messages {
    struct open_posts open[SERIES_COUNT];
    int64_t call_start; /* see blocking_ticket */
    bool is_after_gap;
};

struct message_matcher {
    struct evt_trace *trace;
    struct numbers *numbers;
    ARRAY(struct location_messages *) locations;

    /* Of the block in hand. */
    struct evt_block *block;
    struct location_messages *state;
    bool is_sole_messenger;
};

static void lose(struct message_matcher *matcher, const struct ticket *ticket)
{
    matcher->state->open[ticket->series].has_lost |= matcher->is_sole_messenger;
    numbers_place(matcher->numbers, ticket, &(struct channel){.communicator = EVT_NONE}, NO_DETAIL);
}

static void lose_from(struct message_matcher *matcher, enum series series, int64_t time)
{
    struct ticket ticket = numbers_ticket(matcher->numbers, series, time);
    lose(matcher, &ticket);
}

/* For a post that this location does not complete. Another thread of the rank may. */
static void give_up(struct message_matcher *matcher, const struct ticket *ticket, int64_t request)
{
    if (matcher->is_sole_messenger)
        lose(matcher, ticket);
    else
        numbers_hand_over(matcher->numbers, request, ticket, &(struct channel){.communicator = EVT_NONE},
                          NO_DETAIL);
}

/* The ticket of an open post, which lives until the next post; or NULL. */
static const struct ticket *take_post(struct message_matcher *matcher, enum series series, int64_t request)
{
    struct open_posts *open = &matcher->state->open[series];
    uint32_t slot = open->by_request.count ? map_remove(&open->by_request, (uint64_t)request) : MAP_ABSENT;
    if (slot == MAP_ABSENT)
        return NULL;
    *array_push(&open->free_slots) = slot;
    return &open->tickets.items[slot];
}

/* The time of the last enter or leave before `index`, or the record's own if a leave is nearer. */
static int64_t call_start(const struct message_matcher *matcher, size_t index, int64_t otherwise)
{
    const struct evt_record *records = matcher->block->records.items;
    while (index-- > 0) {
        if (evt_opens(records[index].kind))
            return records[index].time;
        if (evt_closes(records[index].kind))
            return otherwise;
        if (records[index].kind == EVT_RECEIVE || records[index].kind == EVT_COLLECTIVE)
            return INT64_MIN; /* posted in the same call as that one */
    }
    return min_i64(matcher->state->call_start, otherwise);
}

/* An operation without a post of its own was posted when its call began, which decides among threads. */
static struct ticket blocking_ticket(struct message_matcher *matcher, enum series series, size_t detail)
{
    int64_t time = evt_owner(matcher->block, detail)->time;
    return numbers_ticket(matcher->numbers, series,
                          call_start(matcher, matcher->block->owners.items[detail], time));
}

static void post(struct message_matcher *matcher, enum series series, int64_t request, int64_t time)
{
    struct open_posts *open = &matcher->state->open[series];
    const struct ticket *earlier = take_post(matcher, series, request);
    if (earlier)
        give_up(matcher, earlier, request); /* its id is in use again */
    if (open->has_lost)
        return;
    if (open->by_request.count >= MAX_OPEN_POSTS) {
        lose_from(matcher, series, time);
        return;
    }
    uint32_t slot = open->free_slots.count ? open->free_slots.items[--open->free_slots.count]
                                           : (uint32_t)open->tickets.count;
    *array_at(&open->tickets, slot) = numbers_ticket(matcher->numbers, series, time);
    map_put(&open->by_request, (uint64_t)request, slot);
}

/* `request` is NULL for an operation that has no separate post. */
static void take_operation(struct message_matcher *matcher, enum series series, struct channel channel,
                           const int64_t *request, size_t detail)
{
    const struct ticket *posted = request ? take_post(matcher, series, *request) : NULL;
    bool has_identity = *sequence_of(matcher->block, detail) != 0;
    if (!posted && !has_identity && matcher->state->open[series].has_lost) {
        numbers_count_ambiguous(matcher->numbers);
        return;
    }
    struct ticket ticket = posted ? *posted : blocking_ticket(matcher, series, detail);
    if (matcher->state->is_after_gap || channel.peer < 0)
        channel.communicator = EVT_NONE;
    if (has_identity)
        numbers_waive(matcher->numbers, &ticket);
    else if (request && !posted && !matcher->is_sole_messenger)
        numbers_hand_over(matcher->numbers, *request, &ticket, &channel, (int64_t)detail);
    else
        numbers_place(matcher->numbers, &ticket, &channel, (int64_t)detail);
}

static void take_send(struct message_matcher *matcher, const struct evt_record *record,
                      const struct evt_message *message)
{
    if (message->sequence != 0 || message->peer < 0)
        return;
    struct ticket ticket = numbers_ticket(matcher->numbers, SENDS, record->time);
    numbers_place(matcher->numbers, &ticket, &(struct channel){message->peer, message->tag, record->subject},
                  record->detail);
}

static void take_cancel(struct message_matcher *matcher, int64_t request, int64_t time)
{
    const struct ticket *posted = take_post(matcher, RECEIVES, request);
    if (posted)
        numbers_waive(matcher->numbers, posted);
    else if (!matcher->state->open[RECEIVES].has_lost)
        lose_from(matcher, SENDS, time); /* a send that has its number already */
}

static void take_gap(struct message_matcher *matcher, int64_t time)
{
    matcher->state->is_after_gap = true;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        lose_from(matcher, series, time);
}

static void take_detail(struct message_matcher *matcher, size_t detail)
{
    const struct evt_record *record = evt_owner(matcher->block, detail);
    const union evt_fields *fields = &matcher->block->details.items[detail];
    const struct evt_message *message = &fields->message;
    const struct evt_collective *collective = &fields->collective;
    switch (record->kind) {
    case EVT_SEND:
        take_send(matcher, record, message);
        break;
    case EVT_POST:
        post(matcher, RECEIVES, fields->request.id, record->time);
        break;
    case EVT_COLLECTIVE_POST:
        post(matcher, NONBLOCKING_COLLECTIVES, fields->request.id, record->time);
        break;
    case EVT_RECEIVE:
        take_operation(matcher, RECEIVES, (struct channel){message->peer, message->tag, record->subject},
                       message->nonblocking ? &message->request : NULL, detail);
        break;
    case EVT_COLLECTIVE:
        take_operation(matcher, collective->nonblocking ? NONBLOCKING_COLLECTIVES : COLLECTIVES,
                       (struct channel){.communicator = record->subject},
                       collective->nonblocking ? &collective->request : NULL, detail);
        break;
    case EVT_CANCEL:
        take_cancel(matcher, fields->request.id, record->time);
        break;
    case EVT_GAP:
        take_gap(matcher, record->time);
        break;
    default:
        break;
    }
}

static void give_up_open_posts(struct message_matcher *matcher)
{
    for (enum series series = SENDS; series < SERIES_COUNT; series++) {
        const struct open_posts *open = &matcher->state->open[series];
        for (size_t i = 0; i < open->by_request.capacity; i++)
            if (open->by_request.slots[i].value != MAP_ABSENT)
                give_up(matcher, &open->tickets.items[open->by_request.slots[i].value],
                        (int64_t)open->by_request.slots[i].key);
    }
}

static void free_location(struct location_messages *state)
{
    for (enum series series = SENDS; state && series < SERIES_COUNT; series++) {
        map_free(&state->open[series].by_request);
        array_free(&state->open[series].tickets);
        array_free(&state->open[series].free_slots);
    }
    free(state);
}

static void begin_block(struct message_matcher *matcher, struct evt_block *block)
{
    struct location_messages **state = array_at(&matcher->locations, block->location);
    if (!*state) {
        *state = memory_zeroed(1, sizeof **state);
        (*state)->call_start = INT64_MAX;
    }
    matcher->block = block;
    matcher->state = *state;
    matcher->is_sole_messenger = matcher->trace->locations.items[block->location].sole_messenger;
    numbers_begin_block(matcher->numbers, block);
}

bool message_matcher_take(struct message_matcher *matcher, struct evt_block *block, struct fault *fault)
{
    begin_block(matcher, block);
    for (size_t detail = 0; detail < block->details.count; detail++)
        take_detail(matcher, detail);
    matcher->state->call_start = call_start(matcher, block->records.count, INT64_MAX);
    if (block->last) {
        give_up_open_posts(matcher);
        free_location(matcher->state);
        matcher->locations.items[block->location] = NULL;
    }
    return numbers_end_block(matcher->numbers, fault);
}

struct evt_block *message_matcher_next(struct message_matcher *matcher)
{
    return numbers_next_ready(matcher->numbers);
}

enum step message_matcher_release(struct message_matcher *matcher, struct evt_block **block,
                                  struct fault *fault)
{
    return numbers_release(matcher->numbers, block, fault);
}

struct message_matcher *message_matcher_new(struct evt_trace *trace)
{
    struct message_matcher *matcher = memory_zeroed(1, sizeof *matcher);
    matcher->trace = trace;
    matcher->numbers = numbers_new(trace);
    return matcher;
}

void message_matcher_note(const struct message_matcher *matcher)
{
    evt_note(
        matcher->trace, EVT_DROPPED,
        "identities of ambiguous messages (behind a request that never completed, or after a recording gap)",
        numbers_ambiguous(matcher->numbers));
}

void message_matcher_free(struct message_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->locations.count; i++)
        free_location(matcher->locations.items[i]);
    array_free(&matcher->locations);
    numbers_free(matcher->numbers);
    free(matcher);
}

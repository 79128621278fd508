#include "analysis/match/match_messages.h"

#include "analysis/match/match_handover.h"
#include "base/sorter.h"
#include "stream/spool.h"

/* A location with more open requests than this loses track of the later ones. */
enum { MAX_OPEN_POSTS = 1 << 20, SORTER_MEMORY = 8 << 20 };

/* Each is numbered on its own. */
enum series { SENDS, RECEIVES, COLLECTIVES, NONBLOCKING_COLLECTIVES, SERIES_COUNT };

/* One rank's counts. After an operation that cannot be placed, all later ones of its series are ambiguous. */
struct numbering {
    struct interner channels;
    ARRAY(int64_t) counts;
    bool is_lost[SERIES_COUNT];
};

struct held_sequence {
    int64_t detail, sequence;
};

struct open_post {
    struct posting posting;
    uint64_t number;
};

/* The requests of one series that a location has posted and not completed. */
struct open_posts {
    struct map by_request;
    ARRAY(struct open_post) posts;
    ARRAY(uint32_t) free_slots;
    uint64_t posted, completed;
};

struct location_messages {
    struct open_posts open[SERIES_COUNT];
    int64_t ordinal;
    int64_t latest_posting, call_start; /* times; see blocking_post */
    bool is_held, is_after_gap;
};

struct message_matcher {
    struct evt_trace *trace;
    ARRAY(struct location_messages *) locations;
    struct map rank_numbers;
    ARRAY(struct numbering) ranks;
    uint64_t ambiguous;

    /* Of the block in hand. */
    struct evt_block *block;
    const struct evt_location *location;
    struct location_messages *state;
    struct numbering *numbering;

    struct evt_spool *spool;
    struct sorter *operations, *handovers, *sequences;
    int64_t held_details, released_details;
    const struct held_sequence *next_sequence;
};

static int64_t next_number(struct numbering *numbering, const struct channel *channel)
{
    numbering->is_lost[channel->series] |= channel->communicator == EVT_NONE;
    if (numbering->is_lost[channel->series])
        return 0;
    uint32_t number = interner_add(&numbering->channels, channel, sizeof *channel);
    return ++*array_at(&numbering->counts, number);
}

static struct numbering *numbering_of(struct message_matcher *matcher, uint64_t rank)
{
    uint32_t number = map_number(&matcher->rank_numbers, rank);
    return array_at(&matcher->ranks, number);
}

static void release_numbering(struct numbering *numbering)
{
    interner_free(&numbering->channels);
    array_free(&numbering->counts);
}

static int64_t *sequence_of(const struct evt_block *block, size_t detail)
{
    union evt_fields *fields = &block->details.items[detail];
    return evt_owner(block, detail)->kind == EVT_COLLECTIVE ? &fields->collective.sequence
                                                            : &fields->message.sequence;
}

static struct held_operation hold(struct message_matcher *matcher, struct posting posting,
                                  struct channel channel, size_t detail)
{
    matcher->state->is_held = true;
    return (struct held_operation){posting, channel,
                                   detail == SIZE_MAX ? -1 : matcher->held_details + (int64_t)detail};
}

/* Numbers the operation at `detail`, now or later. With SIZE_MAX there is no record to write the number to.
 */
static void place(struct message_matcher *matcher, struct posting posting, struct channel channel,
                  size_t detail)
{
    if (matcher->state->is_held || !matcher->location->sole_messenger) {
        *(struct held_operation *)sorter_add(matcher->operations, sizeof(struct held_operation)) =
            hold(matcher, posting, channel, detail);
        return;
    }
    int64_t sequence = next_number(matcher->numbering, &channel);
    if (detail != SIZE_MAX) {
        *sequence_of(matcher->block, detail) = sequence;
        matcher->ambiguous += sequence == 0;
    }
}

static void lose(struct message_matcher *matcher, struct posting posting, enum series series)
{
    place(matcher, posting, (struct channel){.communicator = EVT_NONE, .series = series}, SIZE_MAX);
}

/* For a post that this location does not complete. Another thread of the rank may. */
static void give_up(struct message_matcher *matcher, struct posting posting, enum series series,
                    int64_t request)
{
    if (matcher->location->sole_messenger)
        lose(matcher, posting, series);
    else
        handovers_add(
            matcher->handovers, request,
            hold(matcher, posting, (struct channel){.communicator = EVT_NONE, .series = series}, SIZE_MAX));
}

static struct posting posted_at(struct message_matcher *matcher, int64_t time)
{
    struct location_messages *state = matcher->state;
    state->latest_posting = max_i64(state->latest_posting, time);
    return (struct posting){.rank = matcher->location->rank,
                            .time = state->latest_posting,
                            .thread = (int64_t)map_pair(matcher->location->thread, matcher->location->lane),
                            .ordinal = state->ordinal++};
}

/* Completing a request out of turn means that numbers can no longer be given in passing. */
static void complete(struct message_matcher *matcher, enum series series, uint64_t number)
{
    struct location_messages *state = matcher->state;
    state->is_held |= number != state->open[series].completed++ && !matcher->numbering->is_lost[series];
}

static bool take_post(struct message_matcher *matcher, enum series series, int64_t request,
                      struct posting *posting)
{
    struct open_posts *open = &matcher->state->open[series];
    uint32_t slot = map_remove(&open->by_request, (uint64_t)request);
    if (slot == MAP_ABSENT)
        return false;
    *array_push(&open->free_slots) = slot;
    *posting = open->posts.items[slot].posting;
    complete(matcher, series, open->posts.items[slot].number);
    return true;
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
static struct posting blocking_post(struct message_matcher *matcher, enum series series, size_t detail)
{
    complete(matcher, series, matcher->state->open[series].posted++);
    int64_t time = evt_owner(matcher->block, detail)->time;
    return posted_at(matcher, call_start(matcher, matcher->block->owners.items[detail], time));
}

static void post(struct message_matcher *matcher, enum series series, int64_t request, int64_t time)
{
    struct open_posts *open = &matcher->state->open[series];
    struct posting posting;
    if (take_post(matcher, series, request, &posting))
        give_up(matcher, posting, series, request); /* its id is in use again */
    if (matcher->numbering->is_lost[series])
        return;
    posting = posted_at(matcher, time);
    if (open->by_request.count >= MAX_OPEN_POSTS) {
        matcher->state->is_held = true;
        lose(matcher, posting, series);
        return;
    }
    uint32_t slot = open->free_slots.count ? open->free_slots.items[--open->free_slots.count]
                                           : (uint32_t)open->posts.count;
    *array_at(&open->posts, slot) = (struct open_post){.posting = posting, .number = open->posted++};
    map_put(&open->by_request, (uint64_t)request, slot);
}

/* `request` is NULL for an operation that has no separate post. */
static void take_operation(struct message_matcher *matcher, struct channel channel, const int64_t *request,
                           size_t detail)
{
    struct posting posting;
    bool has_post = request && take_post(matcher, channel.series, *request, &posting);
    if (!has_post)
        posting = blocking_post(matcher, channel.series, detail);
    if (*sequence_of(matcher->block, detail) != 0)
        return;
    if (matcher->state->is_after_gap || channel.peer < 0)
        channel.communicator = EVT_NONE;
    if (request && !has_post && !matcher->location->sole_messenger)
        handovers_add(matcher->handovers, *request, hold(matcher, posting, channel, detail));
    else
        place(matcher, posting, channel, detail);
}

static void take_send(struct message_matcher *matcher, const struct evt_record *record,
                      const struct evt_message *message)
{
    struct channel channel = {message->peer, message->tag, record->subject, SENDS};
    if (message->sequence == 0 && message->peer >= 0)
        place(matcher, posted_at(matcher, record->time), channel, record->detail);
}

static void take_cancel(struct message_matcher *matcher, int64_t request, int64_t time)
{
    struct posting posting;
    if (!take_post(matcher, RECEIVES, request, &posting) && !matcher->numbering->is_lost[RECEIVES])
        lose(matcher, posted_at(matcher, time), SENDS); /* a send that has its number already */
}

static void take_gap(struct message_matcher *matcher, int64_t time)
{
    matcher->state->is_after_gap = true;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        lose(matcher, posted_at(matcher, time), series);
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
        take_operation(matcher, (struct channel){message->peer, message->tag, record->subject, RECEIVES},
                       message->nonblocking ? &message->request : NULL, detail);
        break;
    case EVT_COLLECTIVE:
        take_operation(
            matcher,
            (struct channel){.communicator = record->subject,
                             .series = collective->nonblocking ? NONBLOCKING_COLLECTIVES : COLLECTIVES},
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
                give_up(matcher, open->posts.items[open->by_request.slots[i].value].posting, series,
                        (int64_t)open->by_request.slots[i].key);
    }
}

static void free_location(struct location_messages *state)
{
    for (enum series series = SENDS; state && series < SERIES_COUNT; series++) {
        map_free(&state->open[series].by_request);
        array_free(&state->open[series].posts);
        array_free(&state->open[series].free_slots);
    }
    free(state);
}

static void begin_block(struct message_matcher *matcher, struct evt_block *block)
{
    struct location_messages **state = array_at(&matcher->locations, block->location);
    if (!*state) {
        *state = memory_zeroed(1, sizeof **state);
        (*state)->latest_posting = INT64_MIN;
        (*state)->call_start = INT64_MAX;
    }
    matcher->block = block;
    matcher->state = *state;
    matcher->location = &matcher->trace->locations.items[block->location];
    matcher->numbering = numbering_of(matcher, matcher->location->rank);
}

enum step message_matcher_take(struct message_matcher *matcher, struct evt_block *block, struct fault *fault)
{
    begin_block(matcher, block);
    for (size_t detail = 0; detail < block->details.count; detail++)
        take_detail(matcher, detail);
    matcher->state->call_start = call_start(matcher, block->records.count, INT64_MAX);
    if (block->last)
        give_up_open_posts(matcher);
    bool is_held = matcher->state->is_held;
    if (block->last) {
        if (!is_held && matcher->location->sole_messenger && matcher->state->ordinal)
            release_numbering(matcher->numbering);
        free_location(matcher->state);
        matcher->locations.items[block->location] = NULL;
    }
    if (!is_held)
        return STEP_ITEM;
    matcher->held_details += (int64_t)block->details.count;
    return evt_spool_add(matcher->spool, block, fault) && sorter_ok(matcher->operations, fault) ? STEP_END
                                                                                                : STEP_FAILED;
}

static bool advance_sequences(struct message_matcher *matcher, struct fault *fault)
{
    const void *item = NULL;
    enum step step = sorter_next(matcher->sequences, &item, NULL, fault);
    matcher->next_sequence = step == STEP_ITEM ? item : NULL;
    return step != STEP_FAILED;
}

static bool number_held_operations(struct message_matcher *matcher, struct fault *fault)
{
    if (!handovers_join(matcher->handovers, matcher->operations, fault))
        return false;
    matcher->sequences = sorter_new(1, SORTER_MEMORY);
    struct numbering *previous = NULL;
    const void *item;
    enum step step;
    while ((step = sorter_next(matcher->operations, &item, NULL, fault)) == STEP_ITEM) {
        const struct held_operation *operation = item;
        struct numbering *numbering = numbering_of(matcher, (uint64_t)operation->posting.rank);
        if (previous && previous != numbering)
            release_numbering(previous);
        previous = numbering;
        int64_t sequence = next_number(numbering, &operation->channel);
        matcher->ambiguous += operation->detail >= 0 && sequence == 0;
        if (sequence)
            *(struct held_sequence *)sorter_add(matcher->sequences, sizeof(struct held_sequence)) =
                (struct held_sequence){.detail = operation->detail, .sequence = sequence};
    }
    sorter_free(matcher->operations);
    matcher->operations = NULL;
    return step == STEP_END && advance_sequences(matcher, fault);
}

enum step message_matcher_release(struct message_matcher *matcher, struct evt_block **block,
                                  struct fault *fault)
{
    if (matcher->operations && !number_held_operations(matcher, fault))
        return STEP_FAILED;
    enum step step = evt_spool_next(matcher->spool, block, fault);
    if (step != STEP_ITEM)
        return step;
    int64_t first = matcher->released_details;
    matcher->released_details += (int64_t)(*block)->details.count;
    while (matcher->next_sequence && matcher->next_sequence->detail < matcher->released_details) {
        *sequence_of(*block, (size_t)(matcher->next_sequence->detail - first)) =
            matcher->next_sequence->sequence;
        if (!advance_sequences(matcher, fault))
            return STEP_FAILED;
    }
    return STEP_ITEM;
}

struct message_matcher *message_matcher_new(struct evt_trace *trace)
{
    struct message_matcher *matcher = memory_zeroed(1, sizeof *matcher);
    matcher->trace = trace;
    matcher->spool = evt_spool_new();
    matcher->operations = sorter_new(POSTING_KEY_WORDS, SORTER_MEMORY);
    matcher->handovers = handovers_new(SORTER_MEMORY);
    return matcher;
}

void message_matcher_note(const struct message_matcher *matcher)
{
    evt_note(
        matcher->trace, EVT_DROPPED,
        "identities of ambiguous messages (behind a request that never completed, or after a recording gap)",
        matcher->ambiguous);
}

void message_matcher_free(struct message_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->locations.count; i++)
        free_location(matcher->locations.items[i]);
    for (size_t i = 0; i < matcher->ranks.count; i++)
        release_numbering(&matcher->ranks.items[i]);
    array_free(&matcher->locations);
    array_free(&matcher->ranks);
    map_free(&matcher->rank_numbers);
    evt_spool_free(matcher->spool);
    sorter_free(matcher->operations);
    sorter_free(matcher->handovers);
    sorter_free(matcher->sequences);
    free(matcher);
}

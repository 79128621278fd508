/* Follows requests from their posts to their ends, to tell when each operation was posted. */
#include "evt/match/messages.h"

#include "evt/match/posting_order.h"
#include "evt/requests.h"

/* A location with more open requests than this loses track of the later ones. */
enum { MAX_OPEN_POSTS = 1 << 20 };

/* The requests of one series that a location has posted and not completed. */
struct open_posts {
    struct evt_requests postings;
    bool has_completed; /* the source records completions */
    bool is_ignored;    /* the source seems to record no completions, so nothing should wait for one */
};

struct location_messages {
    struct open_posts open[SERIES_COUNT];
    int64_t call_start; /* see post_with_call */
    bool is_after_gap;
    bool has_own_sequences; /* the source has numbered an operation itself */
};

struct message_matcher {
    struct evt_trace *trace;
    struct posting_order *order;
    ARRAY(struct location_messages *) locations;
    uint64_t left_unnumbered;

    /* The rest describes the current block. */
    struct evt_block *block;
    struct evt_location location;
    struct location_messages *state;
};

static struct channel unknown_channel(enum series series)
{
    return (struct channel){.communicator = EVT_NONE, .series = (uint16_t)series};
}

/* Operations of the series may be missing or void from now on, so the numbers of later ones are tentative. */
static void doubt_from(struct message_matcher *matcher, enum series series, int64_t time)
{
    struct posting posting = posting_order_post(matcher->order, series, time);
    struct channel channel = unknown_channel(series);
    posting_order_complete(matcher->order, &posting, &channel, NO_DETAIL);
}

/* Gives up on a post that this location does not complete. Another thread of the rank may still complete
 * it. */
static void abandon_post(struct message_matcher *matcher, const struct posting *posting, int64_t request)
{
    struct channel channel = unknown_channel(posting->series);
    if (matcher->location.sole_messenger)
        posting_order_complete(matcher->order, posting, &channel, NO_DETAIL);
    else
        posting_order_split(matcher->order, request, posting, &channel, NO_DETAIL);
}

static void abandon_all_posts(struct message_matcher *matcher, struct open_posts *open)
{
    size_t cursor = 0;
    int64_t request;
    for (const struct posting *posting; (posting = evt_requests_next(&open->postings, &cursor, &request));)
        abandon_post(matcher, posting, request);
    evt_requests_free(&open->postings);
}

/* Returns when the call around the record at `index` began, or `otherwise` if a call has ended since then.
 * Returns INT64_MIN if an earlier receive or collective lies in the same call. */
static int64_t call_start(const struct message_matcher *matcher, size_t index, int64_t otherwise)
{
    const struct evt_record *records = matcher->block->records.items;
    while (index-- > 0) {
        if (evt_opens(records[index].kind))
            return records[index].time;
        if (evt_closes(records[index].kind))
            return otherwise;
        if (records[index].kind == EVT_RECEIVE || records[index].kind == EVT_COLLECTIVE)
            return INT64_MIN; /* it then counts as posted together with that one */
    }
    return min_i64(matcher->state->call_start, otherwise);
}

/* An operation without a post of its own counts as posted when its call began. That time orders it among the
 * rank's threads. */
static struct posting post_with_call(struct message_matcher *matcher, enum series series, size_t detail)
{
    int64_t time = evt_owner(matcher->block, detail)->time;
    return posting_order_post(matcher->order, series,
                              call_start(matcher, matcher->block->owners.items[detail], time));
}

static void take_post(struct message_matcher *matcher, enum series series, int64_t request, int64_t time)
{
    struct open_posts *open = &matcher->state->open[series];
    if (open->is_ignored) /* the series is in doubt already */
        return;
    const struct posting *earlier = evt_requests_end(&open->postings, request);
    if (UNLIKELY(earlier != NULL)) { /* its id is in use again */
        abandon_post(matcher, earlier, request);
        open->is_ignored = matcher->location.sole_messenger && !open->has_completed;
        if (open->is_ignored) {
            abandon_all_posts(matcher, open);
            return;
        }
    }
    if (UNLIKELY(evt_requests_count(&open->postings) >= MAX_OPEN_POSTS))
        doubt_from(matcher, series, time);
    else
        *(struct posting *)evt_requests_begin(&open->postings, request) =
            posting_order_post(matcher->order, series, time);
}

/* Returns whether the matcher has to number an operation. After a gap it does not, if the source numbers
 * operations itself, because only the source knows how many were missed. */
static bool needs_sequence(struct message_matcher *matcher, int64_t sequence)
{
    struct location_messages *state = matcher->state;
    state->has_own_sequences |= sequence != 0;
    if (LIKELY(!state->has_own_sequences || !state->is_after_gap))
        return sequence == 0;
    matcher->left_unnumbered += sequence == 0;
    return false;
}

/* Takes a receive or a collective. `request` is NULL for one that has no separate post. */
static void take_completion(struct message_matcher *matcher, struct channel channel, const int64_t *request,
                            size_t detail)
{
    struct open_posts *open = &matcher->state->open[channel.series];
    const struct posting *posted = NULL;
    if (request) {
        posted = evt_requests_end(&open->postings, *request);
        open->has_completed = true;
        open->is_ignored = false;
    }
    if (!needs_sequence(matcher, *sequence_of(matcher->block, detail))) {
        if (posted)
            posting_order_withdraw(matcher->order, posted);
        return;
    }
    struct posting posting = posted ? *posted : post_with_call(matcher, channel.series, detail);
    channel.follows_gap = matcher->state->is_after_gap;
    if (channel.peer < 0)
        channel.communicator = EVT_NONE;
    if (request && !posted && !matcher->location.sole_messenger)
        posting_order_split(matcher->order, *request, &posting, &channel, (int64_t)detail);
    else
        posting_order_complete(matcher->order, &posting, &channel, (int64_t)detail);
}

static void take_send(struct message_matcher *matcher, const struct evt_record *record,
                      const struct evt_message *message)
{
    if (message->peer < 0 || !needs_sequence(matcher, message->sequence))
        return;
    struct posting posting = posting_order_post(matcher->order, SENDS, record->time);
    posting_order_complete(matcher->order, &posting,
                           &(struct channel){message->peer, message->tag, record->subject, SENDS},
                           record->detail);
}

static void take_cancel(struct message_matcher *matcher, int64_t request, int64_t time)
{
    struct open_posts *receives = &matcher->state->open[RECEIVES];
    const struct posting *posted = evt_requests_end(&receives->postings, request);
    if (posted)
        posting_order_withdraw(matcher->order, posted);
    else if (!receives->is_ignored)
        doubt_from(matcher, SENDS, time); /* it cancels a send, which already has its number */
}

static void take_gap(struct message_matcher *matcher, int64_t time)
{
    matcher->state->is_after_gap = true;
    for (enum series series = SENDS; series < SERIES_COUNT; series++)
        doubt_from(matcher, series, time);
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
        take_post(matcher, RECEIVES, fields->request.id, record->time);
        break;
    case EVT_COLLECTIVE_POST:
        take_post(matcher, NONBLOCKING_COLLECTIVES, fields->request.id, record->time);
        break;
    case EVT_RECEIVE:
        take_completion(matcher, (struct channel){message->peer, message->tag, record->subject, RECEIVES},
                        message->nonblocking ? &message->request : NULL, detail);
        break;
    case EVT_COLLECTIVE:
        take_completion(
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

static void free_location(struct location_messages *state)
{
    for (enum series series = SENDS; state && series < SERIES_COUNT; series++)
        evt_requests_free(&state->open[series].postings);
    free(state);
}

static void begin_block(struct message_matcher *matcher, struct evt_block *block)
{
    struct location_messages **state = array_at(&matcher->locations, block->location);
    if (!*state) {
        *state = memory_zeroed(1, sizeof **state);
        (*state)->call_start = INT64_MAX;
        for (enum series series = SENDS; series < SERIES_COUNT; series++)
            (*state)->open[series].postings.item_size = sizeof(struct posting);
    }
    matcher->block = block;
    matcher->state = *state;
    matcher->location = evt_copy_location(matcher->trace, block->location);
    posting_order_begin_block(matcher->order, &matcher->location, block);
}

bool message_matcher_take(struct message_matcher *matcher, struct evt_block *block, struct fault *fault)
{
    begin_block(matcher, block);
    for (size_t detail = 0; detail < block->details.count; detail++)
        take_detail(matcher, detail);
    matcher->state->call_start = call_start(matcher, block->records.count, INT64_MAX);
    if (block->last) {
        for (enum series series = SENDS; series < SERIES_COUNT; series++)
            abandon_all_posts(matcher, &matcher->state->open[series]);
        free_location(matcher->state);
        matcher->locations.items[block->location] = NULL;
    }
    return posting_order_end_block(matcher->order, fault);
}

struct evt_block *message_matcher_next(struct message_matcher *matcher)
{
    return posting_order_next_ready(matcher->order);
}

enum step message_matcher_release(struct message_matcher *matcher, struct evt_block **block,
                                  struct fault *fault)
{
    return posting_order_release(matcher->order, block, fault);
}

struct message_matcher *message_matcher_new(struct evt_trace *trace)
{
    struct message_matcher *matcher = memory_zeroed(1, sizeof *matcher);
    matcher->trace = trace;
    matcher->order = posting_order_new();
    return matcher;
}

void message_matcher_note(const struct message_matcher *matcher)
{
    struct doubt_counts doubts = posting_order_doubts(matcher->order);
    evt_note(matcher->trace, EVT_GUESSED,
             "the order of messages and collectives after a recording gap or a request that never completed",
             doubts.tentative);
    evt_note(matcher->trace, EVT_DROPPED,
             "partners of messages and collectives that the trace does not identify",
             doubts.unnumbered + matcher->left_unnumbered);
}

void message_matcher_free(struct message_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t i = 0; i < matcher->locations.count; i++)
        free_location(matcher->locations.items[i]);
    array_free(&matcher->locations);
    posting_order_free(matcher->order);
    free(matcher);
}

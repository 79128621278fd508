#include "browser/partner.h"

#include "base/text/text.h"
#include "engine/pairing.h"

enum { PAIRING_MEMORY = 16 << 20 };

struct candidate {
    struct spot spot;
    int64_t time; /* of the record, or of the arrival at a collective */
};

struct hunt {
    const struct event *event;
    uint32_t ranks[2];       /* the event's, and its peer */
    struct pairing *pairing; /* of a message's channel */
    size_t count;
    struct candidate best;
    int64_t own_arrival;
};

static bool is_message(enum evt_kind kind)
{
    return kind == EVT_SEND || kind == EVT_RECEIVE;
}

bool event_has_partner(const struct event *event)
{
    enum evt_kind kind = event->record.kind;
    return is_message(kind) || kind == EVT_COLLECTIVE || kind == EVT_LINK || kind == EVT_POST ||
           kind == EVT_SEND_DONE || kind == EVT_COLLECTIVE_POST;
}

const struct event *event_with_partner(const struct inspected_call *call, int number)
{
    for (size_t i = 0; call && i < call->events.count; i++)
        if (event_has_partner(&call->events.items[i]) && number-- == 0)
            return &call->events.items[i];
    return NULL;
}

/* A record often lies on the very end of its call, and a cursor there would show the next one. */
static struct candidate candidate_at(const struct visit *visit, size_t detail)
{
    const struct call *call = &visit->calls->calls[visit->calls->inside[detail]];
    int64_t time = evt_owner(visit->block, detail)->time;
    bool is_on_end =
        call->region != EVT_NONE && time > call->start && (!call_has_ended(call) || time == call->end);
    return (struct candidate){{visit->block->location, call->region, time - is_on_end}, time};
}

static void take_message(const struct visit *visit, size_t detail)
{
    struct hunt *hunt = visit->result;
    const struct evt_record *record = evt_owner(visit->block, detail);
    const struct evt_message *message = &visit->block->details.items[detail].message;
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    bool is_far_end = record->kind != hunt->event->record.kind;
    if (!is_message(record->kind) || record->subject != hunt->event->record.subject ||
        message->tag != hunt->event->fields.message.tag || rank != hunt->ranks[is_far_end] ||
        message->peer != hunt->ranks[!is_far_end])
        return;
    struct candidate *end = pairing_add(hunt->pairing, rank, record, message);
    *end = candidate_at(visit, detail);
}

static void take_collective(const struct visit *visit, size_t detail)
{
    struct hunt *hunt = visit->result;
    const struct evt_record *record = evt_owner(visit->block, detail);
    const struct evt_collective *own = &hunt->event->fields.collective,
                                *other = &visit->block->details.items[detail].collective;
    if (record->kind != EVT_COLLECTIVE || record->subject != hunt->event->record.subject ||
        other->sequence != own->sequence || other->nonblocking != own->nonblocking)
        return;
    const struct call *call = &visit->calls->calls[visit->calls->inside[detail]];
    const struct evt_location *locations = visit->trace->locations.items;
    struct candidate member = candidate_at(visit, detail);
    member.time = other->duration > 0 || call->region == EVT_NONE ? record->time - max_i64(other->duration, 0)
                                                                  : call->start;
    member.spot.time = max_i64(member.time, visit->trace->span.start);
    if (member.spot.location == hunt->event->location)
        hunt->own_arrival = member.time;
    if (!hunt->count++ || member.time > hunt->best.time ||
        (member.time == hunt->best.time &&
         evt_compare_locations(&locations[member.spot.location], &locations[hunt->best.spot.location]) < 0))
        hunt->best = member;
}

static bool belongs_to(const struct event *event, const struct evt_record *record,
                       const union evt_fields *fields)
{
    int64_t request = event->fields.request.id, delay = record->time - event->record.time;
    const struct evt_link *link = &event->fields.link;
    switch (event->record.kind) {
    case EVT_POST:
        return record->kind == EVT_RECEIVE && delay >= 0 && fields->message.nonblocking &&
               fields->message.request == request;
    case EVT_SEND_DONE:
        return record->kind == EVT_SEND && delay <= 0 && fields->message.nonblocking &&
               fields->message.request == request;
    case EVT_COLLECTIVE_POST:
        return record->kind == EVT_COLLECTIVE && delay >= 0 && fields->collective.nonblocking &&
               fields->collective.request == request;
    default:
        return record->kind == EVT_LINK && record->subject == event->record.subject &&
               fields->link.type == link->type && fields->link.id == link->id &&
               (fields->link.end == EVT_LINK_FROM) != (link->end == EVT_LINK_FROM);
    }
}

/* Programs use the same id again and again, so the record that is nearest in time wins. */
static void take_nearest(const struct visit *visit, size_t detail)
{
    struct hunt *hunt = visit->result;
    const struct evt_record *record = evt_owner(visit->block, detail);
    int64_t own = hunt->event->record.time;
    if (belongs_to(hunt->event, record, &visit->block->details.items[detail]) &&
        (!hunt->count++ || llabs(record->time - own) < llabs(hunt->best.time - own)))
        hunt->best = candidate_at(visit, detail);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    enum evt_kind kind = ((const struct hunt *)visit->result)->event->record.kind;
    for (size_t i = 0; i < visit->block->details.count; i++)
        (is_message(kind) ? take_message : kind == EVT_COLLECTIVE ? take_collective : take_nearest)(visit, i);
    return true;
}

/* A guessed pair counts only if the whole channel was read, since nothing less can confirm it. */
static bool pair_up(struct hunt *hunt, bool has_whole_channel, struct fault *fault)
{
    int64_t sequence = evt_sequence_number(hunt->event->fields.message.sequence);
    struct message_pair pair;
    enum step step;
    while ((step = pairing_next(hunt->pairing, &pair, fault)) == STEP_ITEM) {
        if (pair.sequence == sequence && pair.send && pair.receive &&
            (has_whole_channel || !pair.is_guessed)) {
            memcpy(&hunt->best, hunt->event->record.kind == EVT_SEND ? pair.receive : pair.send,
                   sizeof hunt->best);
            hunt->count = 1;
        }
    }
    return step == STEP_END;
}

static struct scope scope_of(const struct hunt *hunt)
{
    const struct event *event = hunt->event;
    if (is_message(event->record.kind))
        return (struct scope){SCOPE_RANKS, hunt->ranks, 2};
    if (event->record.kind == EVT_COLLECTIVE ||
        (event->record.kind == EVT_LINK && event->fields.link.type == EVT_FLOW))
        return (struct scope){SCOPE_ALL};
    return event->record.kind == EVT_LINK ? (struct scope){SCOPE_RANKS, hunt->ranks, 1}
                                          : (struct scope){SCOPE_LOCATIONS, &event->location, 1};
}

static bool attempt_hunt(struct hunt *hunt, struct feed *feed, unsigned attempt, struct fault *fault)
{
    enum evt_kind kind = hunt->event->record.kind;
    bool needs_numbers = is_message(kind) || kind == EVT_COLLECTIVE;
    struct scope scope = scope_of(hunt);
    struct excerpt excerpt =
        scope_excerpt(&scope, search_window(feed_trace(feed), hunt->event->record.time, attempt));
    struct pass pass = {.needs = PASS_CALLS | PASS_ONE_AT_A_TIME | (needs_numbers ? PASS_IDENTITIES : 0),
                        .result = hunt,
                        .take_block = take_block};
    hunt->count = 0;
    hunt->pairing = is_message(kind) ? pairing_new_within(sizeof(struct candidate), PAIRING_MEMORY) : NULL;
    bool done = driver_run_excerpt(feed, &excerpt, &pass, 1, fault) &&
                (!hunt->pairing || pair_up(hunt, attempt == SEARCH_ATTEMPTS - 1, fault));
    pairing_free(hunt->pairing);
    return done;
}

/* Returns the reason why no partner can be found, or NULL if there is no such reason. */
static const char *obstacle_of(const struct event *event, const struct evt_trace *trace)
{
    if (is_message(event->record.kind) && !event->fields.message.sequence)
        return "This message cannot be paired for certain.";
    if (event->record.kind == EVT_COLLECTIVE && event->fields.collective.sequence <= 0)
        return "This collective cannot be told from the others for certain.";
    if (event->record.kind == EVT_COLLECTIVE && trace->flags & EVT_UNALIGNED)
        return "The ranks have no common clock, so it is unknown which came last.";
    return NULL;
}

static char *describe(const struct hunt *hunt, const struct evt_trace *trace)
{
    enum evt_kind kind = hunt->event->record.kind;
    if (!hunt->count)
        return memory_printf("The trace has no partner that is certain to belong to this event.");
    uint32_t rank = trace->locations.items[hunt->best.spot.location].rank;
    if (kind == EVT_COLLECTIVE && rank == hunt->ranks[0])
        return memory_printf("This rank came last of %zu.", hunt->count);
    if (kind == EVT_COLLECTIVE)
        return memory_printf("Rank %u came last of %zu, %s after rank %u. b goes back.", rank, hunt->count,
                             text_duration((double)(hunt->best.time - hunt->own_arrival)).text,
                             hunt->ranks[0]);
    const char *what = kind == EVT_SEND      ? "The message was received"
                       : kind == EVT_RECEIVE ? "The message was sent"
                                             : "The other end is";
    int64_t delay = hunt->best.time - hunt->event->record.time;
    if (trace->flags & EVT_UNALIGNED && rank != hunt->ranks[0])
        return memory_printf("%s here. b goes back.", what);
    return memory_printf("%s here, %s %s. b goes back.", what, text_duration((double)llabs(delay)).text,
                         delay < 0 ? "earlier" : "later");
}

bool partner_find(const struct event *event, struct feed *feed, struct spot *found, char **remark,
                  struct fault *fault)
{
    const struct evt_trace *trace = feed_trace(feed);
    const char *obstacle = obstacle_of(event, trace);
    if (obstacle) {
        *remark = memory_printf("%s", obstacle);
        return true;
    }
    struct hunt hunt = {event,
                        {trace->locations.items[event->location].rank, (uint32_t)event->fields.message.peer}};
    size_t needed = 1;
    if (event->record.kind == EVT_COLLECTIVE) {
        uint32_t members = trace->communicators.items[event->record.subject].size;
        needed = members ? members : SIZE_MAX;
    }
    for (unsigned attempt = 0; attempt < SEARCH_ATTEMPTS && hunt.count < needed; attempt++)
        if (!attempt_hunt(&hunt, feed, attempt, fault))
            return false;
    if (hunt.count)
        *found = hunt.best.spot;
    *remark = describe(&hunt, trace);
    return true;
}

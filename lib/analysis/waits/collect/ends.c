/* Hands the ends of messages and the members of collectives to the joins, each with its operations. */
#include "analysis/waits/collect/collector.h"
#include "base/text/text.h"

/* Some recorders never say that a request is complete. Beyond this many, the open ones are given up. */
enum { MAX_OPEN_REQUESTS = 1 << 16 };

/* No MPI library that we know needs the receiver's help for a smaller message. */
enum { LARGE_MESSAGE = 4096 };

struct open_request {
    struct evt_record record;   /* the one that began it */
    struct evt_message message; /* only a send has one */
    struct message_end end;
};

void begin_requests(struct walker *walker)
{
    walker->requests.item_size = sizeof(struct open_request);
}

/* Returns the payload of the new end, for the caller to fill. */
static inline struct message_end *stage_end(struct collector *collector, const struct evt_record *record,
                                            const struct evt_message *message)
{
    return shared_pairing_add(collector->graph->ends->messages, &collector->ends, collector->rank, record,
                              message);
}

/* A send goes to the join when its request ends in any way. A receive has a record of its own for that. */
static void stage_if_send(struct collector *collector, const struct open_request *request)
{
    if (request->record.kind == EVT_SEND)
        *stage_end(collector, &request->record, &request->message) = request->end;
}

void abandon_requests(struct collector *collector)
{
    struct evt_requests *requests = &collector->walker->requests;
    int64_t id;
    size_t cursor = 0;
    for (const struct open_request *request; (request = evt_requests_next(requests, &cursor, &id));)
        stage_if_send(collector, request);
    evt_requests_free(requests);
}

/* Returns how the request began, which is all zero if it was not open. */
static struct message_end end_request(struct collector *collector, int64_t id, uint32_t completed)
{
    struct open_request *request = evt_requests_end(&collector->walker->requests, id);
    if (!request)
        return (struct message_end){0};
    request->end.in.completed = completed;
    stage_if_send(collector, request);
    return (struct message_end){.in = request->end.in,
                                .detail = request->record.kind == EVT_SEND ? 0 : request->end.detail};
}

static uint32_t take_probe(struct walker *walker)
{
    uint32_t probe = walker->probe;
    walker->probe = 0;
    return probe;
}

/* Describes a send that begins in the location's last operation. */
static struct message_end begin_send(const struct walker *walker, const struct evt_message *message,
                                     uint32_t completed)
{
    return send_end((struct involvement){walker->strand.last, completed}, walker->last.start,
                    message->bytes >= LARGE_MESSAGE);
}

static void begin_request(struct collector *collector, const struct evt_record *record,
                          const union evt_fields *fields)
{
    struct walker *walker = collector->walker;
    uint32_t here = current_operation(collector, record->time);
    if (evt_requests_count(&walker->requests) >= MAX_OPEN_REQUESTS)
        abandon_requests(collector);
    size_t open_before = evt_requests_count(&walker->requests);
    struct open_request *request = evt_requests_begin(
        &walker->requests, record->kind == EVT_SEND ? fields->message.request : fields->request.id);
    if (evt_requests_count(&walker->requests) == open_before) /* it replaces one that was never completed */
        stage_if_send(collector, request);
    request->record = *record;
    if (record->kind == EVT_SEND) {
        request->message = fields->message;
        request->end = begin_send(walker, &fields->message, 0);
        return;
    }
    request->end = (struct message_end){.in.began = here};
    if (record->kind == EVT_POST)
        request->end.detail = walker->call.roles & ROLE_PROBES ? here : take_probe(walker);
}

/* TAU writes a nonblocking receive as a plain one inside MPI_Wait, so it is not known where that was posted.
 */
static void take_receive(struct collector *collector, const struct evt_record *record,
                         const struct evt_message *message)
{
    struct walker *walker = collector->walker;
    uint32_t here = current_operation(collector, record->time);
    bool was_posted = message->nonblocking || walker->call.roles & ROLE_COMPLETES;
    struct message_end end = {.in.began = was_posted ? 0 : here};
    if (message->nonblocking)
        end = end_request(collector, message->request, 0);
    if (!was_posted || end.detail == walker->probe)
        end.detail = take_probe(walker);
    end.in.completed = here;
    walker->strand.records_completions |= was_posted;
    *stage_end(collector, record, message) = end;
}

static void take_blocking_send(struct collector *collector, const struct evt_record *record,
                               const struct evt_message *message)
{
    uint32_t here = current_operation(collector, record->time);
    *stage_end(collector, record, message) = begin_send(collector->walker, message, here);
}

/* Returns room for a member, which the caller fills and then passes to add_member. Filling it in place
 * spares a copy, which would have to wait for each of the small stores before it. */
static inline struct member *new_member(struct collector *collector)
{
    array_reserve(&collector->members, collector->members.count + 1);
    return &collector->members.items[collector->members.count].member;
}

static ALWAYS_INLINE void add_member(struct collector *collector, struct instance instance,
                                     struct member *member)
{
    struct walker *walker = collector->walker;
    member->rank = collector->rank;
    member->pattern = walker->call.roles & ROLE_FENCE                                       ? WAIT_AT_FENCE
                      : walker->call.roles & ROLE_IO && !(walker->call.roles & ROLE_HANDLE) ? WAIT_AT_FILE
                                                                                            : WAIT_AT_SETUP;
    if (instance.group == GROUP_BY_ORDER && !walker->strand.has_split)
        instance.sequence = (int64_t)++walker->strand.unnamed_in_order;
    if (instance.group == GROUP_JOINT)
        instance.sequence = (int64_t)++walker->joint_calls;
    if (instance.group == GROUP_EXCHANGES)
        instance.sequence = (int64_t)++walker->strand.bare_exchanges;
    if (instance.sequence < 0) {
        instance.sequence = -instance.sequence;
        member->is_guessed = true;
        map_put(&walker->guessed_groups, (uint64_t)instance.group, (uint32_t)instance.sequence & INT32_MAX);
    }
    if (instance.sequence && member->in.began)
        collector->members.items[collector->members.count++].instance = instance;
    else
        collector->quality.unpaired_members++;
}

/* Returns the list of ranks that a neighbourhood collective receives from, or EVT_NONE if no attribute names
 * them. */
static uint32_t find_sources(struct collector *collector, const struct evt_record *record)
{
    const struct evt_block *block = collector->visit->block;
    struct loose_ends *ends = collector->graph->ends;
    while (evt_has_attributes(block, record++)) {
        struct evt_value value = evt_fields(block, record)->value;
        if (value.type != EVT_TEXT ||
            !text_equals(collector->visit->trace->names.items[record->subject], "sources"))
            continue;
        pthread_mutex_lock(&ends->lock);
        uint32_t list =
            interner_add(&ends->source_lists, evt_text(block, value), strlen(evt_text(block, value)));
        pthread_mutex_unlock(&ends->lock);
        return list;
    }
    return EVT_NONE;
}

static void take_collective(struct collector *collector, const struct evt_record *record,
                            const struct evt_collective *collective)
{
    struct walker *walker = collector->walker;
    if (walker->call.roles & (ROLE_INIT | ROLE_FINALIZE))
        return;
    struct instance instance = {(int64_t)record->subject * 2 + (collective->nonblocking != 0),
                                collective->sequence};
    struct member *member = new_member(collector);
    *member = (struct member){
        .root =
            collective->root >= 0 && collective->root < EVT_MAX_RANKS ? (uint32_t)collective->root : EVT_NONE,
        .sources =
            collective->operation == EVT_NEIGHBOUR_EXCHANGE ? find_sources(collector, record) : EVT_NONE,
        .operation = (uint8_t)collective->operation,
        .sends = collective->sent != 0,
        .receives = collective->received != 0,
    };
    if (collective->nonblocking) {
        member->in.began = end_request(collector, collective->request, 0).in.began;
        member->in.completed = current_operation(collector, record->time);
    } else {
        int64_t duration = min_i64(max_i64(collective->duration, 0), record->time - walker->free_since);
        member->in.began = member->in.completed =
            bounded_operation(collector, (struct evt_span){record->time - duration, record->time});
    }
    if (walker->gpu.is_stream) /* whatever the collective is, no kernel ends before all have started */
        member->operation = EVT_ALLREDUCE;
    if (walker->call.roles & ROLE_JOINT)
        member->operation = EVT_HANDLE_MANAGEMENT;
    walker->call.has_collective = true;
    collector->quality.bytes += (uint64_t)max_i64(max_i64(collective->sent, collective->received), 0);
    if (record->subject == EVT_NONE || collector->visit->trace->communicators.items[record->subject].hidden) {
        instance = (struct instance){.group = GROUP_BY_ORDER};
        member->sends = member->receives = true;
    }
    add_member(collector, instance, member);
}

void collect_bare_collective(struct collector *collector, int64_t end)
{
    const struct mpi_call *call = &collector->walker->call;
    uint32_t here = current_operation(collector, end);
    struct instance instance = {.group = GROUP_BY_ORDER};
    struct member *member = new_member(collector);
    *member = (struct member){.in = {here, here},
                              .root = EVT_NONE,
                              .sources = EVT_NONE,
                              .operation = collector->roles.operations.items[call->region],
                              .sends = true,
                              .receives = true};
    if (call->roles & ROLE_FINALIZE) {
        instance = (struct instance){GROUP_FINALIZE, 1};
        member->operation = EVT_BARRIER;
    } else if (call->roles & ROLE_SENDS) {
        instance.group = GROUP_EXCHANGES;
        member->operation = EVT_NEIGHBOUR_EXCHANGE;
    } else if (!(call->roles & ROLE_COLLECTIVE)) {
        instance.group = GROUP_JOINT;
        member->operation = EVT_HANDLE_MANAGEMENT;
    }
    add_member(collector, instance, member);
}

void collect_record(struct collector *collector, const struct evt_record *record)
{
    const union evt_fields *fields = evt_fields(collector->visit->block, record);
    collector->walker->strand.uses_mpi = true;
    switch (record->kind) {
    case EVT_SEND:
        collector->quality.bytes += (uint64_t)max_i64(fields->message.bytes, 0);
        if (fields->message.nonblocking)
            begin_request(collector, record, fields);
        else
            take_blocking_send(collector, record, &fields->message);
        break;
    case EVT_RECEIVE:
        take_receive(collector, record, &fields->message);
        break;
    case EVT_POST:
    case EVT_COLLECTIVE_POST:
        begin_request(collector, record, fields);
        break;
    case EVT_SEND_DONE:
        end_request(collector, fields->request.id, current_operation(collector, record->time));
        break;
    case EVT_CANCEL:
        end_request(collector, fields->request.id, 0);
        break;
    default:
        take_collective(collector, record, &fields->collective);
    }
}

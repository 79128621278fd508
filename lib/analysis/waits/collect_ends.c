/* Hands the ends of messages and the members of collectives to the joins, each with its operations. */
#include "analysis/waits/collector.h"

/* Some recorders never say that a request is complete. Beyond this many, the open ones are given up. */
enum { MAX_OPEN_REQUESTS = 1 << 16 };

static void add_end(struct collector *collector, const struct evt_record *record,
                    const struct evt_message *message, struct involvement involvement)
{
    *(struct involvement *)pairing_add(collector->ends->messages, collector->rank, record, message) =
        involvement;
}

static void settle(struct collector *collector, const struct open_request *request, uint32_t completed)
{
    if (request->record.kind == EVT_SEND)
        add_end(collector, &request->record, &request->message,
                (struct involvement){request->operation, completed});
}

void abandon_requests(struct collector *collector)
{
    struct requests *requests = &collector->walker->requests;
    for (size_t i = 0; i < requests->open.count; i++)
        settle(collector, &requests->open.items[i], 0);
    requests_free(requests);
}

/* Returns the operation in which the request began, or 0. */
static uint32_t end_request(struct collector *collector, int64_t id, uint32_t completed)
{
    struct open_request request;
    if (!requests_take(&collector->walker->requests, id, &request))
        return 0;
    settle(collector, &request, completed);
    return request.operation;
}

static void begin_request(struct collector *collector, const struct evt_record *record,
                          const union evt_fields *fields)
{
    struct open_request request = {
        .id = fields->request.id, .operation = current_operation(collector, record->time), .record = *record};
    if (record->kind == EVT_SEND) {
        request.id = fields->message.request;
        request.message = fields->message;
    }
    end_request(collector, request.id, 0);
    if (collector->walker->requests.open.count >= MAX_OPEN_REQUESTS)
        abandon_requests(collector);
    requests_add(&collector->walker->requests, &request);
}

/* TAU writes a nonblocking receive as a plain one inside MPI_Wait, and where it was posted is then unknown.
 */
static void take_blocking_or_receive(struct collector *collector, const struct evt_record *record,
                                     const struct evt_message *message)
{
    uint32_t here = current_operation(collector, record->time);
    struct involvement involvement = {here, here};
    if (message->nonblocking)
        involvement.began = end_request(collector, message->request, 0);
    else if (record->kind == EVT_RECEIVE && collector->walker->call.roles & ROLE_COMPLETES)
        involvement.began = 0;
    add_end(collector, record, message, involvement);
}

static void add_member(struct collector *collector, struct instance instance, struct member *member)
{
    member->rank = collector->rank;
    if (instance.group == GROUP_BY_ORDER && !collector->strand->has_split)
        instance.sequence = (int64_t)++collector->strand->unnamed_in_order;
    struct serial_key key = {.series = {instance.group}, .number = instance.sequence};
    if (instance.sequence && member->in.began)
        *(struct member *)bundler_add(collector->ends->members, &key) = *member;
    else
        collector->graph->quality.unpaired_members++;
}

static void take_collective(struct collector *collector, const struct evt_record *record,
                            const struct evt_collective *collective)
{
    struct walker *walker = collector->walker;
    if (walker->call.roles & (ROLE_INIT | ROLE_FINALIZE))
        return;
    struct instance instance = {(int64_t)record->subject * 2 + (collective->nonblocking != 0),
                                collective->sequence};
    struct member member = {
        .root =
            collective->root >= 0 && collective->root < EVT_MAX_RANKS ? (uint32_t)collective->root : EVT_NONE,
        .operation = (uint8_t)collective->operation,
        .sends = collective->sent != 0,
        .receives = collective->received != 0,
    };
    if (collective->nonblocking) {
        member.in.began = end_request(collector, collective->request, 0);
        member.in.completed = current_operation(collector, record->time);
    } else {
        int64_t duration = min_i64(max_i64(collective->duration, 0), record->time - walker->free_since);
        member.in.began = member.in.completed =
            bounded_operation(collector, record->time - duration, record->time);
    }
    walker->call.has_collective = true;
    if (record->subject == EVT_NONE || collector->graph->trace->communicators.items[record->subject].hidden) {
        instance = (struct instance){.group = GROUP_BY_ORDER};
        member.sends = member.receives = true;
    }
    add_member(collector, instance, &member);
}

void collect_bare_collective(struct collector *collector, int64_t end)
{
    const struct mpi_call *call = &collector->walker->call;
    uint32_t here = current_operation(collector, end);
    struct instance instance = {.group = GROUP_BY_ORDER};
    struct member member = {.in = {here, here},
                            .root = EVT_NONE,
                            .operation = collector->roles.operations.items[call->region],
                            .sends = true,
                            .receives = true};
    if (call->roles & ROLE_FINALIZE) {
        instance = (struct instance){GROUP_FINALIZE, 1};
        member.operation = EVT_BARRIER;
    }
    add_member(collector, instance, &member);
}

void collect_record(struct collector *collector, const struct evt_record *record,
                    const union evt_fields *fields)
{
    switch (record->kind) {
    case EVT_SEND:
    case EVT_RECEIVE:
        if (record->kind == EVT_SEND && fields->message.nonblocking)
            begin_request(collector, record, fields);
        else
            take_blocking_or_receive(collector, record, &fields->message);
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

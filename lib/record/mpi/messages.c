/* Sends, receives and the completion of requests. Requests are followed even while nothing is recorded. */
#include "record/mpi/pending.h"

int64_t bytes_of(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (count > 0 && type != MPI_DATATYPE_NULL)
        PMPI_Type_size_x(type, &size);
    return count * (int64_t)size;
}

int64_t bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = MPI_UNDEFINED;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes < 0 ? EVT_UNKNOWN : bytes;
}

void keep_status(struct call *call, MPI_Status **status)
{
    if (*status == MPI_STATUS_IGNORE)
        *status = &call->status;
}

void keep_statuses(struct call *call, int count, MPI_Status **statuses)
{
    if (*statuses == MPI_STATUSES_IGNORE && count > 0)
        *statuses = array_reserve(&call->thread->statuses, (size_t)count);
}

void keep_requests(struct call *call, int count, const MPI_Request *requests)
{
    call->thread = thread_here();
    call->moment = pending_now();
    if (count > 0 && requests)
        memcpy(array_reserve(&call->thread->requests, (size_t)count), requests,
               (size_t)count * sizeof(MPI_Request));
}

void keep_message(struct call *call, MPI_Message message)
{
    call->message = message;
    call->moment = pending_now();
}

static void record_start(struct call *call, const struct pending *operation)
{
    if (!call->track || operation->kind == PENDING_NOTHING)
        return;
    if (operation->kind != PENDING_SEND) {
        enum evt_kind kind = operation->kind == PENDING_RECEIVE ? EVT_POST : EVT_COLLECTIVE_POST;
        evt_add(call->track, call->start, kind, EVT_NONE)->request.id = operation->id;
        return;
    }
    struct evt_message *message = &evt_add(call->track, call->start, EVT_SEND, operation->comm.id)->message;
    *message = operation->message;
    message->request = operation->id;
}

static void start(struct call *call, enum handle_kind kind, uint64_t handle, struct pending *operation)
{
    pending_add(kind, handle, operation);
    record_start(call, operation);
}

static struct pending operation_with(enum pending_kind kind, MPI_Comm handle, int peer, int tag,
                                     int64_t bytes)
{
    struct comm comm = comm_find(handle);
    return (struct pending){
        .kind = kind,
        .is_active = true,
        .comm = comm,
        .message = {.peer = world_rank(&comm, peer), .tag = tag, .bytes = bytes, .nonblocking = 1}};
}

void note_send(struct call *call, MPI_Comm comm, int peer, int tag, int64_t bytes, const MPI_Request *request)
{
    if (peer == MPI_PROC_NULL)
        return;
    struct pending send = operation_with(PENDING_SEND, comm, peer, tag, bytes);
    send.message.nonblocking = request != NULL;
    if (request)
        pending_add(REQUEST_HANDLE, HANDLE_KEY(*request), &send);
    record_start(call, &send);
}

static struct evt_message message_in(const MPI_Status *status, const struct comm *comm)
{
    return (struct evt_message){
        .peer = world_rank(comm, status->MPI_SOURCE), .tag = status->MPI_TAG, .bytes = bytes_in(status)};
}

void note_receive(struct call *call, MPI_Comm comm, const MPI_Status *status)
{
    if (!call->track || status->MPI_SOURCE == MPI_PROC_NULL)
        return;
    struct comm found = comm_find(comm);
    evt_add(call->track, call->end, EVT_RECEIVE, found.id)->message = message_in(status, &found);
}

static void post_receive(struct call *call, MPI_Comm comm, enum handle_kind kind, uint64_t handle)
{
    struct pending receive = operation_with(PENDING_RECEIVE, comm, 0, 0, 0);
    start(call, kind, handle, &receive);
}

void note_post(struct call *call, MPI_Comm comm, int peer, MPI_Request request)
{
    if (peer != MPI_PROC_NULL)
        post_receive(call, comm, REQUEST_HANDLE, HANDLE_KEY(request));
}

void note_collective_post(struct call *call, struct comm comm, struct evt_collective collective,
                          MPI_Request request)
{
    struct pending operation = {
        .kind = PENDING_COLLECTIVE, .is_active = true, .comm = comm, .collective = collective};
    start(call, REQUEST_HANDLE, HANDLE_KEY(request), &operation);
}

/* MPICH leaves the status of such a request unset, so the receive is known only by its arguments. With a
 * wildcard it has no peer, and the matcher pairs nothing on a guess. */
void note_swap(struct call *call, MPI_Comm comm, int destination, int tag, int64_t bytes, int source,
               int wanted_tag, MPI_Request request)
{
    struct pending send = operation_with(PENDING_SEND, comm, destination, tag, bytes);
    struct pending receive = operation_with(PENDING_RECEIVE, comm, source, wanted_tag, EVT_UNKNOWN);
    receive.knows_message = true;
    if (wanted_tag == MPI_ANY_TAG)
        receive.message.peer = receive.message.tag = EVT_UNKNOWN;
    send.has_partner = receive.has_partner = destination != MPI_PROC_NULL && source != MPI_PROC_NULL;
    if (destination != MPI_PROC_NULL)
        start(call, REQUEST_HANDLE, HANDLE_KEY(request), &send);
    if (source != MPI_PROC_NULL)
        start(call, REQUEST_HANDLE, HANDLE_KEY(request), &receive);
}

static void add_persistent(struct pending *operation, MPI_Request request)
{
    operation->is_persistent = true;
    operation->is_active = false;
    pending_add(REQUEST_HANDLE, HANDLE_KEY(request), operation);
}

void note_persistent(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                     MPI_Request request)
{
    struct pending operation =
        operation_with(peer == MPI_PROC_NULL ? PENDING_NOTHING : kind, comm, peer, tag, bytes);
    add_persistent(&operation, request);
}

/* Both ends must name the same size, and no wildcard. */
void note_partitioned(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                      MPI_Request request)
{
    struct pending operation =
        operation_with(peer == MPI_PROC_NULL ? PENDING_NOTHING : kind, comm, peer, tag, bytes);
    uint64_t channel = map_pair((uint32_t)peer, (uint32_t)tag << 1 | (kind == PENDING_SEND));
    operation.comm = comm_of_next(&operation.comm, false, channel);
    operation.knows_message = true;
    add_persistent(&operation, request);
}

void note_collective_init(struct comm comm, struct evt_collective collective, MPI_Request request)
{
    add_persistent(&(struct pending){.kind = PENDING_COLLECTIVE, .comm = comm, .collective = collective},
                   request);
}

void note_started(struct call *call, int count, const MPI_Request *requests)
{
    struct pending operation;
    for (int i = 0; i < count; i++) {
        if (pending_change(REQUEST_HANDLE, HANDLE_KEY(requests[i]), pending_now(), PENDING_START, &operation))
            record_start(call, &operation);
        else if (call->track)
            evt_note(process.trace, EVT_DROPPED,
                     "operations of persistent requests from routines outside the standard", 1);
    }
}

static bool was_cancelled(const struct pending *operation, const MPI_Status *status)
{
    int cancelled = 0;
    if (operation->is_cancelled)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void record_end(struct call *call, struct pending *done, const MPI_Status *status)
{
    if (!done->is_active || !call->track || done->kind == PENDING_NOTHING)
        return;
    if (was_cancelled(done, status)) {
        evt_add(call->track, call->end, EVT_CANCEL, EVT_NONE)->request.id = done->id;
    } else if (done->kind == PENDING_SEND) {
        evt_add(call->track, call->end, EVT_SEND_DONE, EVT_NONE)->request.id = done->id;
    } else if (done->kind == PENDING_RECEIVE) {
        struct evt_message *message = &evt_add(call->track, call->end, EVT_RECEIVE, done->comm.id)->message;
        *message = done->knows_message ? done->message : message_in(status, &done->comm);
        message->request = done->id;
        message->nonblocking = 1;
    } else {
        done->collective.request = done->id;
        done->collective.nonblocking = 1;
        done->collective.duration = call->end - call->start;
        evt_add(call->track, call->end, EVT_COLLECTIVE, done->comm.id)->collective = done->collective;
    }
}

static void complete(struct call *call, enum handle_kind kind, uint64_t handle, const MPI_Status *status)
{
    struct pending done;
    if (!pending_change(kind, handle, call->moment, PENDING_COMPLETE, &done))
        return;
    record_end(call, &done, status);
    if (done.has_partner && pending_change(kind, handle, call->moment, PENDING_COMPLETE, &done))
        record_end(call, &done, status);
}

/* When one of several requests fails, the others may be left as they were. */
static bool is_left_pending(const struct call *call, const MPI_Status *status)
{
    return call->result != MPI_SUCCESS && error_class(call->result) == MPI_ERR_IN_STATUS &&
           error_class(status->MPI_ERROR) == MPI_ERR_PENDING;
}

void note_done(struct call *call, int count, const int *indices, const MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        if (index != MPI_UNDEFINED && !is_left_pending(call, &statuses[i]))
            complete(call, REQUEST_HANDLE, HANDLE_KEY(call->thread->requests.items[index]), &statuses[i]);
    }
}

/* A matched probe takes the message off the queue, so it is what posts the receive. */
void note_probed(struct call *call, MPI_Comm comm, MPI_Message message, bool found)
{
    if (found && message != MPI_MESSAGE_NO_PROC)
        post_receive(call, comm, MESSAGE_HANDLE, HANDLE_KEY(message));
}

void note_probed_receive(struct call *call, const MPI_Status *status)
{
    complete(call, MESSAGE_HANDLE, HANDLE_KEY(call->message), status);
}

void note_probed_post(struct call *call, MPI_Request request)
{
    pending_move(HANDLE_KEY(call->message), call->moment, HANDLE_KEY(request));
}

void note_cancelling(MPI_Request request)
{
    pending_change(REQUEST_HANDLE, HANDLE_KEY(request), pending_now(), PENDING_CANCEL, &(struct pending){0});
}

void forget_request(MPI_Request request)
{
    struct pending forgotten;
    if (pending_change(REQUEST_HANDLE, HANDLE_KEY(request), pending_now(), PENDING_FORGET, &forgotten) &&
        forgotten.has_partner)
        pending_change(REQUEST_HANDLE, HANDLE_KEY(request), pending_now(), PENDING_FORGET, &forgotten);
}

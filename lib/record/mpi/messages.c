/* Sends, receives and the completion of requests. Requests are followed even while nothing is recorded. */
#include "record/mpi/pending.h"

int64_t bytes_of(int count, MPI_Datatype type)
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
    if (count > 0 && requests)
        memcpy(array_reserve(&call->thread->requests, (size_t)count), requests,
               (size_t)count * sizeof(MPI_Request));
}

void keep_message(struct call *call, MPI_Message message)
{
    call->message = message;
}

static void record_start(struct call *call, const struct pending *operation)
{
    if (!call->track)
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

static struct evt_message *record_receive(struct call *call, const struct comm *comm,
                                          const MPI_Status *status)
{
    struct evt_message *message = &evt_add(call->track, call->end, EVT_RECEIVE, comm->id)->message;
    message->peer = world_rank(comm, status->MPI_SOURCE);
    message->tag = status->MPI_TAG;
    message->bytes = bytes_in(status);
    return message;
}

void note_receive(struct call *call, MPI_Comm comm, const MPI_Status *status)
{
    if (!call->track || status->MPI_SOURCE == MPI_PROC_NULL)
        return;
    struct comm found = comm_find(comm);
    record_receive(call, &found, status);
}

static void post_receive(struct call *call, MPI_Comm comm, enum handle_kind kind, uint64_t handle)
{
    struct pending receive = operation_with(PENDING_RECEIVE, comm, 0, 0, 0);
    pending_add(kind, handle, &receive);
    record_start(call, &receive);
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
    pending_add(REQUEST_HANDLE, HANDLE_KEY(request), &operation);
    record_start(call, &operation);
}

void note_persistent(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                     MPI_Request request)
{
    if (peer == MPI_PROC_NULL)
        return;
    struct pending operation = operation_with(kind, comm, peer, tag, bytes);
    operation.is_persistent = true;
    operation.is_active = false;
    pending_add(REQUEST_HANDLE, HANDLE_KEY(request), &operation);
}

void note_started(struct call *call, int count, const MPI_Request *requests)
{
    struct pending operation;
    for (int i = 0; i < count; i++)
        if (pending_change(REQUEST_HANDLE, HANDLE_KEY(requests[i]), PENDING_START, &operation))
            record_start(call, &operation);
}

static bool was_cancelled(const struct pending *operation, const MPI_Status *status)
{
    int cancelled = 0;
    if (operation->is_cancelled)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void complete(struct call *call, enum handle_kind kind, uint64_t handle, const MPI_Status *status)
{
    struct pending done;
    if (!pending_change(kind, handle, PENDING_COMPLETE, &done) || !done.is_active || !call->track)
        return;
    if (was_cancelled(&done, status)) {
        evt_add(call->track, call->end, EVT_CANCEL, EVT_NONE)->request.id = done.id;
    } else if (done.kind == PENDING_SEND) {
        evt_add(call->track, call->end, EVT_SEND_DONE, EVT_NONE)->request.id = done.id;
    } else if (done.kind == PENDING_RECEIVE) {
        struct evt_message *message = record_receive(call, &done.comm, status);
        message->request = done.id;
        message->nonblocking = 1;
    } else {
        done.collective.request = done.id;
        done.collective.nonblocking = 1;
        done.collective.duration = call->end - call->start;
        evt_add(call->track, call->end, EVT_COLLECTIVE, done.comm.id)->collective = done.collective;
    }
}

void note_done(struct call *call, int count, const int *indices, const MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        if (index != MPI_UNDEFINED)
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
    pending_move(HANDLE_KEY(call->message), HANDLE_KEY(request));
}

void note_cancelling(MPI_Request request)
{
    pending_change(REQUEST_HANDLE, HANDLE_KEY(request), PENDING_CANCEL, &(struct pending){0});
}

void forget_request(MPI_Request request)
{
    pending_change(REQUEST_HANDLE, HANDLE_KEY(request), PENDING_FORGET, &(struct pending){0});
}

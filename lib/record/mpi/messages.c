/* Records sends, receives and the completion of requests. Requests are followed even while nothing is
 * recorded. */
#include "record/mpi/numbers.h"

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
    call->moment = pending_now();
    if (*status == MPI_STATUS_IGNORE)
        *status = &call->status;
}

void keep_statuses(struct call *call, int count, MPI_Status **statuses)
{
    if (*statuses == MPI_STATUSES_IGNORE && count > 0)
        *statuses = (void *)array_reserve(&call->thread->statuses, (size_t)count * sizeof(MPI_Status));
}

void keep_requests(struct call *call, int count, const MPI_Request *requests)
{
    call->moment = pending_now();
    if (count <= 0 || !requests)
        return;
    MPI_Request *kept = (void *)array_reserve(&call->thread->requests, (size_t)count * sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        kept[i] = requests[i];
    call->awaited.kinds = AWAITS_REQUESTS;
    call->awaited.request_count = count;
}

void keep_message(struct call *call, const MPI_Message *message)
{
    call->message = message ? *message : MPI_MESSAGE_NULL;
    call->moment = pending_now();
}

/* Starting */

static void add_request_record(struct call *call, int64_t time, enum evt_kind kind, int64_t id)
{
    if (call->is_recorded)
        thread_add(call->thread, time, kind, EVT_NONE)->request.id = id;
}

/* `request` is NULL for a blocking operation. Returns the fields to fill, or NULL if nothing is recorded.
 * They are filled one by one, since copying a structure that was just put together stalls the processor. */
static ALWAYS_INLINE struct evt_message *add_message_record(struct call *call, int64_t time,
                                                            enum evt_kind kind, const struct comm *comm,
                                                            const struct pending *request)
{
    if (!call->is_recorded)
        return NULL;
    struct evt_message *message = &thread_add(call->thread, time, kind, comm->id)->message;
    message->request = request ? request->id : 0;
    message->nonblocking = request != NULL;
    return message;
}

static void record_send(struct call *call, struct comm *comm, int peer, int tag, int64_t bytes,
                        const struct pending *request)
{
    int64_t sequence = number_send(comm, peer, tag);
    struct evt_message *message = add_message_record(call, call->start, EVT_SEND, comm, request);
    if (!message)
        return;
    message->peer = world_rank(comm, peer);
    message->tag = tag;
    message->bytes = bytes;
    message->sequence = sequence;
}

static void start(struct call *call, struct pending *operation)
{
    if (operation->is_active || operation->kind == PENDING_NOTHING)
        return;
    operation->id = pending_next_serial();
    operation->is_active = true;
    operation->is_cancelled = false;
    if (operation->kind == PENDING_SEND) {
        record_send(call, operation->comm, operation->peer, operation->tag, operation->bytes, operation);
    } else if (operation->kind == PENDING_RECEIVE) {
        number_open_receive(operation);
        add_request_record(call, call->start, EVT_POST, operation->id);
    } else {
        operation->collective.sequence = number_collective(operation->comm, true);
        operation->sequence = operation->comm->collectives[true];
        add_request_record(call, call->start, EVT_COLLECTIVE_POST, operation->id);
    }
}

struct envelope {
    struct comm *comm;
    int peer, tag;
    int64_t bytes;
};

static ALWAYS_INLINE struct pending *add_message(enum handle_kind handle_kind, uint64_t handle,
                                                 enum pending_kind kind, struct envelope envelope)
{
    struct pending *operation = pending_add(
        handle_kind, handle, envelope.peer == MPI_PROC_NULL ? PENDING_NOTHING : kind, envelope.comm);
    operation->peer = envelope.peer;
    operation->tag = envelope.tag;
    operation->bytes = envelope.bytes;
    return operation;
}

void note_send(struct call *call, MPI_Comm handle, int peer, int tag, MPI_Count count, MPI_Datatype type,
               const MPI_Request *request)
{
    if (peer == MPI_PROC_NULL)
        return;
    struct envelope envelope = {comm_find(handle), peer, tag, bytes_of(count, type)};
    lock_handles();
    if (request)
        start(call, add_message(REQUEST_HANDLE, HANDLE_KEY(*request), PENDING_SEND, envelope));
    else
        record_send(call, envelope.comm, peer, tag, envelope.bytes, NULL);
    unlock_handles();
}

static void fill_from_status(struct evt_message *message, const struct comm *comm, const MPI_Status *status)
{
    message->peer = world_rank(comm, status->MPI_SOURCE);
    message->tag = status->MPI_TAG;
    message->bytes = bytes_in(status);
}

void note_receive(struct call *call, MPI_Comm handle, const MPI_Status *status)
{
    if (status->MPI_SOURCE == MPI_PROC_NULL)
        return;
    struct comm *comm = comm_find(handle);
    lock_handles();
    int64_t sequence = number_receive(comm, call->moment, status->MPI_SOURCE, status->MPI_TAG);
    unlock_handles();
    struct evt_message *message = add_message_record(call, call->end, EVT_RECEIVE, comm, NULL);
    if (!message)
        return;
    fill_from_status(message, comm, status);
    message->sequence = sequence;
}

static ALWAYS_INLINE void post_receive(struct call *call, enum handle_kind kind, uint64_t handle,
                                       struct envelope envelope)
{
    lock_handles();
    start(call, add_message(kind, handle, PENDING_RECEIVE, envelope));
    unlock_handles();
}

void note_post(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Request request)
{
    if (peer != MPI_PROC_NULL)
        post_receive(call, REQUEST_HANDLE, HANDLE_KEY(request),
                     (struct envelope){comm_find(comm), peer, tag});
}

void note_collective_request(struct call *call, struct comm *comm, const struct evt_collective *collective,
                             MPI_Request request, bool is_persistent)
{
    lock_handles();
    struct pending *operation = pending_add(REQUEST_HANDLE, HANDLE_KEY(request), PENDING_COLLECTIVE, comm);
    operation->collective = *collective;
    operation->is_persistent = is_persistent;
    if (!is_persistent)
        start(call, operation);
    unlock_handles();
}

/* MPICH leaves the status of such a request unset, so the receive is known only by its arguments. With a
 * wildcard it has no peer, and the matcher pairs nothing on a guess. */
void note_swap(struct call *call, MPI_Comm handle, int destination, int tag, int64_t bytes, int source,
               int wanted_tag, MPI_Request request)
{
    struct comm *comm = comm_find(handle);
    lock_handles();
    struct pending *send = add_message(REQUEST_HANDLE, HANDLE_KEY(request), PENDING_SEND,
                                       (struct envelope){comm, destination, tag, bytes});
    struct pending *receive = add_message(REQUEST_HANDLE, HANDLE_KEY(request), PENDING_RECEIVE,
                                          (struct envelope){comm, source, wanted_tag, EVT_UNKNOWN});
    send->has_partner = receive->has_partner = receive->knows_message = true;
    start(call, send);
    start(call, receive);
    unlock_handles();
}

static void add_persistent(enum pending_kind kind, struct envelope envelope, MPI_Request request,
                           bool knows_message)
{
    lock_handles();
    struct pending *operation = add_message(REQUEST_HANDLE, HANDLE_KEY(request), kind, envelope);
    operation->is_persistent = true;
    operation->knows_message = knows_message;
    unlock_handles();
}

void note_persistent(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                     MPI_Request request)
{
    add_persistent(kind, (struct envelope){comm_find(comm), peer, tag, bytes}, request, false);
}

/* Both ends must name the same size, and no wildcard. */
void note_partitioned(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                      MPI_Request request)
{
    uint64_t channel = map_pair((uint32_t)peer, (uint32_t)tag << 1 | (kind == PENDING_SEND));
    struct comm *copy = comm_of_next(comm_find(comm), FOR_PARTITIONS, channel);
    add_persistent(kind, (struct envelope){copy, peer, tag, bytes}, request, true);
}

void note_started(struct call *call, int count, const MPI_Request *requests)
{
    lock_handles();
    for (int i = 0; i < count; i++) {
        struct pending *operation = pending_find(REQUEST_HANDLE, HANDLE_KEY(requests[i]), pending_now());
        if (operation)
            start(call, operation);
        else if (call->is_recorded)
            evt_note(process.trace, EVT_DROPPED,
                     "operations of persistent requests from routines outside the standard", 1);
    }
    unlock_handles();
}

/* Completing */

static bool was_cancelled(const struct pending *operation, const MPI_Status *status)
{
    int cancelled = 0;
    if (operation->is_cancelled)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void fill_from_arguments(struct evt_message *message, const struct pending *receive)
{
    bool has_tag = receive->tag != MPI_ANY_TAG;
    message->peer = has_tag ? world_rank(receive->comm, receive->peer) : EVT_UNKNOWN;
    message->tag = has_tag ? receive->tag : EVT_UNKNOWN;
    message->bytes = receive->bytes;
}

static void end_receive(struct call *call, struct pending *done, const MPI_Status *status)
{
    int64_t sequence = done->knows_message ? number_posted_receive(done, done->peer, done->tag)
                                           : number_posted_receive(done, status->MPI_SOURCE, status->MPI_TAG);
    struct evt_message *message = add_message_record(call, call->end, EVT_RECEIVE, done->comm, done);
    if (!message)
        return;
    if (done->knows_message)
        fill_from_arguments(message, done);
    else
        fill_from_status(message, done->comm, status);
    message->sequence = sequence;
}

static void end_operation(struct call *call, struct pending *done, const MPI_Status *status)
{
    if (was_cancelled(done, status)) {
        if (done->kind == PENDING_RECEIVE)
            number_drop_receive(done);
        else
            number_lose_count(done->comm);
        add_request_record(call, call->end, EVT_CANCEL, done->id);
    } else if (done->kind == PENDING_SEND) {
        add_request_record(call, call->end, EVT_SEND_DONE, done->id);
    } else if (done->kind == PENDING_RECEIVE) {
        end_receive(call, done, status);
    } else {
        done->collective.request = done->id;
        done->collective.nonblocking = 1;
        if (process.has_omitted)
            done->collective.sequence = done->sequence;
        record_collective(call, done->comm, &done->collective);
    }
}

/* A receive that is freed still takes a message, of which there will be no record. */
static void abandon(struct pending *operation)
{
    if (operation->kind == PENDING_RECEIVE) {
        process.has_omitted = true;
        number_posted_receive(operation, operation->peer, operation->tag);
    }
    if (operation->is_cancelled)
        number_lose_count(operation->comm);
}

/* Without a status the outcome is unknown. Returns whether the request has a second operation. */
static bool settle(struct call *call, enum handle_kind kind, uint64_t handle, const MPI_Status *status,
                   bool is_freed)
{
    struct pending *operation = pending_find(kind, handle, call->moment);
    if (!operation)
        return false;
    if (operation->is_active && status)
        end_operation(call, operation, status);
    else if (operation->is_active)
        abandon(operation);
    operation->is_active = false;
    bool has_partner = operation->has_partner;
    if (is_freed || !operation->is_persistent)
        pending_remove(kind, handle, operation);
    return has_partner;
}

static void complete(struct call *call, enum handle_kind kind, uint64_t handle, const MPI_Status *status,
                     bool is_freed)
{
    lock_handles();
    if (settle(call, kind, handle, status, is_freed))
        settle(call, kind, handle, status, is_freed);
    unlock_handles();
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
            complete(call, REQUEST_HANDLE, kept_request(call, index), &statuses[i], false);
    }
}

/* A matched probe takes the message off the queue, so it is what posts the receive. */
void note_probed(struct call *call, MPI_Comm comm, MPI_Message message, const MPI_Status *status)
{
    if (message != MPI_MESSAGE_NO_PROC)
        post_receive(call, MESSAGE_HANDLE, HANDLE_KEY(message),
                     (struct envelope){comm_find(comm), status->MPI_SOURCE, status->MPI_TAG});
}

void note_probed_receive(struct call *call, const MPI_Status *status)
{
    complete(call, MESSAGE_HANDLE, HANDLE_KEY(call->message), status, false);
}

void note_probed_post(struct call *call, MPI_Request request)
{
    lock_handles();
    pending_move(HANDLE_KEY(call->message), call->moment, HANDLE_KEY(request));
    unlock_handles();
}

void note_cancelling(MPI_Request request)
{
    lock_handles();
    struct pending *operation = pending_find(REQUEST_HANDLE, HANDLE_KEY(request), pending_now());
    if (operation)
        operation->is_cancelled = true;
    unlock_handles();
}

/* Only MPI knows whether a cancellation has worked, and this is the last chance to ask. */
void keep_outcome(struct call *call, const MPI_Request *request)
{
    keep_requests(call, 1, request);
    lock_handles();
    const struct pending *operation =
        request ? pending_find(REQUEST_HANDLE, HANDLE_KEY(*request), call->moment) : NULL;
    bool is_cancelled = operation && operation->is_active && operation->is_cancelled;
    unlock_handles();
    int is_complete = 0;
    if (is_cancelled)
        REAL(Request_get_status)(*request, &is_complete, &call->status);
    call->has_status = is_complete;
}

void note_freed(struct call *call)
{
    complete(call, REQUEST_HANDLE, kept_request(call, 0), call->has_status ? &call->status : NULL, true);
}

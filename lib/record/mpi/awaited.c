/* Says what a call that has not returned is waiting for. The keeper runs this too, so it calls no MPI. */
#include "record/mpi/pending.h"

static void describe_message(struct thread *thread, enum evt_pending_operation operation,
                             const struct comm *comm, int peer, int tag)
{
    if (peer != MPI_PROC_NULL)
        thread_add_pending(thread, comm->id,
                           (struct evt_pending){.operation = operation,
                                                .peer = world_rank(comm, peer),
                                                .tag = tag == MPI_ANY_TAG ? EVT_UNKNOWN : tag});
}

static void describe_collective(struct thread *thread, const struct comm *comm, int64_t root,
                                bool is_nonblocking, int64_t sequence)
{
    thread_add_pending(thread, comm->id,
                       (struct evt_pending){.operation = EVT_PENDING_COLLECTIVE,
                                            .peer = root,
                                            .tag = EVT_UNKNOWN,
                                            .nonblocking = is_nonblocking,
                                            .sequence = sequence});
}

static void describe_operation(struct thread *thread, const struct pending *operation)
{
    if (!operation->is_active)
        return;
    if (operation->kind == PENDING_COLLECTIVE)
        describe_collective(thread, operation->comm, operation->collective.root, true, operation->sequence);
    else
        describe_message(thread, operation->kind == PENDING_SEND ? EVT_PENDING_SEND : EVT_PENDING_RECEIVE,
                         operation->comm, operation->peer, operation->tag);
}

static void describe_requests(struct thread *thread, const struct call *call)
{
    lock_handles();
    for (int i = 0; i < call->awaited.request_count; i++) {
        const struct pending *operation = pending_find(REQUEST_HANDLE, kept_request(call, i), call->moment);
        /* Sends that share a handle have all completed. */
        if (!operation || (operation->newer != operation && !operation->has_partner))
            continue;
        describe_operation(thread, operation);
        if (operation->has_partner)
            describe_operation(thread, operation->newer);
    }
    unlock_handles();
}

/* Without MPI_THREAD_MULTIPLE the tables have no lock, but no other thread calls MPI while this one waits. */
void describe_wait(struct thread *thread)
{
    const struct awaited *awaited = &thread->call->awaited;
    if (awaited->kinds == AWAITS_REQUESTS) {
        describe_requests(thread, thread->call);
        return;
    }
    const struct comm *comm = !awaited->kinds ? NULL
                              : awaited->comm ? awaited->comm
                                              : comm_known(awaited->handle);
    if (comm && awaited->kinds & AWAITS_RECEIVE)
        describe_message(thread, EVT_PENDING_RECEIVE, comm, awaited->source, awaited->tag);
    if (comm && awaited->kinds & AWAITS_SEND)
        describe_message(thread, EVT_PENDING_SEND, comm, awaited->destination, awaited->send_tag);
    if (comm && awaited->kinds & AWAITS_COLLECTIVE)
        describe_collective(thread, comm, world_rank(comm, awaited->source), false,
                            comm->collectives[false] + 1);
}

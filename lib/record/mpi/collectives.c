/* Works out how many bytes a rank puts into a collective and takes out of it.
 *
 * Arguments that MPI ignores on this rank may hold anything, and are not looked at. */
#include "record/mpi/numbers.h"

static MPI_Count count_for(const struct blocks *blocks, int peer)
{
    if (!blocks->counts)
        return blocks->count;
    return blocks->has_large_counts ? ((const MPI_Count *)blocks->counts)[peer]
                                    : ((const int *)blocks->counts)[peer];
}

static int64_t block_for(const struct blocks *blocks, int peer)
{
    return bytes_of(count_for(blocks, peer), blocks->types ? blocks->types[peer] : blocks->type);
}

static int64_t all_blocks(const struct blocks *blocks, int peers)
{
    if (!blocks->counts)
        return peers * block_for(blocks, 0);
    int64_t elements = 0;
    int64_t bytes = 0;
    for (int peer = 0; peer < peers; peer++) {
        elements += count_for(blocks, peer);
        bytes += blocks->types ? block_for(blocks, peer) : 0;
    }
    return blocks->types || elements == 0 ? bytes : elements * bytes_of(1, blocks->type);
}

/* A block that stays in place has the size of this rank's block on the other side. */
static int64_t own_block(const struct blocks *one, const struct blocks *many, const struct comm *comm)
{
    return one->in_place ? block_for(many, comm->own_rank) : block_for(one, 0);
}

/* Nothing moves to or from MPI_PROC_NULL, as at the edge of a grid. */
static int64_t neighbours_blocks(const struct blocks *blocks, const int *ranks, int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += ranks[i] == MPI_PROC_NULL ? 0 : block_for(blocks, i);
    return bytes;
}

static void measure_rooted(const struct comm *comm, const struct exchange *exchange,
                           struct evt_collective *found)
{
    bool is_root = exchange->root == (comm->is_inter ? MPI_ROOT : comm->own_rank);
    bool is_leaf = !comm->is_inter || exchange->root >= 0;
    const struct blocks *out = &exchange->out;
    const struct blocks *in = &exchange->in;
    found->root = is_root ? process.rank : world_rank(comm, exchange->root);
    if (exchange->operation == EVT_BROADCAST) {
        found->sent = is_root ? block_for(out, 0) : 0;
        found->received = is_leaf && !is_root ? block_for(in, 0) : 0;
    } else if (exchange->operation == EVT_SCATTER) {
        found->sent = is_root ? all_blocks(out, comm->peer_count) : 0;
        found->received = is_leaf ? own_block(in, out, comm) : 0;
    } else {
        found->sent = is_leaf ? own_block(out, in, comm) : 0;
        found->received =
            is_root ? all_blocks(in, exchange->operation == EVT_GATHER ? comm->peer_count : 1) : 0;
    }
}

/* Fills in `found`, which must be zeroed. */
static void measure(MPI_Comm handle, struct comm *comm, const struct exchange *exchange,
                    struct evt_collective *found)
{
    found->operation = exchange->operation;
    found->root = EVT_UNKNOWN;
    const struct blocks *out = &exchange->out;
    const struct blocks *in = &exchange->in;
    switch (exchange->operation) {
    case EVT_BROADCAST:
    case EVT_SCATTER:
    case EVT_GATHER:
    case EVT_REDUCE:
        measure_rooted(comm, exchange, found);
        break;
    case EVT_ALLREDUCE:
    case EVT_SCAN:
        found->sent = found->received = block_for(out, 0);
        break;
    case EVT_REDUCE_SCATTER:
        found->sent = all_blocks(out, comm->own_size);
        found->received = block_for(out, comm->own_rank);
        break;
    case EVT_ALLGATHER:
        found->sent = own_block(out, in, comm);
        found->received = all_blocks(in, comm->peer_count);
        break;
    case EVT_NEIGHBOUR_EXCHANGE: {
        const struct neighbours *neighbours = comm_neighbours(handle, comm);
        found->received = neighbours_blocks(in, neighbours->sources, neighbours->source_count);
        found->sent = neighbours_blocks(out, neighbours->destinations, neighbours->destination_count);
        break;
    }
    case EVT_ALLTOALL:
        found->received = all_blocks(in, comm->peer_count);
        found->sent = out->in_place ? found->received : all_blocks(out, comm->peer_count);
        break;
    default:
        break;
    }
}

static void add_sources(struct call *call, const struct neighbours *neighbours)
{
    struct evt_block *block = &call->thread->block;
    struct evt_value text = evt_block_add_text(block, EVT_TEXT, neighbours->source_list,
                                               strnlen(neighbours->source_list, EVT_MAX_TEXT));
    evt_block_add(block, call->end, EVT_ATTRIBUTE, neighbours->attribute)->value = text;
}

void record_collective(struct call *call, const struct comm *comm, const struct evt_collective *collective)
{
    if (!call->is_recorded)
        return;
    struct evt_collective *added = &thread_add(call->thread, call->end, EVT_COLLECTIVE, comm->id)->collective;
    *added = *collective;
    added->duration = call->end - call->start;
    if (collective->operation == EVT_NEIGHBOUR_EXCHANGE)
        add_sources(call, &comm->neighbours);
}

void note_collective(struct call *call, MPI_Comm handle, const struct exchange *exchange,
                     const MPI_Request *request)
{
    struct comm *comm = comm_find(handle);
    struct evt_collective collective = {0};
    measure(handle, comm, exchange, &collective);
    if (request) {
        note_collective_request(call, comm, &collective, *request, false);
    } else {
        collective.sequence = number_collective(comm, false);
        record_collective(call, comm, &collective);
    }
}

void note_persistent_collective(struct call *call, MPI_Comm handle, const struct exchange *exchange,
                                MPI_Request request)
{
    struct comm *copy = comm_of_next(comm_find(handle), FOR_PERSISTENT_COLLECTIVE, 0);
    struct evt_collective collective = {0};
    measure(handle, copy, exchange, &collective);
    note_collective_request(call, copy, &collective, request, true);
}

void note_sharers_met(struct call *call)
{
    struct comm *comm = call->awaited.comm;
    if (comm)
        record_collective(call, comm,
                          &(struct evt_collective){.operation = EVT_HANDLE_MANAGEMENT,
                                                   .root = EVT_UNKNOWN,
                                                   .sequence = number_collective(comm, false)});
}

void note_management(struct call *call, MPI_Comm comm)
{
    if (comm != MPI_COMM_NULL)
        note_collective(call, comm, &(struct exchange){EVT_HANDLE_MANAGEMENT}, NULL);
}

struct barrier {
    struct call call;
    MPI_Comm comm;
    int result;
};

static void enter_barrier(void *context)
{
    struct barrier *barrier = context;
    call_prepare(&barrier->call);
    await_collective(&barrier->call, barrier->comm, EVT_UNKNOWN);
    call_enter(&barrier->call);
}

static void leave_barrier(void *context)
{
    struct barrier *barrier = context;
    if (call_return(&barrier->call, barrier->result))
        note_collective(&barrier->call, barrier->comm, &(struct exchange){EVT_BARRIER}, NULL);
    barrier->call.thread->call = NULL;
    call_end(&barrier->call);
}

/* The other ranks wait for this one even if it has given up recording. */
void add_barrier(const struct call *call, MPI_Comm comm)
{
    if (!process.settings.barrier)
        return;
    struct barrier barrier = {{.routine = ROUTINE_ADDED_BARRIER, .site = call->site}, comm};
    guarded(enter_barrier, &barrier);
    barrier.result = REAL(Barrier)(comm);
    guarded(leave_barrier, &barrier);
}

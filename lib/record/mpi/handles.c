/* What communicators and windows stand for, kept from when they are made. */
#include "base/hash.h"
#include "record/mpi/facts.h"

static ARRAY(struct comm) comms; /* by id */
static struct map comms_by_handle, comms_by_window;
static struct map made_before; /* how often a parent has made a communicator in the same way */

struct group {
    ARRAY(uint32_t) ranks;
    bool is_in_world;
};

static struct group world_ranks(MPI_Comm comm, int (*group_of)(MPI_Comm, MPI_Group *))
{
    MPI_Group members;
    MPI_Group world;
    int size;
    group_of(comm, &members);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_size(members, &size);
    int *ranks = memory_zeroed(2 * (size_t)size, sizeof *ranks);
    for (int i = 0; i < size; i++)
        ranks[i] = ranks[size + i] = i;
    if (comm != MPI_COMM_WORLD)
        PMPI_Group_translate_ranks(members, size, ranks, world, ranks + size);
    struct group group = {.is_in_world = true};
    array_reserve(&group.ranks, (size_t)size);
    for (int i = 0; i < size; i++) {
        group.is_in_world &= ranks[size + i] != MPI_UNDEFINED;
        group.ranks.items[group.ranks.count++] = (uint32_t)ranks[size + i];
    }
    free(ranks);
    PMPI_Group_free(&members);
    PMPI_Group_free(&world);
    return group;
}

/* Both sides of an intercommunicator list its members alike: the group with the lower first rank first.
 * Returns where the remote group starts. */
static size_t add_remote_group(MPI_Comm handle, struct comm *comm, struct group *all)
{
    struct group remote = world_ranks(handle, PMPI_Comm_remote_group);
    comm->peer_count = (int)remote.ranks.count;
    bool is_remote_first = remote.ranks.items[0] < all->ranks.items[0];
    struct group second = is_remote_first ? *all : remote;
    if (is_remote_first)
        *all = remote;
    size_t first_size = all->ranks.count;
    for (size_t i = 0; i < second.ranks.count; i++)
        *array_push(&all->ranks) = second.ranks.items[i];
    all->is_in_world &= second.is_in_world;
    array_free(&second.ranks);
    return is_remote_first ? 0 : first_size;
}

/* What a communicator was made from, and how. */
struct lineage {
    int64_t parent;
    uint64_t way, serial;
};

static uint32_t count_one_more(struct lineage lineage)
{
    uint64_t key = hash_bytes(&lineage, sizeof lineage);
    uint32_t earlier = map_get(&made_before, key);
    uint32_t count = earlier == MAP_ABSENT ? 1 : earlier + 1;
    map_put(&made_before, key, count);
    return count;
}

/* Small enough for readers that use doubles. */
static int64_t identity_of(struct lineage lineage)
{
    return (int64_t)(hash_bytes(&lineage, sizeof lineage) >> 12);
}

/* All members make a parent's communicators in the same order, so they agree on this without a message. */
static int64_t next_identity(int64_t parent, const struct group *members)
{
    struct lineage lineage = {parent,
                              hash_bytes(members->ranks.items, members->ranks.count * sizeof(uint32_t))};
    lineage.serial = count_one_more(lineage);
    return identity_of(lineage);
}

static struct comm define_comm(int64_t parent, MPI_Comm made, MPI_Comm like)
{
    int is_inter;
    struct comm comm = {0};
    PMPI_Comm_test_inter(like, &is_inter);
    REAL(Comm_rank)(like, &comm.own_rank);
    struct group members = world_ranks(like, PMPI_Comm_group);
    comm.is_inter = is_inter;
    comm.own_size = comm.peer_count = (int)members.ranks.count;
    size_t first_peer = is_inter ? add_remote_group(like, &comm, &members) : 0;

    lock_handles();
    comm.identity = made == MPI_COMM_WORLD ? 0 : next_identity(parent, &members);
    struct evt_communicator definition = {.name = made == MPI_COMM_WORLD  ? "MPI_COMM_WORLD"
                                                  : made == MPI_COMM_SELF ? "MPI_COMM_SELF"
                                                                          : "",
                                          .identity = comm.identity,
                                          .members = members.ranks.items,
                                          .size = members.is_in_world ? (uint32_t)members.ranks.count : 0};
    comm.id = evt_define_communicator(process.trace, &definition);
    if (members.is_in_world)
        comm.peers = process.trace->communicators.items[comm.id].members + first_peer;
    *array_at(&comms, comm.id) = comm;
    map_put(&comms_by_handle, HANDLE_KEY(made), comm.id);
    unlock_handles();
    array_free(&members.ranks);
    return comm;
}

static bool look_up(const struct map *map, uint64_t key, struct comm *comm)
{
    lock_handles();
    uint32_t id = map_get(map, key);
    if (id != MAP_ABSENT)
        *comm = comms.items[id];
    unlock_handles();
    return id != MAP_ABSENT;
}

static void forget(struct map *map, uint64_t key)
{
    lock_handles();
    map_remove(map, key);
    unlock_handles();
}

struct comm comm_find(MPI_Comm handle)
{
    struct comm comm;
    return look_up(&comms_by_handle, HANDLE_KEY(handle), &comm) ? comm
                                                                : define_comm(EVT_UNKNOWN, handle, handle);
}

void comm_derive(MPI_Comm parent, MPI_Comm made, MPI_Comm like)
{
    if (made != MPI_COMM_NULL)
        define_comm(parent == MPI_COMM_NULL ? EVT_UNKNOWN : comm_find(parent).identity, made, like);
}

struct comm comm_of_next(const struct comm *comm, bool is_collective, uint64_t series)
{
    struct comm copy = *comm;
    lock_handles();
    struct lineage lineage = {comm->identity, is_collective, series};
    lineage.serial = count_one_more(lineage);
    struct evt_communicator definition = process.trace->communicators.items[comm->id];
    definition.name = "";
    definition.identity = copy.identity = identity_of(lineage);
    copy.id = evt_define_communicator(process.trace, &definition);
    unlock_handles();
    return copy;
}

void comm_forget(MPI_Comm handle)
{
    forget(&comms_by_handle, HANDLE_KEY(handle));
}

void window_remember(MPI_Win window, MPI_Comm comm)
{
    uint32_t id = comm_find(comm).id;
    lock_handles();
    map_put(&comms_by_window, HANDLE_KEY(window), id);
    unlock_handles();
}

void window_forget(MPI_Win window)
{
    forget(&comms_by_window, HANDLE_KEY(window));
}

void note_transfer(struct call *call, enum evt_transfer_operation operation, MPI_Win window, int peer,
                   int64_t bytes)
{
    struct comm comm;
    if (call->track && peer != MPI_PROC_NULL && look_up(&comms_by_window, HANDLE_KEY(window), &comm))
        evt_add(call->track, call->start, EVT_TRANSFER, comm.id)->transfer =
            (struct evt_transfer){.operation = operation, .peer = world_rank(&comm, peer), .bytes = bytes};
}

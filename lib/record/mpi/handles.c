/* Remembers what the handles of communicators and windows stand for, from the time when they are made. */
#include "base/hash.h"
#include "record/mpi/facts.h"

static struct arena arena;
static ARRAY(struct comm *) comms; /* by id */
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

/* A lineage says what a communicator was made from, and how. */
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

/* An identity has 52 bits, so that readers that use doubles keep it exactly. */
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

/* The caller must hold the lock. */
static struct comm *keep_comm(struct comm comm, const char *name)
{
    struct evt_communicator definition = {
        .name = name, .identity = comm.identity, .members = comm.members, .size = comm.member_count};
    comm.id = evt_define_communicator(process.trace, &definition);
    struct comm *kept = arena_take(&arena, sizeof *kept);
    *kept = comm;
    return *array_at(&comms, comm.id) = kept; /* NOLINT(bugprone-sizeof-expression): the items are pointers */
}

static struct comm *define_comm(int64_t parent, MPI_Comm handle)
{
    int is_inter;
    struct comm comm = {0};
    PMPI_Comm_test_inter(handle, &is_inter);
    REAL(Comm_rank)(handle, &comm.own_rank);
    struct group members = world_ranks(handle, PMPI_Comm_group);
    comm.is_inter = is_inter;
    comm.own_size = comm.peer_count = (int)members.ranks.count;
    size_t first_peer = is_inter ? add_remote_group(handle, &comm, &members) : 0;
    const char *name = handle == MPI_COMM_WORLD  ? "MPI_COMM_WORLD"
                       : handle == MPI_COMM_SELF ? "MPI_COMM_SELF"
                                                 : "";

    lock_handles();
    comm.identity = handle == MPI_COMM_WORLD ? 0 : next_identity(parent, &members);
    if (members.is_in_world) {
        comm.member_count = (uint32_t)members.ranks.count;
        size_t size = members.ranks.count * sizeof *comm.members;
        comm.members = memcpy(arena_take(&arena, size), members.ranks.items, size);
        comm.peers = comm.members + first_peer;
    }
    struct comm *kept = keep_comm(comm, name);
    map_put(&comms_by_handle, HANDLE_KEY(handle), kept->id);
    unlock_handles();
    array_free(&members.ranks);
    return kept;
}

static struct comm *look_up(const struct map *map, uint64_t key)
{
    lock_handles();
    uint32_t id = map_get(map, key);
    struct comm *comm = id == MAP_ABSENT ? NULL : comms.items[id];
    unlock_handles();
    return comm;
}

static void remember(struct map *map, uint64_t key, const struct comm *comm)
{
    lock_handles();
    map_put(map, key, comm->id);
    unlock_handles();
}

static void forget(struct map *map, uint64_t key)
{
    lock_handles();
    map_remove(map, key);
    unlock_handles();
}

struct comm *comm_known(MPI_Comm handle)
{
    return look_up(&comms_by_handle, HANDLE_KEY(handle));
}

struct comm *comm_find(MPI_Comm handle)
{
    struct comm *comm = comm_known(handle);
    return LIKELY(comm) ? comm : define_comm(EVT_UNKNOWN, handle);
}

void comm_derive(MPI_Comm parent, MPI_Comm made)
{
    if (made != MPI_COMM_NULL)
        define_comm(parent == MPI_COMM_NULL ? EVT_UNKNOWN : comm_find(parent)->identity, made);
}

/* MPI is not asked for the members again: Open MPI takes time for each pair of ranks to name them. */
void comm_duplicate(MPI_Comm parent, MPI_Comm made)
{
    remember(&comms_by_handle, HANDLE_KEY(made), comm_of_next(comm_find(parent), FOR_DUPLICATE, 0));
}

struct comm *comm_of_next(const struct comm *comm, enum copy_purpose purpose, uint64_t series)
{
    lock_handles();
    struct lineage lineage = {comm->identity, purpose, series};
    lineage.serial = count_one_more(lineage);
    struct comm *copy = keep_comm((struct comm){.identity = identity_of(lineage),
                                                .members = comm->members,
                                                .member_count = comm->member_count,
                                                .peers = comm->peers,
                                                .peer_count = comm->peer_count,
                                                .own_rank = comm->own_rank,
                                                .own_size = comm->own_size,
                                                .is_inter = comm->is_inter},
                                  "");
    unlock_handles();
    return copy;
}

void comm_forget(const MPI_Comm *handle)
{
    if (handle && *handle != MPI_COMM_WORLD && *handle != MPI_COMM_SELF)
        forget(&comms_by_handle, HANDLE_KEY(*handle));
}

void window_remember(MPI_Win window, MPI_Comm comm)
{
    remember(&comms_by_window, HANDLE_KEY(window), comm_of_next(comm_find(comm), FOR_WINDOW, 0));
}

void keep_window(struct call *call, MPI_Win window)
{
    call->awaited.comm = look_up(&comms_by_window, HANDLE_KEY(window));
}

void keep_closing_window(struct call *call, const MPI_Win *window)
{
    MPI_Win handle = window ? *window : MPI_WIN_NULL;
    keep_window(call, handle);
    forget(&comms_by_window, HANDLE_KEY(handle));
}

void note_transfer(struct call *call, enum evt_transfer_operation operation, MPI_Win window, int peer,
                   int64_t bytes)
{
    const struct comm *comm = look_up(&comms_by_window, HANDLE_KEY(window));
    if (call->is_recorded && peer != MPI_PROC_NULL && comm)
        thread_add(call->thread, call->start, EVT_TRANSFER, comm->id)->transfer =
            (struct evt_transfer){.operation = operation, .peer = world_rank(comm, peer), .bytes = bytes};
}

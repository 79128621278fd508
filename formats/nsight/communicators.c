/* A handle is a pointer, so it is valid in one process only and is used again after it has been freed. Rows
 * with equal groupRoot and groupRootUid describe one communicator. A row without them describes the world, or
 * a rank on its own. */
#include "formats/nsight/communicators.h"

struct membership {
    int64_t root, serial, size; /* equal for all members; the root is EVT_UNKNOWN for the world */
    int64_t local_rank;
    int64_t rank, handle, time;
    size_t communicator;
};

enum { RANK, TIME, HANDLE, PARENT, LOCAL_RANK, SIZE, ROOT, SERIAL };
static const char columns[] =
    "rank timestamp commHandle|commUid parentHandle localRank size groupRoot groupRootUid";

static bool visit_membership(void *context, const struct db_value *row, struct fault *fault)
{
    struct communicators *communicators = context;
    struct membership member = {
        .root = row_integer_or(row, ROOT, EVT_UNKNOWN),
        .serial = row_integer_or(row, SERIAL, EVT_UNKNOWN),
        .size = row_integer_or(row, SIZE, 0),
        .local_rank = row_integer_or(row, LOCAL_RANK, EVT_UNKNOWN),
        .rank = row_integer_or(row, RANK, 0),
        .handle = row_integer_or(row, HANDLE, 0),
        .time = row_integer_or(row, TIME, 0),
    };
    if (member.rank < 0 || member.rank >= EVT_MAX_RANKS || member.size > EVT_MAX_RANKS)
        return failf(fault, "a rank or size is out of range");
    bool is_world = !row_integer_or(row, PARENT, 0) && member.local_rank == member.rank;
    if (member.root == EVT_UNKNOWN && !is_world)
        member.root = member.rank; /* such a communicator is complete only if it has one member */
    *array_push(&communicators->memberships) = member;
    return true;
}

bool communicators_read(struct communicators *communicators, struct db *database, struct fault *fault)
{
    return db_scan(database, "MPI_COMMUNICATORS", columns, visit_membership, communicators, fault);
}

static int compare_groups(const struct membership *a, const struct membership *b)
{
    if (a->root != b->root)
        return COMPARE(a->root, b->root);
    return a->serial != b->serial ? COMPARE(a->serial, b->serial) : COMPARE(b->size, a->size);
}

static int compare_members(const void *first, const void *second)
{
    const struct membership *a = first;
    const struct membership *b = second;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->local_rank, b->local_rank);
}

static int compare_handles(const void *first, const void *second)
{
    const struct membership *a = first;
    const struct membership *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->handle != b->handle ? COMPARE(a->handle, b->handle) : COMPARE(a->time, b->time);
}

static bool is_complete(const struct membership *group, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (group[i].local_rank != (int64_t)i)
            return false;
    return group->size == (int64_t)count;
}

static struct communicator define_group(const struct membership *group, size_t count, bool is_world,
                                        int64_t identity, struct evt_trace *trace)
{
    if (is_world ? group->size < 1 : !is_complete(group, count))
        return (struct communicator){0};
    struct communicator communicator = {.size = (uint32_t)group->size};
    communicator.members = memory_zeroed(communicator.size, sizeof *communicator.members);
    for (uint32_t i = 0; i < communicator.size; i++)
        communicator.members[i] = is_world ? i : (uint32_t)group[i].rank;
    struct evt_communicator definition = {.name = is_world ? "MPI_COMM_WORLD" : "",
                                          .identity = identity,
                                          .members = communicator.members,
                                          .size = communicator.size};
    communicator.id = evt_define_communicator(trace, &definition);
    return communicator;
}

/* The world sorts first. It needs no rows from the other ranks. */
void communicators_define(struct communicators *communicators, struct evt_trace *trace)
{
    array_sort(&communicators->memberships, compare_members);
    struct membership *all = communicators->memberships.items;
    for (size_t first = 0, end = 0; first < communicators->memberships.count; first = end) {
        size_t index = communicators->list.count;
        for (; end < communicators->memberships.count && compare_groups(&all[first], &all[end]) == 0; end++)
            all[end].communicator = index;
        bool is_world = first == 0 && all[first].root == EVT_UNKNOWN;
        *array_push(&communicators->list) =
            define_group(all + first, end - first, is_world, (int64_t)index, trace);
    }
    array_sort(&communicators->memberships, compare_handles);
}

const struct communicator *communicators_find(const struct communicators *communicators, uint32_t rank,
                                              int64_t handle, int64_t time)
{
    const struct membership *all = communicators->memberships.items;
    struct membership wanted = {.rank = rank, .handle = handle, .time = time};
    size_t after = 0;
    for (size_t end = communicators->memberships.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (compare_handles(&all[middle], &wanted) <= 0)
            after = middle + 1;
        else
            end = middle;
    }
    if (!after || all[after - 1].rank != rank || all[after - 1].handle != handle)
        return NULL;
    const struct communicator *found = &communicators->list.items[all[after - 1].communicator];
    return found->size ? found : NULL;
}

int64_t communicator_world_rank(const struct communicator *communicator, int64_t local_rank)
{
    bool is_member = local_rank >= 0 && local_rank < communicator->size;
    return is_member ? (int64_t)communicator->members[local_rank] : EVT_UNKNOWN;
}

void communicators_free(struct communicators *communicators)
{
    for (size_t i = 0; i < communicators->list.count; i++)
        free(communicators->list.items[i].members);
    array_free(&communicators->list);
    array_free(&communicators->memberships);
}

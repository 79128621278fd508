#include "formats/otf2/communicators.h"

#include "base/text/text.h"

static const enum evt_operation OPERATIONS[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = EVT_BARRIER,
    [OTF2_COLLECTIVE_OP_BCAST] = EVT_BROADCAST,
    [OTF2_COLLECTIVE_OP_GATHER] = EVT_GATHER,
    [OTF2_COLLECTIVE_OP_GATHERV] = EVT_GATHER,
    [OTF2_COLLECTIVE_OP_SCATTER] = EVT_SCATTER,
    [OTF2_COLLECTIVE_OP_SCATTERV] = EVT_SCATTER,
    [OTF2_COLLECTIVE_OP_ALLGATHER] = EVT_ALLGATHER,
    [OTF2_COLLECTIVE_OP_ALLGATHERV] = EVT_ALLGATHER,
    [OTF2_COLLECTIVE_OP_ALLTOALL] = EVT_ALLTOALL,
    [OTF2_COLLECTIVE_OP_ALLTOALLV] = EVT_ALLTOALL,
    [OTF2_COLLECTIVE_OP_ALLTOALLW] = EVT_ALLTOALL,
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = EVT_ALLREDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE] = EVT_REDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = EVT_REDUCE_SCATTER,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = EVT_REDUCE_SCATTER,
    [OTF2_COLLECTIVE_OP_SCAN] = EVT_SCAN,
    [OTF2_COLLECTIVE_OP_EXSCAN] = EVT_SCAN,
    [OTF2_COLLECTIVE_OP_CREATE_HANDLE] = EVT_HANDLE_MANAGEMENT,
    [OTF2_COLLECTIVE_OP_DESTROY_HANDLE] = EVT_HANDLE_MANAGEMENT,
    [OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE] = EVT_HANDLE_MANAGEMENT,
    [OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE] = EVT_HANDLE_MANAGEMENT,
};

enum evt_operation otf_operation(OTF2_CollectiveOp operation)
{
    return operation < COUNT_OF(OPERATIONS) ? OPERATIONS[operation] : EVT_OPERATION_OTHER;
}

static bool is_self(const struct otf_group *group)
{
    return group->type == OTF2_GROUP_TYPE_COMM_SELF;
}

static uint32_t size_of(const struct otf_group *group)
{
    if (!group)
        return 0;
    return is_self(group) ? 1 : group->size;
}

static const struct otf_location *in_world(const struct otf_archive *archive, const struct otf_group *world,
                                           uint64_t position)
{
    if (!world || position >= world->size)
        return NULL;
    return world == archive->mpi_world ? archive->mpi_locations.items[position]
                                       : otf_find_location(archive, world->members[position]);
}

static const struct otf_location *member(const struct otf_archive *archive, const struct otf_peers *peers,
                                         const struct otf_group *group, uint32_t index)
{
    if (is_self(group))
        return index == 0 ? peers->self : NULL;
    return index < group->size ? in_world(archive, peers->world, group->members[index]) : NULL;
}

static bool holds_own_rank(const struct otf_archive *archive, const struct otf_peers *peers,
                           const struct otf_group *group)
{
    for (uint32_t i = 0; i < size_of(group); i++) {
        const struct otf_location *location = member(archive, peers, group, i);
        if (location && location->in_stream.rank == peers->self->in_stream.rank)
            return true;
    }
    return false;
}

bool otf_find_peers(const struct otf_archive *archive, const struct otf_location *self, OTF2_CommRef id,
                    struct otf_peers *peers)
{
    const struct otf_definitions *definitions = &archive->definitions;
    const struct otf_communicator *communicator = by_id(definitions->communicators, id);
    const struct otf_group *group = communicator ? by_id(definitions->groups, communicator->group) : NULL;
    if (!group)
        return false;
    *peers = (struct otf_peers){
        .name = otf_string(definitions, communicator->name),
        .groups = {group, by_id(definitions->groups, communicator->other_group)},
        .remote = group,
        .world = by_id(definitions->worlds, group->paradigm),
        .self = self,
    };
    if (peers->groups[1] && holds_own_rank(archive, peers, group))
        peers->remote = peers->groups[1];
    return peers->groups[1] || communicator->other_group == OTF2_UNDEFINED_GROUP;
}

const struct otf_location *otf_peer(const struct otf_archive *archive, const struct otf_peers *peers,
                                    uint32_t peer)
{
    if (peers->remote->has_global_peers && !is_self(peers->remote))
        return in_world(archive, peers->world, peer);
    return member(archive, peers, peers->remote, peer);
}

bool otf_peers_are_shared(const struct otf_peers *peers)
{
    return !peers->groups[1] && !is_self(peers->groups[0]);
}

uint32_t otf_define_communicator(const struct otf_archive *archive, const struct otf_peers *peers,
                                 int64_t identity)
{
    ARRAY(uint32_t) ranks = {0};
    for (size_t side = 0; side < COUNT_OF(peers->groups); side++)
        for (uint32_t i = 0; i < size_of(peers->groups[side]); i++) {
            const struct otf_location *location = member(archive, peers, peers->groups[side], i);
            if (location)
                *array_push(&ranks) = location->in_stream.rank;
        }
    struct evt_communicator communicator = {
        .name = peers->name, .identity = identity, .members = ranks.items, .size = (uint32_t)ranks.count};
    const char *group_name = otf_string(&archive->definitions, peers->groups[0]->name);
    communicator.hidden = text_equals(group_name, OTF_OWN_HIDDEN);
    if (communicator.hidden || text_equals(group_name, OTF_OWN_UNKNOWN_MEMBERS))
        communicator.size = 0;
    uint32_t id = evt_define_communicator(archive->import->trace, &communicator);
    array_free(&ranks);
    return id;
}

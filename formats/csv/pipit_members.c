#include "formats/csv/pipit_members.h"

#include "base/hash.h"

struct traffic_sum {
    uint64_t count;
    uint64_t digest; /* of the tags and sizes, in any order */
};

/* A member, known either by its world rank or by its rank in the communicator. */
struct member {
    uint64_t digest; /* of all that it sends and receives */
    uint32_t number;
};

struct member_list {
    ARRAY(struct member) all;
    struct map index_of;
};

struct numbering {
    struct map world_rank_of, peer_of; /* both are empty for the numbering of the world */
};

/* Counts of the sends and receives that fit badly under one numbering. */
struct fit {
    uint64_t disagreeing; /* the other end has not recorded the same */
    uint64_t with_itself;
};

void pipit_members_add(struct pipit_members *members, struct message_end end, int64_t tag, int64_t bytes)
{
    if ((uint64_t)end.rank >= MAP_ABSENT || (uint64_t)end.peer >= MAP_ABSENT)
        return;
    struct traffic_sum *sum = array_at(&members->sums, interner_add(&members->ends, &end, sizeof end));
    const int64_t content[] = {tag, bytes};
    sum->count++;
    sum->digest += hash_bytes(content, sizeof content);
}

static const struct message_end *end_at(const struct pipit_members *members, size_t index)
{
    return (const struct message_end *)(const void *)members->ends.keys.items[index].bytes;
}

static int64_t translate(const struct map *map, int64_t number)
{
    uint32_t found = map_get(map, (uint64_t)number);
    return found == MAP_ABSENT ? number : found;
}

static struct fit fit_of(const struct pipit_members *members, const struct numbering *numbering)
{
    struct fit fit = {0};
    for (size_t i = 0; i < members->sums.count; i++) {
        const struct message_end *end = end_at(members, i);
        struct message_end other = {translate(&numbering->world_rank_of, end->peer),
                                    translate(&numbering->peer_of, end->rank), !end->is_send};
        uint32_t found = interner_find(&members->ends, &other, sizeof other);
        if (found == MAP_ABSENT || members->sums.items[found].digest != members->sums.items[i].digest)
            fit.disagreeing += members->sums.items[i].count;
        else if (other.rank == end->rank)
            fit.with_itself += members->sums.items[i].count;
    }
    return fit;
}

/* Two ranks that exchange equal messages also fit a numbering under which each talks to itself. */
static bool is_better(struct fit a, struct fit b)
{
    return a.disagreeing != b.disagreeing ? a.disagreeing < b.disagreeing : a.with_itself < b.with_itself;
}

static void add_to_member(struct member_list *list, int64_t number, uint64_t digest, bool is_sender)
{
    struct member *member = array_at(&list->all, map_number(&list->index_of, (uint64_t)number));
    member->number = (uint32_t)number;
    member->digest += is_sender ? digest : 2 * digest;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    return a->digest != b->digest ? COMPARE(a->digest, b->digest) : COMPARE(a->number, b->number);
}

/* Pairs ranks with peers in order: first by their traffic, if asked, and then by their numbers. */
static struct numbering propose(const struct pipit_members *members, bool by_traffic, bool is_reversed)
{
    struct member_list ranks = {0}, peers = {0};
    for (size_t i = 0; i < members->sums.count; i++) {
        const struct message_end *end = end_at(members, i);
        uint64_t digest = by_traffic ? members->sums.items[i].digest : 0;
        add_to_member(&ranks, is_reversed ? UINT32_MAX - end->rank : end->rank, digest, end->is_send);
        add_to_member(&peers, end->peer, digest, !end->is_send);
    }
    array_sort(&ranks.all, compare_members);
    array_sort(&peers.all, compare_members);
    struct numbering numbering = {0};
    for (size_t i = 0; ranks.all.count == peers.all.count && i < ranks.all.count; i++) {
        uint32_t rank = is_reversed ? UINT32_MAX - ranks.all.items[i].number : ranks.all.items[i].number;
        map_put(&numbering.world_rank_of, peers.all.items[i].number, rank);
        map_put(&numbering.peer_of, rank, peers.all.items[i].number);
    }
    array_free(&ranks.all);
    array_free(&peers.all);
    map_free(&ranks.index_of);
    map_free(&peers.index_of);
    return numbering;
}

/* A numbering must be clearly better than the world's, as the file may just lack some messages. */
uint64_t pipit_members_infer(struct pipit_members *members)
{
    static const struct {
        bool by_traffic, is_reversed;
    } orders[] = {{false, false}, {false, true}, {true, false}, {true, true}};
    struct fit as_world = fit_of(members, &(struct numbering){0}), best = as_world;
    for (size_t i = 0; as_world.disagreeing && i < COUNT_OF(orders); i++) {
        struct numbering numbering = propose(members, orders[i].by_traffic, orders[i].is_reversed);
        struct fit fit = fit_of(members, &numbering);
        if (2 * fit.disagreeing < as_world.disagreeing && is_better(fit, best)) {
            best = fit;
            struct map worse = members->world_rank_of;
            members->world_rank_of = numbering.world_rank_of;
            numbering.world_rank_of = worse;
        }
        map_free(&numbering.world_rank_of);
        map_free(&numbering.peer_of);
    }
    return best.disagreeing;
}

int64_t pipit_members_world_rank(const struct pipit_members *members, int64_t peer)
{
    return translate(&members->world_rank_of, peer);
}

void pipit_members_free(struct pipit_members *members)
{
    interner_free(&members->ends);
    array_free(&members->sums);
    map_free(&members->world_rank_of);
}

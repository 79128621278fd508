/* Works out for whom each rank waits, and from that the ranks that never arrived, or a cycle. */
#include "analysis/waits/stuck/sights.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/text/rank_text.h"
#include "base/text/text.h"
#include "engine/call_site.h"
#include "engine/roles.h"

/* In a communicator with more members than the first of these, a receive from any rank is not said to wait
 * for particular ones. A verdict tells at most the second number of a cycle's ranks. */
enum { MOST_WILDCARD_SENDERS = 64, LONGEST_CYCLE_TOLD = 5 };

struct judge {
    struct stuck *stuck;
    const struct evt_trace *trace;
    struct map sight_of; /* by rank */
    /* By instance of a collective: the list of the ranks that have not entered it. */
    struct map absentees;
    ARRAY(uint32_t) ranks; /* the list in the making */
    uint32_t *group_of;    /* by sight */
};

static const struct last_sight *sight_of(const struct judge *judge, uint32_t rank)
{
    uint32_t index = map_get(&judge->sight_of, rank);
    return index == MAP_ABSENT ? NULL : &judge->stuck->sights.items[index];
}

/* Returns the number of the list in the making, and begins the next one. */
static uint32_t end_list(struct judge *judge)
{
    array_sort(&judge->ranks, compare_u32);
    uint32_t *ranks = array_reserve(&judge->ranks, 1);
    size_t kept = 0;
    for (size_t i = 0; i < judge->ranks.count; i++)
        if (!kept || ranks[kept - 1] != ranks[i])
            ranks[kept++] = ranks[i];
    judge->ranks.count = 0;
    return interner_add(&judge->stuck->lists, ranks, kept * sizeof *ranks);
}

static struct rank_list list_numbered(const struct judge *judge, uint32_t number)
{
    const struct interned *list = &judge->stuck->lists.keys.items[number];
    return (struct rank_list){(const void *)list->bytes, list->size / sizeof(uint32_t)};
}

/* All ranks of the trace stand in for a communicator whose members are unknown. */
static size_t member_count(const struct judge *judge, uint32_t communicator)
{
    size_t size = communicator == EVT_NONE ? 0 : judge->trace->communicators.items[communicator].size;
    return size ? size : judge->stuck->sights.count;
}

static uint32_t member_at(const struct judge *judge, uint32_t communicator, size_t index)
{
    if (communicator == EVT_NONE || !judge->trace->communicators.items[communicator].size)
        return judge->stuck->sights.items[index].rank;
    return judge->trace->communicators.items[communicator].members[index];
}

static uint32_t row_of_call(const struct judge *judge, const struct last_sight *sight)
{
    return sight->open_mpi == EVT_NONE ? EVT_NONE : judge->trace->row_of.items[sight->open_mpi];
}

/* Whether a rank has entered a collective. One that has reached the same blocking collective by number, but
 * calls another routine, has not. */
static bool has_entered(const struct judge *judge, uint32_t rank, const struct awaited_thing *thing,
                        uint32_t row)
{
    const struct evt_pending *wanted = &thing->pending;
    uint32_t finished = map_get(&judge->stuck->finished,
                                map_pair(rank, collective_group(thing->communicator, wanted->nonblocking)));
    if (wanted->sequence && finished != MAP_ABSENT && finished >= llabs(wanted->sequence))
        return true;
    const struct last_sight *other = sight_of(judge, rank);
    if (!other || (!wanted->nonblocking && row_of_call(judge, other) != row))
        return false;
    for (size_t i = 0; i < other->awaited.count; i++) {
        const struct awaited_thing *own = &other->awaited.items[i];
        if (own->pending.operation == EVT_PENDING_COLLECTIVE && own->communicator == thing->communicator &&
            own->pending.nonblocking == wanted->nonblocking && own->pending.sequence == wanted->sequence)
            return true;
    }
    return !other->has_pending;
}

static uint32_t absent_members(struct judge *judge, const struct awaited_thing *thing, uint32_t row)
{
    const int64_t instance[] = {thing->communicator, thing->pending.nonblocking, thing->pending.sequence,
                                row};
    uint64_t key = hash_bytes(instance, sizeof instance);
    uint32_t list = map_get(&judge->absentees, key);
    if (list != MAP_ABSENT)
        return list;
    for (size_t i = 0; i < member_count(judge, thing->communicator); i++)
        if (!has_entered(judge, member_at(judge, thing->communicator, i), thing, row))
            *array_push(&judge->ranks) = member_at(judge, thing->communicator, i);
    map_put(&judge->absentees, key, list = end_list(judge));
    return list;
}

/* Whether the peer is inside the call that fits this one, so that the message is only under way. */
static bool is_answered(const struct judge *judge, uint32_t rank, const struct awaited_thing *thing)
{
    const struct last_sight *peer = sight_of(judge, (uint32_t)thing->pending.peer);
    for (size_t i = 0; peer && i < peer->awaited.count; i++) {
        const struct awaited_thing *other = &peer->awaited.items[i];
        const struct evt_pending *a = &thing->pending, *b = &other->pending;
        if (other->communicator == thing->communicator && b->operation != EVT_PENDING_COLLECTIVE &&
            b->operation != a->operation && (b->peer == rank || b->peer < 0) &&
            (a->tag == b->tag || a->tag < 0 || b->tag < 0))
            return true;
    }
    return false;
}

static void add_peers(struct judge *judge, const struct last_sight *sight,
                      enum evt_pending_operation operation)
{
    for (size_t i = 0; i < sight->awaited.count; i++) {
        const struct awaited_thing *thing = &sight->awaited.items[i];
        int64_t peer = thing->pending.peer;
        if (thing->pending.operation != operation)
            continue;
        if (peer >= 0 && peer < EVT_MAX_RANKS && !is_answered(judge, sight->rank, thing))
            *array_push(&judge->ranks) = (uint32_t)peer;
        size_t senders = peer < 0 ? member_count(judge, thing->communicator) : 0;
        for (size_t k = 0; k < senders && senders <= MOST_WILDCARD_SENDERS; k++)
            if (member_at(judge, thing->communicator, k) != sight->rank)
                *array_push(&judge->ranks) = member_at(judge, thing->communicator, k);
    }
}

/* A call lists its sends even if they are done, so they count only if it awaits no receive. */
static uint32_t awaited_ranks(struct judge *judge, const struct last_sight *sight, unsigned roles)
{
    for (size_t i = 0; i < sight->awaited.count; i++)
        if (sight->awaited.items[i].pending.operation == EVT_PENDING_COLLECTIVE)
            return absent_members(judge, &sight->awaited.items[i], row_of_call(judge, sight));
    if (!sight->has_pending && roles & (ROLE_COLLECTIVE | ROLE_FINALIZE))
        return absent_members(judge, &(struct awaited_thing){.communicator = EVT_NONE},
                              row_of_call(judge, sight));
    add_peers(judge, sight, EVT_PENDING_RECEIVE);
    if (!judge->ranks.count)
        add_peers(judge, sight, EVT_PENDING_SEND);
    return end_list(judge);
}

static struct stuck_group describe(struct judge *judge, const struct last_sight *sight, uint32_t *list)
{
    const struct evt_region *regions = judge->trace->regions.items;
    uint32_t call = sight->awaited.count && sight->open_mpi == EVT_NONE ? sight->last_mpi : sight->open_mpi;
    unsigned roles = call == EVT_NONE ? 0 : roles_of(&regions[call]);
    struct stuck_group group = {.state = RANK_RUNS, .since = sight->seen - sight->since};
    *list = awaited_ranks(judge, sight, roles);
    group.waits_for = list_numbered(judge, *list);
    if (sight->has_finalized) {
        group.state = RANK_HAS_FINISHED;
        group.region = "(finished)";
    } else if (call != EVT_NONE) {
        bool blocks =
            !sight->has_pending && roles & (ROLE_ONLY_WAITS | ROLE_SENDS | ROLE_COLLECTIVE | ROLE_FINALIZE);
        group.state = sight->awaited.count || blocks ? RANK_WAITS : RANK_RUNS;
        group.state = roles & ROLE_ABORTS ? RANK_HAS_ABORTED : group.state;
        group.region = regions[call].name;
        group.site = call_site_name(&regions[call]);
    } else {
        uint32_t code = sight->sampled == EVT_NONE ? sight->open_code : sight->sampled;
        group.region = code == EVT_NONE ? OUTSIDE_CALLS : regions[code].name;
        group.site = call_site_between(judge->trace, sight->last_mpi, EVT_NONE);
    }
    return group;
}

static void fold_ranks(struct judge *judge)
{
    struct stuck *stuck = judge->stuck;
    struct interner places = {0};
    for (size_t i = 0; i < stuck->sights.count; i++) {
        uint32_t list;
        struct stuck_group own = describe(judge, &stuck->sights.items[i], &list);
        char *key = memory_printf("%u %d %s\n%s", list, own.state, own.region, own.site ? own.site : "");
        judge->group_of[i] = interner_add(&places, key, strlen(key));
        free(key);
        if (judge->group_of[i] == stuck->groups.count)
            *array_push(&stuck->groups) = own;
        else
            free(own.site);
        struct stuck_group *group = &stuck->groups.items[judge->group_of[i]];
        group->since = min_i64(group->since, own.since);
        *array_push(&group->ranks) = stuck->sights.items[i].rank;
    }
    interner_free(&places);
}

static const struct stuck_group *group_of_rank(const struct judge *judge, uint32_t rank)
{
    uint32_t index = map_get(&judge->sight_of, rank);
    return index == MAP_ABSENT ? NULL : &judge->stuck->groups.items[judge->group_of[index]];
}

/* Returns a text such as "in MPI_Recv at solver.c:12", which the caller frees. */
static char *whereabouts(const struct stuck_group *group)
{
    if (!group || group->state == RANK_HAS_FINISHED)
        return memory_printf("%s", group ? "past MPI_Finalize" : "missing from the recording");
    const char *arrow = group->site ? strstr(group->site, " -> ") : NULL;
    const char *region = text_equals(group->region, OUTSIDE_CALLS) ? NULL : group->region;
    return memory_printf("%s%s%s%.*s", region ? "in " : "outside MPI", region ? region : "",
                         arrow         ? " after "
                         : group->site ? " at "
                                       : "",
                         arrow ? (int)(arrow - group->site) : INT32_MAX, group->site ? group->site : "");
}

static void set_culprits(struct judge *judge)
{
    struct rank_list culprits = list_numbered(judge, end_list(judge));
    for (size_t i = 0; i < culprits.count; i++)
        *array_push(&judge->stuck->culprits) = culprits.ranks[i];
}

static bool find_abort(struct judge *judge)
{
    struct stuck *stuck = judge->stuck;
    for (size_t i = 0; i < stuck->sights.count; i++)
        if (stuck->groups.items[judge->group_of[i]].state == RANK_HAS_ABORTED)
            *array_push(&judge->ranks) = stuck->sights.items[i].rank;
    if (!judge->ranks.count)
        return false;
    set_culprits(judge);
    char *where = whereabouts(group_of_rank(judge, stuck->culprits.items[0]));
    stuck->verdict = memory_printf(
        "%s ended the run, %s.", rank_text("Rank", stuck->culprits.items, stuck->culprits.count).text, where);
    free(where);
    return true;
}

static bool find_absent_ranks(struct judge *judge)
{
    struct stuck *stuck = judge->stuck;
    const struct stuck_group *victims = NULL;
    for (const struct stuck_group *group = stuck->groups.items;
         group < stuck->groups.items + stuck->groups.count; group++) {
        for (size_t i = 0; i < group->waits_for.count; i++) {
            const struct stuck_group *awaited = group_of_rank(judge, group->waits_for.ranks[i]);
            if (awaited && awaited->state == RANK_WAITS)
                continue;
            *array_push(&judge->ranks) = group->waits_for.ranks[i];
            victims = victims && victims->ranks.count >= group->ranks.count ? victims : group;
        }
    }
    if (!victims)
        return false;
    set_culprits(judge);
    char *there = whereabouts(group_of_rank(judge, stuck->culprits.items[0])), *here = whereabouts(victims);
    stuck->verdict = memory_printf("%s never arrived: rank %u was last seen %s, while %s had waited %s %s.",
                                   rank_text("Rank", stuck->culprits.items, stuck->culprits.count).text,
                                   stuck->culprits.items[0], there,
                                   rank_text("rank", victims->ranks.items, victims->ranks.count).text,
                                   text_duration((double)victims->since).text, here);
    free(there);
    free(here);
    return true;
}

/* By now we know that every rank that is waited for is itself waiting, so it has a group. */
static uint32_t next_in_chain(const struct judge *judge, uint32_t rank)
{
    const struct rank_list *awaited = &group_of_rank(judge, rank)->waits_for;
    return awaited->count ? awaited->ranks[0] : EVT_NONE;
}

static void tell_cycle(struct judge *judge, uint32_t start)
{
    struct output text;
    output_to_memory(&text);
    output_text(&text, "Deadlock:");
    uint32_t rank = start;
    do {
        char *where = whereabouts(group_of_rank(judge, rank));
        if (judge->ranks.count < LONGEST_CYCLE_TOLD)
            output_printf(&text, "%s rank %u waits %s for rank %u", rank == start ? "" : ";", rank, where,
                          next_in_chain(judge, rank));
        free(where);
        *array_push(&judge->ranks) = rank;
        rank = next_in_chain(judge, rank);
    } while (rank != start);
    if (judge->ranks.count > LONGEST_CYCLE_TOLD)
        output_printf(&text, "; and so on, in a cycle of %zu ranks", judge->ranks.count);
    output_write(&text, ".", sizeof ".");
    judge->stuck->verdict = (char *)text.buffer.items;
    set_culprits(judge);
}

static bool find_cycle(struct judge *judge)
{
    struct map walk_of = {0}; /* by rank: the walk that came there first */
    for (uint32_t walk = 0; walk < judge->stuck->sights.count && !judge->stuck->verdict; walk++) {
        uint32_t rank = judge->stuck->sights.items[walk].rank;
        for (; rank != EVT_NONE && map_get(&walk_of, rank) == MAP_ABSENT; rank = next_in_chain(judge, rank))
            map_put(&walk_of, rank, walk);
        if (rank != EVT_NONE && map_get(&walk_of, rank) == walk)
            tell_cycle(judge, rank);
    }
    map_free(&walk_of);
    return judge->stuck->verdict != NULL;
}

void stuck_judge(struct stuck *stuck, const struct evt_trace *trace)
{
    struct judge judge = {stuck, trace, .group_of = memory_zeroed(stuck->sights.count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < stuck->sights.count; i++)
        map_put(&judge.sight_of, stuck->sights.items[i].rank, i);
    fold_ranks(&judge);
    if (find_abort(&judge) || find_absent_ranks(&judge) || find_cycle(&judge))
        stuck->place = group_of_rank(&judge, stuck->culprits.items[0]);
    else
        stuck->verdict = memory_printf(
            "The run was cut short or is still going on, and no rank is known to wait for another.");
    stuck->last_seen = stuck->place ? sight_of(&judge, stuck->culprits.items[0])->seen : 0;
    map_free(&judge.sight_of);
    map_free(&judge.absentees);
    array_free(&judge.ranks);
    free(judge.group_of);
}

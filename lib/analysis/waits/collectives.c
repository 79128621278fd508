/* Waits in collectives. The members of each instance come out of the bundler together. */
#include "analysis/waits/build.h"

/* A member may seem to leave this long before the last one arrives, because clocks differ. */
enum { CLOCK_TOLERANCE = 1000000 };

struct participant {
    struct member member;
    int64_t arrival, end;
    uint32_t position; /* in the communicator */
};

struct joiner {
    struct wait_graph *graph;
    struct instance instance;
    ARRAY(struct participant) members; /* of that instance */
    size_t rank_count;
    bool counts_agree;  /* all ranks have equally many collectives that only their order identifies */
    bool order_is_lost; /* one of those has shown that the ranks are out of step */
    int64_t early_end;  /* by how much a member of this instance ended before one that it needs began */
};

/* The members that others wait for. */
struct awaited {
    const struct participant *last;
    uint32_t list;
};

static void await(struct joiner *joiner, struct awaited *awaited, const struct participant *member)
{
    if (!awaited->last || member->arrival > awaited->last->arrival)
        awaited->last = member;
    awaited->list = graph_extend_list(joiner->graph, awaited->list, member->member.in.began);
}

static void make_wait(struct joiner *joiner, const struct participant *member, enum wait_pattern pattern,
                      const struct awaited *awaited)
{
    if (!awaited->last)
        return;
    joiner->early_end = max_i64(joiner->early_end, awaited->last->arrival - member->end);
    graph_offer_wait(joiner->graph, member->member.in.completed, pattern, awaited->last->member.in.began);
    graph_depend_on_list(joiner->graph, member->member.in.completed, awaited->list);
}

/* How long before the last member arrived the first one left; not positive if all were inside at once. */
static int64_t earliest_exit(const struct joiner *joiner)
{
    int64_t last_arrival = INT64_MIN;
    int64_t first_end = INT64_MAX;
    for (size_t i = 0; i < joiner->members.count; i++) {
        last_arrival = max_i64(last_arrival, joiner->members.items[i].arrival);
        first_end = min_i64(first_end, joiner->members.items[i].end);
    }
    return last_arrival - first_end;
}

static void join_all_with_all(struct joiner *joiner, enum wait_pattern pattern)
{
    const struct participant *members = joiner->members.items;
    bool all_met = pattern != WAIT_AT_NXN || earliest_exit(joiner) <= 0;
    struct awaited awaited = {0};
    for (size_t i = 0; i < joiner->members.count; i++)
        if (all_met || members[i].member.sends)
            await(joiner, &awaited, &members[i]);
    for (size_t i = 0; i < joiner->members.count; i++) {
        if (all_met || members[i].member.receives) {
            make_wait(joiner, &members[i], pattern, &awaited);
            graph_cover(joiner->graph, members[i].member.in.completed, OPERATION_MEETS);
        }
    }
}

static void join_broadcast(struct joiner *joiner, const struct participant *root)
{
    struct awaited awaited = {0};
    await(joiner, &awaited, root);
    for (size_t i = 0; i < joiner->members.count; i++)
        if (&joiner->members.items[i] != root && joiner->members.items[i].member.receives)
            make_wait(joiner, &joiner->members.items[i], WAIT_LATE_BROADCAST, &awaited);
}

static void join_reduce(struct joiner *joiner, const struct participant *root)
{
    struct awaited awaited = {0};
    for (size_t i = 0; i < joiner->members.count; i++)
        if (joiner->members.items[i].member.sends)
            await(joiner, &awaited, &joiner->members.items[i]);
    make_wait(joiner, root, WAIT_EARLY_REDUCE, &awaited);
}

static const struct evt_communicator *communicator_of(const struct joiner *joiner)
{
    int64_t group = joiner->instance.group;
    return group < 0 ? NULL : &joiner->graph->trace->communicators.items[group / 2];
}

static int by_position(const void *a, const void *b)
{
    return COMPARE(((const struct participant *)a)->position, ((const struct participant *)b)->position);
}

/* The members are in the order of their world ranks, which are their positions so far. */
static void sort_as_in_communicator(struct joiner *joiner)
{
    const struct evt_communicator *communicator = communicator_of(joiner);
    struct map positions = {0};
    for (uint32_t i = 0; communicator && i < communicator->size; i++)
        map_put(&positions, communicator->members[i], i);
    for (size_t i = 0; positions.count && i < joiner->members.count; i++)
        joiner->members.items[i].position = map_get(&positions, joiner->members.items[i].member.rank);
    array_sort(&joiner->members, by_position);
    map_free(&positions);
}

static void join_scan(struct joiner *joiner)
{
    sort_as_in_communicator(joiner);
    struct awaited awaited = {0};
    for (size_t i = 0; i < joiner->members.count; i++) {
        make_wait(joiner, &joiner->members.items[i], WAIT_EARLY_SCAN, &awaited);
        if (joiner->members.items[i].member.sends)
            await(joiner, &awaited, &joiner->members.items[i]);
    }
}

static bool roots_agree(const struct joiner *joiner)
{
    for (size_t i = 1; i < joiner->members.count; i++)
        if (joiner->members.items[i].member.root != joiner->members.items[0].member.root)
            return false;
    return true;
}

/* The member that all name as their root, or NULL. */
static const struct participant *find_root(const struct joiner *joiner)
{
    for (size_t i = 0; i < joiner->members.count; i++)
        if (joiner->members.items[i].member.rank == joiner->members.items[0].member.root)
            return roots_agree(joiner) ? &joiner->members.items[i] : NULL;
    return NULL;
}

/* False if it cannot be told who waits for whom. */
static bool join_instance(struct joiner *joiner)
{
    enum evt_operation operation = joiner->members.items[0].member.operation;
    const struct participant *root = find_root(joiner);
    switch (operation) {
    case EVT_BROADCAST:
    case EVT_SCATTER:
        if (root)
            join_broadcast(joiner, root);
        return root != NULL;
    case EVT_GATHER:
    case EVT_REDUCE:
        if (root)
            join_reduce(joiner, root);
        return root != NULL;
    case EVT_SCAN:
        join_scan(joiner);
        return true;
    case EVT_HANDLE_MANAGEMENT:
        if (earliest_exit(joiner) <= 0)
            join_all_with_all(joiner, WAIT_AT_SETUP);
        return true;
    case EVT_OPERATION_OTHER:
    case EVT_NEIGHBOUR_EXCHANGE:
        return false;
    default:
        join_all_with_all(joiner, operation == EVT_BARRIER ? WAIT_AT_BARRIER : WAIT_AT_NXN);
        return true;
    }
}

static bool is_whole(const struct joiner *joiner)
{
    const struct evt_communicator *communicator = communicator_of(joiner);
    size_t expected = communicator ? communicator->size : joiner->rank_count;
    const struct participant *members = joiner->members.items;
    for (size_t i = 1; i < joiner->members.count; i++)
        if (members[i].member.operation != members[0].member.operation ||
            members[i].member.rank == members[i - 1].member.rank)
            return false;
    return !expected || joiner->members.count == expected;
}

/* Calls with the same number are one instance only if they, and all before them, can have met. */
static bool order_holds(struct joiner *joiner, bool whole)
{
    enum evt_operation operation = joiner->members.items[0].member.operation;
    bool must_meet =
        operation == EVT_BARRIER || (operation >= EVT_ALLGATHER && operation <= EVT_REDUCE_SCATTER);
    bool missed = must_meet && earliest_exit(joiner) > (joiner->counts_agree ? CLOCK_TOLERANCE : 0);
    joiner->order_is_lost |= !whole || missed || !roots_agree(joiner);
    return !joiner->order_is_lost;
}

/* Some recorders give no sizes, and then every member takes part. Returns whether any data is known to move.
 */
static bool assume_missing_sizes(struct joiner *joiner)
{
    bool any_sends = false;
    bool any_receives = false;
    for (size_t i = 0; i < joiner->members.count; i++) {
        any_sends |= joiner->members.items[i].member.sends;
        any_receives |= joiner->members.items[i].member.receives;
    }
    for (size_t i = 0; i < joiner->members.count; i++) {
        joiner->members.items[i].member.sends |= !any_sends;
        joiner->members.items[i].member.receives |= !any_receives;
    }
    return any_sends || any_receives;
}

static void sort_by_rank(struct joiner *joiner)
{
    for (size_t i = 1; i < joiner->members.count; i++) {
        if (joiner->members.items[i].position < joiner->members.items[i - 1].position) {
            array_sort(&joiner->members, by_position);
            return;
        }
    }
}

static void finish_instance(struct joiner *joiner)
{
    if (!joiner->members.count)
        return;
    struct wait_quality *quality = &joiner->graph->quality;
    sort_by_rank(joiner);
    int64_t group = joiner->instance.group;
    /* A collective of 0 bytes may return at once, so leaving it early says nothing about the clocks. */
    bool must_wait = assume_missing_sizes(joiner) || group == GROUP_BY_ORDER ||
                     joiner->members.items[0].member.operation == EVT_BARRIER;
    bool is_known = group == GROUP_BY_ORDER ? order_holds(joiner, is_whole(joiner)) : is_whole(joiner);
    joiner->early_end = 0;
    if (is_known && join_instance(joiner)) {
        quality->instances++;
        quality->instances_by_order += group == GROUP_BY_ORDER;
        if (joiner->early_end && must_wait && group != GROUP_FINALIZE)
            tally_add(&quality->early_collectives, joiner->early_end);
        for (size_t i = 0; i < joiner->members.count; i++)
            graph_cover(joiner->graph, joiner->members.items[i].member.in.completed, 0);
    } else {
        quality->unpaired_members += joiner->members.count;
    }
    joiner->members.count = 0;
}

static bool has_subset(const struct evt_trace *trace, size_t rank_count)
{
    for (size_t i = 0; i < trace->communicators.count; i++)
        if (trace->communicators.items[i].size > 1 && trace->communicators.items[i].size < rank_count)
            return true;
    return false;
}

/* Counts the ranks that communicate, and judges whether order can stand in for communicators. It cannot if
 * some hold a subset of the ranks, and no call shows since when. */
static void survey_ranks(struct joiner *joiner)
{
    const struct wait_graph *graph = joiner->graph;
    struct map ranks = {0};
    uint64_t usual = 0;
    bool has_split = false;
    joiner->counts_agree = true;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (strand->first || strand->mpi_time)
            map_number(&ranks, graph_rank(graph, location));
        has_split |= strand->has_split;
        if (strand->unnamed_in_order) {
            joiner->counts_agree &= !usual || usual == strand->unnamed_in_order;
            usual = strand->unnamed_in_order;
        }
    }
    joiner->rank_count = ranks.count;
    joiner->order_is_lost = !has_split && has_subset(graph->trace, ranks.count);
    map_free(&ranks);
}

bool join_collectives(struct wait_graph *graph, struct bundler *members, struct fault *fault)
{
    struct joiner joiner = {.graph = graph};
    survey_ranks(&joiner);
    const struct serial_key *key;
    const void *item;
    enum step step;
    while ((step = bundler_next(members, &key, &item, fault)) == STEP_ITEM) {
        const struct member *member = item;
        if (key->series[0] != joiner.instance.group || key->number != joiner.instance.sequence)
            finish_instance(&joiner);
        joiner.instance = (struct instance){key->series[0], key->number};
        graph_expect(graph, member->in.completed + GRAPH_LOOKAHEAD);
        *array_push(&joiner.members) = (struct participant){
            .member = *member,
            .arrival = graph_operation(graph, member->in.began)->start,
            .end = graph_operation(graph, member->in.completed)->end,
            .position = member->rank,
        };
    }
    finish_instance(&joiner);
    array_free(&joiner.members);
    return step == STEP_END;
}

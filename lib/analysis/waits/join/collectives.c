/* Finds the waits in collectives. The members of each instance come out of the bundler together. */
#include "analysis/waits/build.h"
#include "base/order.h"

/* A member may seem to leave this long before the last one arrives, because clocks differ. */
enum { CLOCK_TOLERANCE = 1000000 };

/* The operations of a member are fetched into the cache this many members ahead. */
enum { MEMBERS_AHEAD = 16 };

struct participant {
    struct member member;
    int64_t arrival, end;
    uint32_t position; /* its place in the communicator */
    uint32_t device;   /* tells apart the GPUs of one rank; 0 for a thread */
    bool is_covered;
};

/* The members that others wait for. */
struct awaited {
    const struct participant *last;
    uint32_t list;
    bool sends_to_rest; /* the others need them as receivers need a sender, and are not needed in turn */
};

struct joiner {
    struct wait_graph *graph;
    const struct loose_ends *ends;
    struct instance instance;
    ARRAY(struct participant) members; /* the members of that instance */
    bool is_of_leaders;                /* all of those are blocking calls of their ranks' leaders */
    size_t rank_count;
    struct order order;            /* room for sorting the members */
    ARRAY(struct awaited) arrived; /* room for join_by_arrival */
    bool exchanges_have_records;
    /* How many bare exchanges each rank has; they are taken to be in step only if all have as many. */
    struct tally exchanges;
    bool counts_agree;  /* all ranks have equally many collectives that only their order identifies */
    bool order_is_lost; /* one of those has shown that the ranks are out of step */
    /* The same has been shown for the current group, whose sequence numbers are guesses. */
    bool group_is_lost;
    int64_t early_end; /* by how much a member of this instance ended before one that it needs began */
};

static ALWAYS_INLINE void expect_member(const struct wait_graph *graph, const struct member *member)
{
    graph_expect(graph, member->in.completed);
    graph_expect(graph, member->in.completed + 1);
    graph_expect(graph, member->in.completed / SEGMENT_OPERATIONS * SEGMENT_OPERATIONS);
}

static const struct evt_communicator *communicator_of(const struct joiner *joiner)
{
    int64_t group = joiner->instance.group;
    return group < 0 ? NULL : &joiner->graph->trace->communicators.items[group / 2];
}

/* Where the trace does not list the members, any rank that it lacks may have been one. The others still wait
 * for each other, but the rest of their time may be waiting too. */
static bool may_lack_member(const struct joiner *joiner)
{
    return joiner->graph->quality.lacks_ranks && !(communicator_of(joiner) && communicator_of(joiner)->size);
}

static inline void cover(struct joiner *joiner, struct participant *member, unsigned flags)
{
    bool is_of_all = joiner->is_of_leaders && joiner->members.count == joiner->rank_count;
    flags |= is_of_all ? OPERATION_OF_ALL : 0;
    if (UNLIKELY(may_lack_member(joiner)))
        graph_change(joiner->graph, member->member.in.completed)->flags |= (uint16_t)flags;
    else
        graph_cover(joiner->graph, member->member.in.completed, flags);
    member->is_covered = true;
}

static void await(struct joiner *joiner, struct awaited *awaited, const struct participant *member)
{
    if (!awaited->last || member->arrival > awaited->last->arrival)
        awaited->last = member;
    awaited->list =
        graph_extend_list(joiner->graph, awaited->list, awaited->sends_to_rest ? NEED_SEND : NEED_MEMBER,
                          member->member.in.began, member->arrival);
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

/* Returns how long before the last member's arrival the first one left. It is not positive if all were inside
 * at once. */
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
    struct participant *members = joiner->members.items;
    bool all_met = pattern != WAIT_AT_NXN || earliest_exit(joiner) <= 0;
    struct awaited awaited = {0};
    for (size_t i = 0; i < joiner->members.count; i++)
        if (all_met || members[i].member.sends)
            await(joiner, &awaited, &members[i]);
    for (size_t i = 0; i < joiner->members.count; i++) {
        if (i + MEMBERS_AHEAD < joiner->members.count)
            expect_member(joiner->graph, &members[i + MEMBERS_AHEAD].member);
        if (all_met || members[i].member.receives) {
            make_wait(joiner, &members[i], pattern, &awaited);
            cover(joiner, &members[i], OPERATION_MEETS);
        }
    }
}

/* Whether a member of a collective with a root receives, or else sends, any data. */
static bool takes_part(const struct participant *participant, bool as_receiver)
{
    const struct member *member = &participant->member;
    return member->root != EVT_NONE && (as_receiver ? member->receives : member->sends);
}

static void join_broadcast(struct joiner *joiner, const struct participant *root)
{
    struct awaited awaited = {.sends_to_rest = true};
    await(joiner, &awaited, root);
    for (size_t i = 0; i < joiner->members.count; i++)
        if (&joiner->members.items[i] != root && takes_part(&joiner->members.items[i], true))
            make_wait(joiner, &joiner->members.items[i], WAIT_LATE_BROADCAST, &awaited);
}

static void join_reduce(struct joiner *joiner, const struct participant *root)
{
    struct awaited awaited = {0};
    for (size_t i = 0; i < joiner->members.count; i++)
        if (takes_part(&joiner->members.items[i], false))
            await(joiner, &awaited, &joiner->members.items[i]);
    make_wait(joiner, root, WAIT_EARLY_REDUCE, &awaited);
}

static int by_position(const void *left, const void *right)
{
    const struct participant *a = left, *b = right;
    return a->position != b->position ? COMPARE(a->position, b->position) : COMPARE(a->device, b->device);
}

static void sort_by_position(struct joiner *joiner)
{
    for (uint32_t i = 0; i < joiner->members.count; i++)
        order_add(&joiner->order,
                  map_pair(joiner->members.items[i].position, joiner->members.items[i].device), i);
    order_sort(&joiner->order);
    order_apply(&joiner->order, joiner->members.items, sizeof(struct participant));
}

/* Sorts the members by their ranks in the communicator. So far their positions are their world ranks. */
static void sort_as_in_communicator(struct joiner *joiner)
{
    const struct evt_communicator *communicator = communicator_of(joiner);
    struct map positions = {0};
    for (uint32_t i = 0; communicator && i < communicator->size; i++)
        map_put(&positions, communicator->members[i], i);
    for (size_t i = 0; positions.count && i < joiner->members.count; i++)
        joiner->members.items[i].position = map_get(&positions, joiner->members.items[i].member.rank);
    sort_by_position(joiner);
    map_free(&positions);
}

/* Where the trace does not say whom a member needs, it is taken to need all that arrived before it left. */
static void join_by_arrival(struct joiner *joiner, enum wait_pattern pattern)
{
    /* Of those that arrive together, the higher rank comes first. */
    for (uint32_t i = (uint32_t)joiner->members.count; i-- > 0;)
        order_add(&joiner->order, order_rising(joiner->members.items[i].arrival), i);
    order_sort(&joiner->order);
    order_apply(&joiner->order, joiner->members.items, sizeof(struct participant));
    const struct participant *members = joiner->members.items;
    size_t count = joiner->members.count;
    struct awaited *arrived = array_reserve(&joiner->arrived, count + 1);
    arrived[0] = (struct awaited){0};
    for (size_t i = 0; i < count; i++) {
        arrived[i + 1] = arrived[i];
        await(joiner, &arrived[i + 1], &members[i]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t low = i, high = count;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (members[middle].arrival <= members[i].end)
                low = middle + 1;
            else
                high = middle;
        }
        make_wait(joiner, &members[i], pattern, &arrived[low]);
    }
}

static void join_neighbours(struct joiner *joiner)
{
    for (size_t i = 0; i < joiner->members.count; i++) {
        if (joiner->members.items[i].member.sources == EVT_NONE) {
            join_by_arrival(joiner, joiner->instance.group == GROUP_EXCHANGES ? WAIT_LATE_SENDER
                                                                              : WAIT_FOR_NEIGHBOUR);
            return;
        }
    }
    for (size_t i = 0; i < joiner->members.count; i++) {
        const struct participant *member = &joiner->members.items[i];
        struct awaited awaited = {0};
        for (const char *list = joiner->ends->source_lists.keys.items[member->member.sources].bytes; *list;) {
            struct participant key = {.position = (uint32_t)strtoul(list, NULL, 10)};
            const struct participant *source =
                bsearch(&key, joiner->members.items, joiner->members.count, sizeof key, by_position);
            /* A member need not wait for a source that sends it no bytes, so one that arrived too late is
             * left out. */
            if (source && source->arrival <= member->end)
                await(joiner, &awaited, source);
            list = strchrnul(list, ',');
            list += *list == ',';
        }
        make_wait(joiner, member, WAIT_FOR_NEIGHBOUR, &awaited);
    }
}

/* MPI need not make the ranks meet in these calls. In a call that only sets something up, waiting is believed
 * only if they did meet. */
static void join_joint_call(struct joiner *joiner)
{
    enum wait_pattern pattern = joiner->members.items[0].member.pattern;
    if (earliest_exit(joiner) <= 0)
        join_all_with_all(joiner, pattern);
    else if (pattern != WAIT_AT_SETUP)
        join_by_arrival(joiner, pattern);
}

static void join_scan(struct joiner *joiner)
{
    sort_as_in_communicator(joiner);
    struct awaited awaited = {.sends_to_rest = true};
    for (size_t i = 0; i < joiner->members.count; i++) {
        make_wait(joiner, &joiner->members.items[i], WAIT_EARLY_SCAN, &awaited);
        if (joiner->members.items[i].member.sends)
            await(joiner, &awaited, &joiner->members.items[i]);
    }
}

/* Whether all members that name a root name the same. On an intercommunicator some name none. */
static bool roots_agree(const struct joiner *joiner, uint32_t *root)
{
    *root = EVT_NONE;
    for (size_t i = 0; i < joiner->members.count; i++) {
        uint32_t named = joiner->members.items[i].member.root;
        if (named != EVT_NONE && *root != EVT_NONE && named != *root)
            return false;
        *root = named != EVT_NONE ? named : *root;
    }
    return true;
}

static bool join_rooted(struct joiner *joiner, enum wait_pattern pattern)
{
    struct participant key = {0};
    if (!roots_agree(joiner, &key.position))
        return false;
    const struct participant *root =
        bsearch(&key, joiner->members.items, joiner->members.count, sizeof key, by_position);
    if (key.position == EVT_NONE)
        join_by_arrival(joiner, pattern);
    else if (!root)
        return false;
    else if (pattern == WAIT_LATE_BROADCAST)
        join_broadcast(joiner, root);
    else
        join_reduce(joiner, root);
    return true;
}

/* Returns false if it cannot be told who waits for whom. */
static bool join_instance(struct joiner *joiner)
{
    enum evt_operation operation = joiner->members.items[0].member.operation;
    switch (operation) {
    case EVT_BROADCAST:
    case EVT_SCATTER:
        return join_rooted(joiner, WAIT_LATE_BROADCAST);
    case EVT_GATHER:
    case EVT_REDUCE:
        return join_rooted(joiner, WAIT_EARLY_REDUCE);
    case EVT_SCAN:
        join_scan(joiner);
        return true;
    case EVT_HANDLE_MANAGEMENT:
        join_joint_call(joiner);
        return true;
    case EVT_NEIGHBOUR_EXCHANGE:
        join_neighbours(joiner);
        return true;
    case EVT_OPERATION_OTHER:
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
            (!communicator && members[i].member.pattern != members[0].member.pattern) ||
            by_position(&members[i], &members[i - 1]) == 0)
            return false;
    return !expected || joiner->members.count == expected;
}

/* Calls whose numbers are guesses are one instance only if they, and all before them, can have met. */
static bool can_have_met(const struct joiner *joiner, int64_t tolerance)
{
    enum evt_operation operation = joiner->members.items[0].member.operation;
    bool must_meet =
        operation == EVT_BARRIER || (operation >= EVT_ALLGATHER && operation <= EVT_REDUCE_SCATTER);
    uint32_t root;
    return is_whole(joiner) && roots_agree(joiner, &root) &&
           !(must_meet && earliest_exit(joiner) > tolerance);
}

static bool has_guessed_member(const struct joiner *joiner)
{
    for (size_t i = 0; i < joiner->members.count; i++)
        if (joiner->members.items[i].member.is_guessed)
            return true;
    return false;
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

static bool is_one_instance(struct joiner *joiner)
{
    int64_t group = joiner->instance.group;
    if (group == GROUP_BY_ORDER) {
        joiner->order_is_lost |= !can_have_met(joiner, joiner->counts_agree ? CLOCK_TOLERANCE : 0);
        return !joiner->order_is_lost;
    }
    if (group == GROUP_EXCHANGES)
        return joiner->exchanges.min == joiner->exchanges.max && is_whole(joiner);
    if (group == GROUP_JOINT) {
        joiner->group_is_lost |= !is_whole(joiner);
    } else if (has_guessed_member(joiner)) {
        const struct tally *counts = &joiner->ends->guessed_counts.items[group];
        joiner->group_is_lost |= counts->min != counts->max || !can_have_met(joiner, CLOCK_TOLERANCE);
        joiner->graph->quality.counted_across_gaps += !joiner->group_is_lost;
    } else {
        return is_whole(joiner);
    }
    return !joiner->group_is_lost;
}

static void finish_instance(struct joiner *joiner)
{
    if (!joiner->members.count)
        return;
    struct wait_quality *quality = &joiner->graph->quality;
    sort_by_position(joiner);
    int64_t group = joiner->instance.group;
    /* A collective of 0 bytes may return at once, so leaving it early says nothing about the clocks. */
    bool must_wait = assume_missing_sizes(joiner) || group == GROUP_BY_ORDER ||
                     joiner->members.items[0].member.operation == EVT_BARRIER;
    joiner->early_end = 0;
    if (is_one_instance(joiner) && join_instance(joiner)) {
        quality->instances++;
        quality->instances_by_order += group < 0 && group != GROUP_FINALIZE;
        if (joiner->early_end && must_wait && group != GROUP_FINALIZE)
            tally_add(&quality->early_collectives, joiner->early_end);
        for (size_t i = 0; i < joiner->members.count; i++)
            if (!joiner->members.items[i].is_covered)
                cover(joiner, &joiner->members.items[i], 0);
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

/* Judges whether order can stand in for communicators. It cannot if some hold a subset of the ranks, and no
 * call shows since when. */
static void survey_ranks(struct joiner *joiner)
{
    const struct wait_graph *graph = joiner->graph;
    uint64_t usual = 0;
    bool has_split = false;
    joiner->counts_agree = true;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (strand->bare_exchanges)
            tally_add(&joiner->exchanges, (int64_t)strand->bare_exchanges);
        joiner->exchanges_have_records |= strand->records_exchanges;
        has_split |= strand->has_split;
        if (strand->unnamed_in_order) {
            joiner->counts_agree &= !usual || usual == strand->unnamed_in_order;
            usual = strand->unnamed_in_order;
        }
    }
    joiner->order_is_lost = !has_split && has_subset(graph->trace, joiner->rank_count);
}

static void add_member(struct joiner *joiner, struct instance instance, const struct member *member)
{
    if (instance.group != joiner->instance.group || instance.sequence != joiner->instance.sequence)
        finish_instance(joiner);
    joiner->group_is_lost &= instance.group == joiner->instance.group;
    joiner->instance = instance;
    struct operation began = graph_call(joiner->graph, member->in.began);
    joiner->is_of_leaders = (joiner->is_of_leaders || !joiner->members.count) &&
                            member->in.began == member->in.completed &&
                            joiner->graph->strands.items[began.location].is_leader;
    array_reserve(&joiner->members, joiner->members.count + 1);
    joiner->members.items[joiner->members.count++] = (struct participant){
        .member = *member,
        .arrival = began.start,
        .end = graph_call(joiner->graph, member->in.completed).end,
        .position = member->rank,
        .device = graph_location(joiner->graph, began.location)->device,
    };
}

bool join_collectives(struct wait_graph *graph, struct loose_ends *ends, struct fault *fault)
{
    struct joiner joiner = {.graph = graph, .ends = ends, .rank_count = ends->mpi_ranks.count};
    survey_ranks(&joiner);
    struct bundler_window window;
    enum step step;
    while ((step = bundler_next(ends->members, &window, fault)) == STEP_ITEM) {
        if (window.series[0] == GROUP_EXCHANGES && joiner.exchanges_have_records)
            continue;
        for (size_t i = 0; i < window.count + MEMBERS_AHEAD; i++) {
            if (i < window.count)
                expect_member(graph, window.items[i].item);
            if (i >= MEMBERS_AHEAD)
                add_member(&joiner,
                           (struct instance){window.series[0], window.items[i - MEMBERS_AHEAD].number},
                           window.items[i - MEMBERS_AHEAD].item);
        }
    }
    finish_instance(&joiner);
    array_free(&joiner.members);
    array_free(&joiner.order);
    array_free(&joiner.arrived);
    return step == STEP_END;
}

#include "analysis/comm/mpi_profile.h"

#include "analysis/comm/message_bins.h"
#include "analysis/comm/traffic.h"
#include "base/text/path_text.h"

static const struct mpi_sums nothing = {.calls = EVT_UNKNOWN, .bytes = EVT_UNKNOWN};

/* What all calls of one path have in common. */
struct node_facts {
    bool is_known;
    enum mpi_kind kind;
    uint32_t place;
};

struct folding {
    const struct evt_trace *trace;
    struct mpi_profile *profile;
    struct comm_walk walk;
    ARRAY(struct node_facts) nodes;
    struct map splits, groups, ranks;
    struct rank_ranges ranges;
    struct mpi_sums of_block[MPI_KIND_COUNT];
    struct path_text path;
};

static const char *place_of_node(struct folding *folding, uint32_t node)
{
    const struct tree_node *nodes = folding->walk.tree.nodes.items;
    const char *site = folding->trace->regions.items[nodes[node].region].site;
    if (folding->profile->split < MPI_BY_SITE)
        return "";
    if (folding->profile->split == MPI_BY_SITE && *site)
        return site;
    do
        node = nodes[node].parent;
    while (node >= TREE_ROOTS &&
           path_text_add_caller(&folding->path, folding->trace->rows.items[nodes[node].row].name));
    return path_text_take(&folding->path);
}

static struct node_facts facts_of(struct folding *folding, const struct comm_visit *visit)
{
    struct node_facts *facts = array_at(&folding->nodes, visit->node);
    if (!facts->is_known) {
        const char *place = place_of_node(folding, visit->node);
        *facts = (struct node_facts){.is_known = true,
                                     .kind = mpi_kind_of(&folding->trace->regions.items[visit->region]),
                                     .place = interner_add(&folding->profile->places, place, strlen(place))};
    }
    return *facts;
}

static void add_sums(struct mpi_sums *sums, struct mpi_sums part)
{
    sums->calls = add_known(sums->calls, part.calls);
    sums->bytes = add_known(sums->bytes, part.bytes);
    sums->time += part.time;
}

/* EVT_UNKNOWN if the call belongs to no group. */
static int64_t size_of(enum mpi_split split, const struct comm_visit *visit)
{
    if (split == MPI_BY_SIZE)
        return visit->bytes < 0 ? EVT_UNKNOWN : (int64_t)size_class(visit->bytes);
    if (split == MPI_BY_COMMUNICATOR)
        return visit->communicator_size ? (int64_t)visit->communicator_size : EVT_UNKNOWN;
    return 0;
}

static uint32_t group_of(struct folding *folding, const struct comm_visit *visit, struct node_facts facts,
                         int64_t size)
{
    struct mpi_profile *profile = folding->profile;
    uint32_t row = folding->trace->row_of.items[visit->region];
    uint32_t rank = profile->has_groups_by_rank ? folding->trace->locations.items[visit->location].rank : 0;
    uint32_t group = map_number(&folding->splits, map_pair(row, facts.place + (uint32_t)size));
    if (profile->has_groups_by_rank)
        group = map_number(&folding->groups, map_pair(group, rank));
    if (group == profile->groups.count)
        *array_push(&profile->groups) =
            (struct mpi_group){.region = folding->trace->rows.items[row].name,
                               .kind = facts.kind,
                               .size = size,
                               .where = profile->places.keys.items[facts.place].bytes,
                               .rank = rank,
                               .sums = nothing};
    return group;
}

static void fold_visit(void *context, const struct comm_visit *visit)
{
    struct folding *folding = context;
    struct mpi_profile *profile = folding->profile;
    if (!visit->is_mpi && !(visit->communicates && profile->split >= MPI_BY_SITE))
        return;
    struct node_facts facts = facts_of(folding, visit);
    struct mpi_sums sums = {.calls = visit->calls, .bytes = visit->bytes, .time = visit->time};
    add_sums(&folding->of_block[facts.kind], sums);
    profile->has_calls = true;
    profile->is_merged |= visit->is_merged;

    int64_t size = size_of(profile->split, visit);
    if (size == EVT_UNKNOWN)
        return;
    uint32_t group = group_of(folding, visit, facts, size);
    add_sums(&profile->groups.items[group].sums, sums);
    double *values = rank_ranges_sums(&folding->ranges, group);
    values[MPI_RANGE_TIME] += (double)visit->time;
    values[MPI_RANGE_CALLS] += (double)max_i64(visit->calls, 0);
}

static struct mpi_rank *rank_of(struct folding *folding, uint32_t rank)
{
    uint32_t number = map_number(&folding->ranks, rank);
    if (number == folding->profile->ranks.count)
        *array_push(&folding->profile->ranks) = (struct mpi_rank){rank, {nothing, nothing, nothing}};
    return &folding->profile->ranks.items[number];
}

static void end_block(void *context, uint32_t location_id)
{
    struct folding *folding = context;
    const struct evt_location *location = &folding->trace->locations.items[location_id];
    rank_ranges_flush(&folding->ranges, location);
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++) {
        if (location->kind != EVT_METRIC_SOURCE)
            add_sums(&rank_of(folding, location->rank)->sums[kind], folding->of_block[kind]);
        folding->of_block[kind] = nothing;
    }
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE(((const struct mpi_rank *)a)->rank, ((const struct mpi_rank *)b)->rank);
}

static int by_falling_time(const void *left, const void *right)
{
    const struct mpi_group *a = left;
    const struct mpi_group *b = right;
    int order = COMPARE(map_pair(a->rank, a->kind), map_pair(b->rank, b->kind));
    order = order ? order : COMPARE(b->sums.time, a->sums.time);
    order = order ? order : strcmp(a->region, b->region);
    return order ? order : strcmp(a->where, b->where);
}

static int by_rising_size(const void *left, const void *right)
{
    const struct mpi_group *a = left;
    const struct mpi_group *b = right;
    int order = COMPARE(map_pair(a->rank, a->kind), map_pair(b->rank, b->kind));
    order = order ? order : strcmp(a->region, b->region);
    return order ? order : COMPARE(a->size, b->size);
}

static void complete(struct folding *folding)
{
    struct mpi_profile *profile = folding->profile;
    for (size_t i = 0; i < folding->trace->locations.count; i++) {
        const struct evt_location *location = &folding->trace->locations.items[i];
        if (location->kind == EVT_METRIC_SOURCE)
            continue;
        struct mpi_rank *rank = rank_of(folding, location->rank);
        rank->elapsed = max_i64(rank->elapsed, folding->walk.elapsed.items[i]);
    }
    for (uint32_t i = 0; i < profile->groups.count; i++)
        profile->groups.items[i].range = rank_range_of(&folding->ranges, i);
    bool has_sizes = profile->split == MPI_BY_SIZE || profile->split == MPI_BY_COMMUNICATOR;
    array_sort(&profile->groups, has_sizes ? by_rising_size : by_falling_time);
    array_sort(&profile->ranks, by_rank);
}

bool mpi_profile_of(struct feed *feed, struct mpi_profile *profile, struct fault *fault)
{
    struct folding folding = {.trace = feed_trace(feed),
                              .profile = profile,
                              .walk = {fold_visit, end_block, &folding},
                              .of_block = {nothing, nothing, nothing}};
    bool done = comm_walk_feed(&folding.walk, feed, fault) &&
                rank_ranges_finish(&folding.ranges, folding.trace, fault);
    if (done)
        complete(&folding);
    comm_walk_free(&folding.walk);
    array_free(&folding.nodes);
    map_free(&folding.splits);
    map_free(&folding.groups);
    map_free(&folding.ranks);
    rank_ranges_free(&folding.ranges);
    path_text_free(&folding.path);
    return done;
}

void mpi_profile_free(struct mpi_profile *profile)
{
    array_free(&profile->groups);
    array_free(&profile->ranks);
    interner_free(&profile->places);
}

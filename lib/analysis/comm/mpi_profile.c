#include "analysis/comm/mpi_profile.h"

#include "analysis/comm/message_bins.h"
#include "analysis/comm/traffic.h"
#include "analysis/profile/profile.h"
#include "base/text/path_text.h"
#include "base/text/text.h"
#include "engine/lifetime.h"
#include "engine/open_calls.h"
#include "engine/roles.h"

static const struct mpi_sums nothing = {.calls = EVT_UNKNOWN, .bytes = EVT_UNKNOWN};

/* What has been learned about a call while it is open. */
struct call_facts {
    int64_t inner_mpi_time;
    int64_t bytes; /* the bytes that the call itself moved, or else its "bytes" attribute */
    uint32_t communicator_size;
    bool has_bytes, has_stated_bytes, communicates, is_resumed;
};

/* The sums of one group within one block. */
struct block_sums {
    uint32_t number;
    struct mpi_sums sums;
};

struct mpi_part {
    struct profiler profiler; /* its call tree is used for timelines too */
    struct roles roles;
    struct bytes room;
    struct path_text path;
    struct map numbers;      /* maps a region or node, together with a size, to a group's number */
    ARRAY(uint32_t) indices; /* for each group, its index in `sums` if it has one */
    ARRAY(struct block_sums) sums;
    struct mpi_sums of_kinds[MPI_KIND_COUNT];
    struct spread_sums spread;
    bool has_calls, is_merged;
};

struct mpi_location {
    struct call_values calls;
    struct lifetime lifetime;
};

/* One call, or one piece of a call. In a profile stream it stands for all the calls of one path. */
struct mpi_call {
    uint32_t region, node; /* the node is set only when splitting by site or path */
    uint32_t communicator_size;
    struct mpi_sums sums; /* the time does not include MPI calls inside this one */
};

static enum mpi_kind kind_of(unsigned roles)
{
    if (roles & ROLE_IO)
        return MPI_IO;
    return roles & (ROLE_INIT | ROLE_FINALIZE) ? MPI_SETUP : MPI_COMMUNICATION;
}

static const char *where_of(const struct visit *visit, const struct mpi_call *call)
{
    enum mpi_split split = ((const struct mpi_profile *)visit->result)->split;
    struct mpi_part *part = visit->part;
    const struct tree_node *nodes = part->profiler.tree.nodes.items;
    const char *site = visit->trace->regions.items[call->region].site;
    if (split < MPI_BY_SITE)
        return "";
    if (split == MPI_BY_SITE && *site)
        return site;
    uint32_t node = nodes[call->node].parent;
    while (node >= TREE_ROOTS &&
           path_text_add_caller(&part->path, visit->trace->rows.items[nodes[node].row].name))
        node = nodes[node].parent;
    return path_text_take(&part->path);
}

/* Returns the number of the call's group, which is the same on all threads. */
static uint32_t number_group(const struct visit *visit, const struct mpi_call *call, uint32_t size)
{
    struct mpi_profile *profile = visit->result;
    const struct evt_region *region = &visit->trace->regions.items[call->region];
    const char *where = where_of(visit, call);
    pthread_mutex_lock(&profile->lock);
    uint32_t site = interner_add(&profile->sites, where, strlen(where));
    struct mpi_group *group =
        keyed_row(&profile->known_groups, (struct row_key){region->row, site, size}, sizeof *group);
    uint32_t number = (uint32_t)(group - (struct mpi_group *)profile->known_groups.items);
    *group = (struct mpi_group){
        region->name,    kind_of(roles_of(region)), size, profile->sites.keys.items[site].bytes,
        .sums = nothing, .number = number};
    pthread_mutex_unlock(&profile->lock);
    return number;
}

static void add_sums(struct mpi_sums *sums, struct mpi_sums part)
{
    sums->calls = add_known(sums->calls, part.calls);
    sums->bytes = add_known(sums->bytes, part.bytes);
    sums->time += part.time;
}

static void add_call(const struct visit *visit, const struct mpi_call *call)
{
    enum mpi_split split = ((const struct mpi_profile *)visit->result)->split;
    struct mpi_part *part = visit->part;
    add_sums(&part->of_kinds[kind_of(part->roles.of.items[call->region])], call->sums);
    part->has_calls = true;
    if ((split == MPI_BY_SIZE && call->sums.bytes < 0) ||
        (split == MPI_BY_COMMUNICATOR && !call->communicator_size))
        return;
    uint32_t size = split == MPI_BY_SIZE           ? size_class(call->sums.bytes)
                    : split == MPI_BY_COMMUNICATOR ? call->communicator_size
                                                   : 0;
    uint64_t key = map_pair(split >= MPI_BY_SITE ? call->node : call->region, size);
    uint32_t number = map_get(&part->numbers, key);
    if (number == MAP_ABSENT)
        map_put(&part->numbers, key, number = number_group(visit, call, size));
    uint32_t *index = array_at(&part->indices, number);
    if (*index >= part->sums.count || part->sums.items[*index].number != number) {
        *index = (uint32_t)part->sums.count;
        *array_push(&part->sums) = (struct block_sums){number, nothing};
    }
    add_sums(&part->sums.items[*index].sums, call->sums);
}

static void add_bytes(struct call_facts *facts, int64_t bytes)
{
    if (bytes >= 0 && !facts->has_stated_bytes) {
        facts->bytes += bytes;
        facts->has_bytes = true;
    }
}

static void take_stated_bytes(const struct visit *visit, uint16_t index, struct call_facts *facts)
{
    for (const struct evt_record *record = &visit->block->records.items[index];
         evt_has_attributes(visit->block, record++);) {
        struct evt_value value = evt_fields(visit->block, record)->value;
        if (value.type <= EVT_UNSIGNED && text_equals(visit->trace->names.items[record->subject], "bytes")) {
            facts->bytes = value.bits;
            facts->has_bytes = value.bits >= 0;
            facts->has_stated_bytes = true;
        }
    }
}

static void take_operation(const struct visit *visit, size_t detail, struct call_facts *facts, bool is_in_mpi)
{
    const struct evt_record *record = evt_owner(visit->block, detail);
    const union evt_fields *fields = &visit->block->details.items[detail];
    facts->is_resumed |= record->kind == EVT_RESUME;
    if (record->kind == EVT_IO && is_in_mpi)
        add_bytes(facts, fields->io.bytes);
    if (record->kind == EVT_SEND || record->kind == EVT_RECEIVE)
        add_bytes(facts, fields->message.bytes);
    else if (record->kind == EVT_TRANSFER)
        add_bytes(facts, fields->transfer.bytes);
    else if (record->kind != EVT_COLLECTIVE)
        return;
    else if (collective_moves_data(&fields->collective))
        add_bytes(facts, max_i64(fields->collective.sent, fields->collective.received));
    const struct evt_communicator *communicator = &visit->trace->communicators.items[record->subject];
    if (!facts->communicator_size && !communicator->hidden)
        facts->communicator_size = communicator->size;
    facts->communicates = true;
}

/* Goes through the calls backwards, so that each call is handled after the calls inside it. */
static void take_calls(const struct visit *visit, const struct call_values *values)
{
    struct mpi_part *part = visit->part;
    bool has_sites = ((const struct mpi_profile *)visit->result)->split >= MPI_BY_SITE;
    for (uint32_t i = visit->calls->count - 1; i > 0; i--) {
        const struct call *call = &visit->calls->calls[i];
        struct call_facts *facts = call_value(values, i);
        bool is_mpi = part->roles.of.items[call->region] & ROLE_MPI;
        if (is_mpi && call->opener != CALL_ELSEWHERE)
            take_stated_bytes(visit, call->opener, facts);
        if (!call_has_ended(call))
            continue;
        int64_t length = call->end - call->start;
        ((struct call_facts *)call_value(values, call->parent))->inner_mpi_time +=
            is_mpi ? length : facts->inner_mpi_time;
        if (is_mpi)
            take_stated_bytes(visit, call->closer, facts);
        if (is_mpi || (has_sites && facts->communicates))
            add_call(visit,
                     &(struct mpi_call){call->region,
                                        has_sites ? call_path_of(&part->profiler.tree, visit, i) : 0,
                                        facts->communicator_size,
                                        {!facts->is_resumed, facts->has_bytes ? facts->bytes : EVT_UNKNOWN,
                                         length - facts->inner_mpi_time}});
    }
}

static void take_timeline(const struct visit *visit)
{
    struct mpi_part *part = visit->part;
    struct mpi_location *location = visit->location;
    lifetime_take(&location->lifetime, visit->block);
    call_paths_prepare(&part->profiler.tree, visit);
    call_values_prepare(&location->calls, visit->calls, sizeof(struct call_facts), &part->room);
    for (size_t i = 0; i < visit->block->details.count; i++) {
        uint32_t inside = visit->calls->inside[i], region = visit->calls->calls[inside].region;
        if (region != EVT_NONE)
            take_operation(visit, i, call_value(&location->calls, inside),
                           part->roles.of.items[region] & ROLE_MPI);
    }
    take_calls(visit, &location->calls);
    call_values_keep(&location->calls);
}

static void take_profile(const struct visit *visit)
{
    struct mpi_part *part = visit->part;
    const struct location_profile *profile = profiler_take(&part->profiler, visit->trace, visit->block);
    for (size_t i = 0; profile && i < profile->count; i++) {
        const struct tree_node *node = &part->profiler.tree.nodes.items[profile->nodes[i]];
        const struct cost *cost = &profile->costs[i];
        if (node->form != profile->flat_form || !cost->present)
            continue;
        ((struct mpi_location *)visit->location)->lifetime.recorded += cost->exclusive;
        if (!(part->roles.of.items[node->region] & ROLE_MPI))
            continue;
        part->is_merged |= cost->merged_ranks > 0;
        add_call(visit, &(struct mpi_call){
                            node->region, profile->nodes[i],
                            .sums = {cost->present & COST_CALLS ? cost->calls : EVT_UNKNOWN, EVT_UNKNOWN,
                                     cost->present & COST_EXCLUSIVE ? cost->exclusive : cost->inclusive}});
    }
}

static struct mpi_rank *rank_of(struct mpi_profile *profile, uint32_t rank)
{
    uint32_t index = map_number(&profile->rank_indices, rank);
    if (index == profile->ranks.count)
        *array_push(&profile->ranks) = (struct mpi_rank){rank, {nothing, nothing, nothing}};
    return &profile->ranks.items[index];
}

static void add_to_group(struct mpi_profile *profile, uint32_t rank, const struct block_sums *sums)
{
    uint32_t index = map_number(&profile->group_indices, map_pair(sums->number, rank));
    if (index == profile->groups.count) {
        *array_push(&profile->groups) = ((const struct mpi_group *)profile->known_groups.items)[sums->number];
        profile->groups.items[index].rank = rank;
    }
    add_sums(&profile->groups.items[index].sums, sums->sums);
}

static void hand_over(const struct visit *visit)
{
    struct mpi_profile *profile = visit->result;
    struct mpi_part *part = visit->part;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    const struct lifetime *lifetime = &((const struct mpi_location *)visit->location)->lifetime;
    pthread_mutex_lock(&profile->lock);
    for (size_t i = 0; i < part->sums.count; i++) {
        const struct block_sums *sums = &part->sums.items[i];
        add_to_group(profile, profile->has_groups_by_rank ? location->rank : 0, sums);
        double *values = spread_values(&part->spread, sums->number);
        values[MPI_RANGE_TIME] += (double)sums->sums.time;
        values[MPI_RANGE_CALLS] += (double)max_i64(sums->sums.calls, 0);
    }
    if (location->kind != EVT_METRIC_SOURCE) {
        struct mpi_rank *rank = rank_of(profile, location->rank);
        for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
            add_sums(&rank->sums[kind], part->of_kinds[kind]);
        rank->elapsed = max_i64(rank->elapsed, lifetime->recorded);
        rank->unrecorded =
            max_i64(rank->unrecorded, lifetime->span.end - lifetime->span.start - lifetime->recorded);
    }
    profile->has_calls |= part->has_calls;
    profile->is_merged |= part->is_merged;
    pthread_mutex_unlock(&profile->lock);
    spread_flush(&profile->spreader, &part->spread, visit->trace, visit->block->location);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct mpi_part *part = visit->part;
    roles_update(&part->roles, visit->trace);
    part->profiler.tree.keeps_regions = true;
    part->sums.count = 0;
    for (size_t kind = 0; kind < MPI_KIND_COUNT; kind++)
        part->of_kinds[kind] = nothing;
    if (visit->trace->flags & EVT_PROFILE)
        take_profile(visit);
    else
        take_timeline(visit);
    hand_over(visit);
    return true;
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

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct mpi_profile *profile = result;
    if (!spreader_finish(&profile->spreader, trace, fault))
        return false;
    for (size_t i = 0; i < trace->locations.count; i++)
        if (trace->locations.items[i].kind != EVT_METRIC_SOURCE)
            rank_of(profile, trace->locations.items[i].rank);
    for (size_t i = 0; i < profile->groups.count; i++)
        profile->groups.items[i].range = spread_of(&profile->spreader, profile->groups.items[i].number);
    bool has_sizes = profile->split == MPI_BY_SIZE || profile->split == MPI_BY_COMMUNICATOR;
    array_sort(&profile->groups, has_sizes ? by_rising_size : by_falling_time);
    array_sort(&profile->ranks, by_rank);
    return true;
}

static void free_location(void *location)
{
    array_free(&((struct mpi_location *)location)->calls.by_depth);
}

static void free_part(void *state)
{
    struct mpi_part *part = state;
    profiler_free(&part->profiler);
    roles_free(&part->roles);
    array_free(&part->room);
    path_text_free(&part->path);
    map_free(&part->numbers);
    array_free(&part->indices);
    array_free(&part->sums);
    spread_sums_free(&part->spread);
}

struct pass mpi_profile_pass(struct mpi_profile *profile)
{
    return (struct pass){.needs = PASS_CALLS,
                         .result = profile,
                         .part_size = sizeof(struct mpi_part),
                         .location_size = sizeof(struct mpi_location),
                         .take_block = take_block,
                         .finish = finish,
                         .free_location = free_location,
                         .free_part = free_part};
}

void mpi_profile_free(void *result)
{
    struct mpi_profile *profile = result;
    array_free(&profile->groups);
    array_free(&profile->ranks);
    interner_free(&profile->sites);
    keyed_rows_free(&profile->known_groups);
    map_free(&profile->group_indices);
    map_free(&profile->rank_indices);
    spreader_free(&profile->spreader);
}

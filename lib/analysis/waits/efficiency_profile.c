/* Efficiency from a profile stream, which has each rank's time in MPI and in the rest, but no timeline. */
#include "analysis/profile/profile.h"
#include "analysis/waits/efficiency.h"
#include "base/text/text.h"

struct profile_part {
    struct profiler profiler;
    struct roles roles;
    struct efficiency efficiency;
};

/* A profile that has only such calls as MPI_Wtime hides its communication in other regions. */
static bool communicates(unsigned roles)
{
    bool is_local = roles & ROLE_IMMEDIATE && roles & ROLE_NO_TRANSFER;
    return roles & ROLE_MPI && !is_local && !(roles & (ROLE_INIT | ROLE_FINALIZE));
}

/* Only the profiles of main threads count. A profile that is merged over ranks says nothing about their
 * balance. */
static void add_profile(struct profile_part *part, const struct evt_trace *trace,
                        const struct location_profile *profile, bool whole_run)
{
    const struct evt_location *where = &trace->locations.items[profile->location];
    if (where->thread != 0 || where->lane)
        return;
    roles_update(&part->roles, trace);
    struct rank_time sums = {.rank = where->rank, .threads = 1};
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &part->profiler.tree.nodes.items[profile->nodes[i]];
        unsigned roles = part->roles.of.items[node->region];
        if (profile->costs[i].merged_ranks > 1)
            return;
        if (node->form != profile->flat_form)
            continue;
        if (whole_run || !(roles & (ROLE_INIT | ROLE_FINALIZE)))
            *(roles & ROLE_MPI ? &sums.mpi : &sums.useful) += profile->costs[i].exclusive;
        part->efficiency.shows_communication |= communicates(roles) && profile->costs[i].exclusive > 0;
        part->efficiency.starts_at_init |= !whole_run && roles & ROLE_INIT;
        part->efficiency.ends_at_finalize |= !whole_run && roles & ROLE_FINALIZE;
    }
    *array_push(&part->efficiency.ranks) = sums;
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct profile_part *part = visit->part;
    if ((visit->trace->flags & (EVT_PROFILE | EVT_UNRELATED_RANKS)) != EVT_PROFILE)
        return true;
    const struct location_profile *profile = profiler_take(&part->profiler, visit->trace, visit->block);
    if (profile)
        add_profile(part, visit->trace, profile, ((const struct efficiency *)visit->result)->whole_run);
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct efficiency *all = result;
    const struct efficiency *own = &((const struct profile_part *)part)->efficiency;
    all->shows_communication |= own->shows_communication;
    all->starts_at_init |= own->starts_at_init;
    all->ends_at_finalize |= own->ends_at_finalize;
    for (size_t i = 0; i < own->ranks.count; i++)
        *array_push(&all->ranks) = own->ranks.items[i];
    return true;
}

static int by_rank(const void *left, const void *right)
{
    const struct rank_time *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->useful, b->useful);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)fault;
    struct efficiency *efficiency = result;
    array_sort(&efficiency->ranks, by_rank);
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct rank_time *rank = &efficiency->ranks.items[i];
        efficiency->runtime = max_i64(efficiency->runtime, rank->useful + rank->mpi);
    }
    if (!efficiency->shows_communication)
        efficiency->ranks.count = 0;
    for (size_t i = 0; i < trace->metadata.count; i++)
        efficiency->has_unseen_threads |= text_equals(trace->metadata.items[i].key, EVT_KEY_UNSEEN_THREADS);
    return true;
}

static void free_part(void *context)
{
    struct profile_part *part = context;
    profiler_free(&part->profiler);
    roles_free(&part->roles);
    efficiency_free(&part->efficiency);
}

struct pass efficiency_profile_pass(struct efficiency *efficiency, bool whole_run)
{
    efficiency->whole_run = whole_run;
    return (struct pass){.result = efficiency,
                         .part_size = sizeof(struct profile_part),
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_part = free_part};
}

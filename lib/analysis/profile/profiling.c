#include "analysis/profile/profiling.h"

#include "engine/place.h"

/* The sums of this many paths take about 3 MiB. */
enum { MOST_OWN_PATHS = 8192 };

struct profiling_part {
    const struct profiling *profiling; /* NULL while the part is unused */
    struct profiler profiler;
    struct run_time run_time;
    void *of_users[MOST_PROFILE_USERS];
};

static struct profiling_part *prepared(struct profiling_part *part, const struct profiling *profiling)
{
    if (part->profiling)
        return part;
    part->profiling = profiling;
    part->profiler.tree.keeps_regions = profiling->keeps_regions;
    part->profiler.takes_any_order = !profiling->needs_fixed_order;
    for (size_t i = 0; i < profiling->user_count; i++)
        part->of_users[i] = memory_zeroed(1, profiling->users[i].pass.part_size);
    return part;
}

static struct visit visit_for_user(const struct visit *visit, const struct profiling_part *part, size_t user)
{
    struct visit changed = *visit;
    changed.result = part->profiling->users[user].pass.result;
    changed.part = part->of_users[user];
    return changed;
}

/* Adds the location that this thread has just ended to a part. */
static void add_profile(const struct visit *visit, struct profiling_part *part)
{
    const struct profiling *profiling = part->profiling;
    const struct location_profile *profile =
        profiler_conclude(&((struct profiling_part *)visit->part)->profiler, &part->profiler);
    for (size_t i = 0; i < profiling->user_count; i++) {
        struct visit of_user = visit_for_user(visit, part, i);
        profiling->users[i].take_profile(&of_user, profile);
    }
    if (profiling->run_time)
        run_time_add(&part->run_time, visit->trace, profile);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct profiling *profiling = visit->result;
    if (profiling->skips_non_threads &&
        realm_of(&visit->trace->locations.items[visit->block->location]) != REALM_CPU)
        return true;
    struct profiling_part *own = prepared(visit->part, profiling);
    size_t paths = profiler_follow(&own->profiler, visit->trace, visit->block);
    struct visit of_first = visit_for_user(visit, own, 0);
    if (profiling->users[0].take_block && !profiling->users[0].take_block(&of_first, &own->profiler, fault))
        return false;
    if (!visit->block->last)
        return true;
    if (max_size(paths, own->profiler.tree.nodes.count) <= MOST_OWN_PATHS) {
        add_profile(visit, own);
        return true;
    }
    pthread_mutex_lock(&profiling->lock);
    if (!profiling->common)
        profiling->common = prepared(memory_zeroed(1, sizeof *profiling->common), profiling);
    add_profile(visit, profiling->common);
    pthread_mutex_unlock(&profiling->lock);
    return true;
}

static void free_part(void *state)
{
    struct profiling_part *part = state;
    profiler_free(&part->profiler);
    for (size_t i = 0; part->profiling && i < part->profiling->user_count; i++) {
        part->profiling->users[i].pass.free_part(part->of_users[i]);
        free(part->of_users[i]);
    }
}

static bool combine(void *result, void *state, const struct evt_trace *trace, struct fault *fault)
{
    struct profiling *profiling = result;
    struct profiling_part *part = state;
    if (profiling->run_time)
        run_time_merge(profiling->run_time, &part->run_time);
    profiler_free(&part->profiler); /* makes room for the sums */
    for (size_t i = 0; part->profiling && i < part->profiling->user_count; i++) {
        const struct profile_user *user = &part->profiling->users[i];
        if (user->pass.combine && !user->pass.combine(user->pass.result, part->of_users[i], trace, fault))
            return false;
    }
    return true;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct profiling *profiling = result;
    bool done = !profiling->common || combine(profiling, profiling->common, trace, fault);
    profiling_free(profiling);
    for (size_t i = 0; done && i < profiling->user_count; i++)
        done = profiling->users[i].pass.finish(profiling->users[i].pass.result, trace, fault);
    return done;
}

void profiling_add_user(struct profiling *profiling, struct profile_user user)
{
    profiling->users[profiling->user_count++] = user;
}

struct pass profiling_pass(struct profiling *profiling)
{
    const struct pass *first = &profiling->users[0].pass;
    return (struct pass){.needs = first->needs,
                         .result = profiling,
                         .part_size = sizeof(struct profiling_part),
                         .location_size = first->location_size,
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = first->free_location,
                         .free_part = free_part};
}

void profiling_free(struct profiling *profiling)
{
    if (profiling->common)
        free_part(profiling->common);
    free(profiling->common);
    profiling->common = NULL;
}

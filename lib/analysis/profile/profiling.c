#include "analysis/profile/profiling.h"

#include "engine/place.h"

/* The sums of this many paths take about 3 MiB. */
enum { MOST_OWN_PATHS = 8192 };

/* In a location with fewer records than this for each region, most calls are on a new path. */
enum { RECORDS_PER_REGION = 4 };

struct profiling_part {
    const struct profiling *profiling; /* NULL while the part is unused */
    struct profiler profiler;
    struct run_time run_time;
    void *of_users[MOST_PROFILE_USERS];
    const uint32_t *stand_ins;
    struct evt_block merged; /* only its records are its own */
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

static const uint32_t *choose_stand_ins(struct profiling *profiling, const struct evt_trace *trace)
{
    pthread_mutex_lock(&profiling->lock);
    for (uint32_t id = (uint32_t)profiling->stand_ins.count, first = EVT_NONE; id < trace->regions.count;
         id++) {
        const struct evt_row_name *row = &trace->rows.items[trace->row_of.items[id]];
        bool is_plain = row->category == EVT_CLASS_USER &&
                        !name_patterns_match(profiling->distinct_user_regions, row->name);
        first = is_plain && first == EVT_NONE ? id : first;
        *array_push(&profiling->stand_ins) = is_plain ? first : id;
    }
    pthread_mutex_unlock(&profiling->lock);
    return profiling->stand_ins.items;
}

/* Returns a copy of the block in which one region stands in for all that the users need not tell apart. If
 * they need all, or it would save no time, it returns the block itself. It saves time where most calls would
 * otherwise be on a path that is new or not in the cache. All definitions must be known, because a later one
 * could change the class of a name. */
static const struct evt_block *merge_regions(const struct visit *visit, struct profiling_part *own)
{
    struct profiling *profiling = visit->result;
    const struct evt_block *block = visit->block;
    size_t regions = visit->trace->regions.count;
    bool saves_time =
        regions > MOST_OWN_PATHS || (block->last && block->records.count < RECORDS_PER_REGION * regions);
    if (!profiling->distinct_user_regions || !visit->trace->is_complete || !saves_time)
        return block;
    if (!own->stand_ins)
        own->stand_ins = choose_stand_ins(profiling, visit->trace);
    struct evt_block merged = *block;
    merged.records = own->merged.records;
    struct evt_record *records = array_reserve(&merged.records, block->records.count);
    merged.records.count = block->records.count;
    for (size_t i = 0; i < merged.records.count; i++) {
        struct evt_record record = records[i] = block->records.items[i];
        uint32_t opens = -(uint32_t)evt_opens(record.kind);
        records[i].subject = (own->stand_ins[record.subject & opens] & opens) | (record.subject & ~opens);
    }
    own->merged = merged;
    return &own->merged;
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    struct profiling *profiling = visit->result;
    if (profiling->skips_non_threads &&
        realm_of(&visit->trace->locations.items[visit->block->location]) != REALM_CPU)
        return true;
    struct profiling_part *own = prepared(visit->part, profiling);
    size_t paths = profiler_follow(&own->profiler, visit->trace, merge_regions(visit, own));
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
    array_free(&part->merged.records);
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
    for (size_t i = 0; done && i < profiling->user_count; i++) {
        struct pass pass = profiling->users[i].pass;
        done = !pass.finish || pass.finish(pass.result, trace, fault);
    }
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
    array_free(&profiling->stand_ins);
}

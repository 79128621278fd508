#include "analysis/metrics/idle.h"

#include "engine/known_names.h"
#include "engine/lifetime.h"
#include "engine/mpi_table.h"

enum activity { WORKING, IDLING, AWAITING_MPI };

/* What the calls on a path are doing. The calls inside a region that the user named as idle are idle too. */
struct node_activity {
    enum activity activity;
    bool is_inherited;
};

struct idle_part {
    ARRAY(struct node_activity) nodes; /* one for each node of the tree */
    struct keyed_rows rows;
};

static struct node_activity activity_of(const struct visit *visit, const struct tree_node *node)
{
    const struct evt_row_name *row = &visit->trace->rows.items[node->row];
    struct node_activity outer = ((const struct idle_part *)visit->part)->nodes.items[node->parent];
    if (outer.is_inherited)
        return outer;
    if (name_patterns_match(&((struct idle_times *)visit->result)->regions, row->name))
        return (struct node_activity){IDLING, true};
    if (row->category == EVT_CLASS_MPI && mpi_has_role(row->name, ROLE_ONLY_WAITS))
        return (struct node_activity){AWAITING_MPI, true};
    bool is_idle = row->category == EVT_CLASS_IDLE || row->category == EVT_CLASS_OPENMP_WAIT;
    return (struct node_activity){is_idle ? IDLING : WORKING, false};
}

/* The sum has 0 `threads` if the thread has no calls that count. */
static struct idle_row sum_thread(const struct visit *visit, const struct location_profile *profile)
{
    const struct idle_part *part = visit->part;
    struct idle_row thread = {0};
    int64_t in_calls = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = profile_node(profile, i);
        const struct cost *cost = &profile->costs[i];
        if (node->form != profile->flat_form || !(cost->present & COST_EXCLUSIVE) ||
            visit->trace->rows.items[node->row].category == EVT_CLASS_SUMMARY)
            continue;
        enum activity activity = part->nodes.items[profile->nodes[i]].activity;
        thread.regions += activity == IDLING ? cost->exclusive : 0;
        thread.mpi_waits += activity == AWAITING_MPI ? cost->exclusive : 0;
        thread.threads = 1;
        in_calls += cost->exclusive;
    }
    for (size_t i = 0; i < profile->outside_count; i++)
        thread.computing += profile->outside[i].cost.exclusive;
    thread.lifetime =
        max_i64(((const struct lifetime *)visit->location)->recorded, in_calls + thread.computing);
    thread.gaps = thread.lifetime - in_calls - thread.computing;
    return thread;
}

static void add_row(void *sum, const void *part)
{
    struct idle_row *row = sum;
    const struct idle_row *other = part;
    row->place = other->place;
    row->threads += other->threads;
    row->lifetime += other->lifetime;
    row->computing += other->computing;
    row->gaps += other->gaps;
    row->regions += other->regions;
    row->mpi_waits += other->mpi_waits;
}

static bool take_block(const struct visit *visit, struct profiler *profiler, struct fault *fault)
{
    (void)profiler, (void)fault;
    lifetime_take(visit->location, visit->block);
    return true;
}

static void take_profile(const struct visit *visit, const struct location_profile *profile)
{
    struct idle_part *part = visit->part;
    array_extend(&part->nodes, TREE_ROOTS);
    while (part->nodes.count < profile->tree->nodes.count) {
        struct node_activity activity = activity_of(visit, &profile->tree->nodes.items[part->nodes.count]);
        *array_push(&part->nodes) = activity;
    }
    struct idle_row thread = sum_thread(visit, profile);
    thread.place = place_of(visit->trace, ((const struct idle_times *)visit->result)->by, profile->location);
    if (thread.threads)
        add_row(keyed_row(&part->rows, (struct row_key){thread.place.id}, sizeof thread), &thread);
}

static bool add_part(void *times, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_fold(&((struct idle_times *)times)->rows, &((const struct idle_part *)part)->rows, add_row);
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    return compare_places(&((const struct idle_row *)a)->place, &((const struct idle_row *)b)->place);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    struct idle_times *times = result;
    keyed_rows_sort(&times->rows, compare_rows);
    return check_region_patterns(trace, &times->regions, fault);
}

static void free_part(void *state)
{
    struct idle_part *part = state;
    array_free(&part->nodes);
    keyed_rows_free(&part->rows);
}

struct pass idle_pass(struct idle_times *times)
{
    struct pass pass = {.needs = PASS_NO_MESSAGES | PASS_FEW_THREADS,
                        .result = times,
                        .part_size = sizeof(struct idle_part),
                        .location_size = sizeof(struct lifetime),
                        .combine = add_part,
                        .finish = finish,
                        .free_part = free_part};
    times->profiling.skips_non_threads = true;
    times->profiling.distinct_user_regions = &times->regions;
    profiling_add_user(&times->profiling, (struct profile_user){pass, take_profile, take_block});
    return profiling_pass(&times->profiling);
}

void idle_times_free(void *result)
{
    struct idle_times *times = result;
    profiling_free(&times->profiling);
    name_patterns_free(&times->regions);
    keyed_rows_free(&times->rows);
}

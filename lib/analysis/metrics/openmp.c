#include "analysis/metrics/openmp.h"

#include "analysis/profile/profile.h"

struct node_role {
    uint32_t construct; /* a row, or EVT_NONE outside OpenMP */
    bool waits;
};

struct thread_sum {
    uint32_t construct;
    int64_t calls, work, barrier;
};

struct teamwork {
    const struct evt_trace *trace;
    enum view_by by;
    struct openmp_times *times;
    struct call_tree tree;
    ARRAY(struct node_role) roles; /* beside the tree's nodes */
    struct map row_numbers;
};

static struct node_role role_of(const struct teamwork *teamwork, uint32_t index)
{
    if (index < TREE_ROOTS)
        return (struct node_role){.construct = EVT_NONE};
    const struct tree_node *node = &teamwork->tree.nodes.items[index];
    struct node_role outer = teamwork->roles.items[node->parent];
    enum evt_class category = teamwork->trace->rows.items[node->row].category;
    if (category == EVT_CLASS_OPENMP_WORK)
        return (struct node_role){node->row, false};
    if (category == EVT_CLASS_OPENMP_WAIT)
        return (struct node_role){outer.construct == EVT_NONE ? node->row : outer.construct, true};
    return outer;
}

static void add_thread(struct teamwork *teamwork, uint32_t location, const struct thread_sum *thread)
{
    struct place place = place_of(teamwork->trace, teamwork->by, location);
    uint32_t number = map_number(&teamwork->row_numbers, map_pair(place.id, thread->construct));
    struct openmp_row *row = array_at(&teamwork->times->rows, number);
    row->place = place;
    row->name = teamwork->trace->rows.items[thread->construct].name;
    row->min_work = row->threads ? min_i64(row->min_work, thread->work) : thread->work;
    row->max_work = max_i64(row->max_work, thread->work);
    row->threads++;
    row->calls += thread->calls;
    row->work += thread->work;
    row->barrier += thread->barrier;
}

static void fold_paths(struct teamwork *teamwork, const struct location_profile *profile)
{
    ARRAY(struct thread_sum) sums = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &teamwork->tree.nodes.items[profile->nodes[i]];
        struct node_role role = teamwork->roles.items[profile->nodes[i]];
        if (role.construct == EVT_NONE || node->form != profile->flat_form)
            continue;
        uint32_t number = map_number(&numbers, role.construct);
        struct thread_sum *sum = array_at(&sums, number);
        sum->construct = role.construct;
        sum->calls += node->row == role.construct ? profile->costs[i].calls : 0;
        *(role.waits ? &sum->barrier : &sum->work) += profile->costs[i].exclusive;
    }
    for (size_t i = 0; i < sums.count; i++)
        add_thread(teamwork, profile->location, &sums.items[i]);
    array_free(&sums);
    map_free(&numbers);
}

static bool fold_thread(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct teamwork *teamwork = context;
    while (teamwork->roles.count < teamwork->tree.nodes.count) {
        struct node_role role = role_of(teamwork, (uint32_t)teamwork->roles.count);
        *array_push(&teamwork->roles) = role;
    }
    if (realm_of(&teamwork->trace->locations.items[profile->location]) == REALM_CPU)
        fold_paths(teamwork, profile);
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct openmp_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(b->work + b->barrier, a->work + a->barrier);
    return order ? order : strcmp(a->name, b->name);
}

bool openmp_times_of(struct feed *feed, enum view_by by, struct openmp_times *times, struct fault *fault)
{
    struct teamwork teamwork = {.trace = feed_trace(feed), .by = by, .times = times};
    struct profile_visitor visitor = {.location = fold_thread, .context = &teamwork};
    bool done = profile_walk(feed, &teamwork.tree, &visitor, fault);
    array_sort(&times->rows, compare_rows);
    call_tree_free(&teamwork.tree);
    array_free(&teamwork.roles);
    map_free(&teamwork.row_numbers);
    return done;
}

#include "analysis/metrics/openmp.h"

struct node_role {
    uint32_t construct; /* a row, or EVT_NONE outside OpenMP */
    bool waits;
};

struct thread_sum {
    uint32_t construct;
    int64_t calls, work, barrier;
};

struct openmp_part {
    ARRAY(struct node_role) roles; /* one for each node of the tree */
    struct keyed_rows rows;
};

static struct node_role role_of(const struct openmp_part *part, const struct evt_trace *trace,
                                const struct call_tree *tree, size_t index)
{
    if (index < TREE_ROOTS)
        return (struct node_role){.construct = EVT_NONE};
    const struct tree_node *node = &tree->nodes.items[index];
    struct node_role outer = part->roles.items[node->parent];
    enum evt_class category = trace->rows.items[node->row].category;
    if (category == EVT_CLASS_OPENMP_WORK)
        return (struct node_role){node->row, false};
    if (category == EVT_CLASS_OPENMP_WAIT)
        return (struct node_role){outer.construct == EVT_NONE ? node->row : outer.construct, true};
    outer.waits |= category == EVT_CLASS_IDLE;
    return outer;
}

static void add_row(void *sum, const void *part)
{
    struct openmp_row *row = sum;
    const struct openmp_row *other = part;
    *row = (struct openmp_row){other->place, other->name, row->calls + other->calls,
                               row->barrier + other->barrier, row->work};
    tally_merge(&row->work, &other->work);
}

static void take_profile(const struct visit *visit, const struct location_profile *profile)
{
    struct openmp_part *part = visit->part;
    while (part->roles.count < profile->tree->nodes.count) {
        struct node_role role = role_of(part, visit->trace, profile->tree, part->roles.count);
        *array_push(&part->roles) = role;
    }
    struct keyed_rows sums = {0};
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = profile_node(profile, i);
        struct node_role role = part->roles.items[profile->nodes[i]];
        if (role.construct == EVT_NONE || node->form != profile->flat_form)
            continue;
        struct thread_sum *sum = keyed_row(&sums, (struct row_key){role.construct}, sizeof *sum);
        sum->construct = role.construct;
        sum->calls += node->row == role.construct ? profile->costs[i].calls : 0;
        *(role.waits ? &sum->barrier : &sum->work) += profile->costs[i].exclusive;
    }
    struct place place =
        place_of(visit->trace, ((const struct openmp_times *)visit->result)->by, profile->location);
    for (size_t i = 0; i < sums.count; i++) {
        const struct thread_sum *sum = (const struct thread_sum *)sums.items + i;
        struct openmp_row thread = {place, visit->trace->rows.items[sum->construct].name, sum->calls,
                                    sum->barrier};
        tally_add(&thread.work, sum->work);
        add_row(keyed_row(&part->rows, (struct row_key){place.id, sum->construct}, sizeof thread), &thread);
    }
    keyed_rows_free(&sums);
}

static bool add_part(void *times, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_fold(&((struct openmp_times *)times)->rows, &((const struct openmp_part *)part)->rows,
                    add_row);
    return true;
}

static int compare_rows(const void *left, const void *right)
{
    const struct openmp_row *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    if (!order)
        order = COMPARE(b->work.sum + b->barrier, a->work.sum + a->barrier);
    return order ? order : strcmp(a->name, b->name);
}

static bool finish(void *times, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    keyed_rows_sort(&((struct openmp_times *)times)->rows, compare_rows);
    return true;
}

static void free_part(void *state)
{
    struct openmp_part *part = state;
    array_free(&part->roles);
    keyed_rows_free(&part->rows);
}

struct pass openmp_pass(struct openmp_times *times)
{
    static struct name_patterns none;
    struct pass pass = {.needs = PASS_NO_MESSAGES | PASS_FEW_THREADS,
                        .result = times,
                        .part_size = sizeof(struct openmp_part),
                        .combine = add_part,
                        .finish = finish,
                        .free_part = free_part};
    times->profiling.skips_non_threads = true;
    times->profiling.distinct_user_regions = &none;
    profiling_add_user(&times->profiling, (struct profile_user){pass, take_profile});
    return profiling_pass(&times->profiling);
}

void openmp_times_free(void *times)
{
    profiling_free(&((struct openmp_times *)times)->profiling);
    keyed_rows_free(&((struct openmp_times *)times)->rows);
}

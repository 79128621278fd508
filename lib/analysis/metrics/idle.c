#include "analysis/metrics/idle.h"

#include "analysis/profile/profile.h"
#include "base/text/text.h"
#include "engine/mpi_table.h"
#include "engine/offer.h"

enum activity { WORKING, IDLING, AWAITING_MPI };

/* What the calls on a path are doing. What the user calls idle stays so in the calls inside it. */
struct node_activity {
    enum activity activity;
    bool is_inherited;
};

struct lifetime {
    struct evt_span span;
    bool has_begun;
};

struct idling {
    const struct evt_trace *trace;
    const struct idle_options *options;
    struct idle_times *times;
    struct call_tree tree;
    ARRAY(struct node_activity) nodes; /* beside the tree's */
    ARRAY(struct lifetime) lifetimes;  /* by location */
    struct map row_numbers;
    bool has_other_than_mpi;
};

static struct node_activity activity_of(const struct idling *idling, const struct tree_node *node)
{
    const struct evt_row_name *row = &idling->trace->rows.items[node->row];
    if (idling->nodes.items[node->parent].is_inherited)
        return idling->nodes.items[node->parent];
    for (size_t i = 0; i < idling->options->region_count; i++)
        if (text_equals(row->name, idling->options->regions[i]))
            return (struct node_activity){IDLING, true};
    if (row->category == EVT_CLASS_MPI && mpi_has_role(row->name, ROLE_ONLY_WAITS))
        return (struct node_activity){AWAITING_MPI, true};
    bool is_idle = row->category == EVT_CLASS_IDLE || row->category == EVT_CLASS_OPENMP_WAIT;
    return (struct node_activity){is_idle ? IDLING : WORKING, false};
}

static void see_block(void *context, const struct evt_block *block)
{
    struct idling *idling = context;
    struct lifetime *lifetime = array_at(&idling->lifetimes, block->location);
    if (!block->records.count)
        return;
    if (!lifetime->has_begun)
        *lifetime = (struct lifetime){.span.start = block->records.items[0].time, .has_begun = true};
    lifetime->span.end = block->records.items[block->records.count - 1].time;
    for (size_t i = 0; i < block->details.count; i++)
        idling->times->has_recording_gaps |= evt_owner(block, i)->kind == EVT_GAP;
}

/* Returns whether the thread has any calls that count. */
static bool sum_thread(struct idling *idling, const struct location_profile *profile, struct idle_row *thread)
{
    int64_t in_calls = 0;
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &idling->tree.nodes.items[profile->nodes[i]];
        const struct cost *cost = &profile->costs[i];
        enum evt_class category = idling->trace->rows.items[node->row].category;
        if (node->form != profile->flat_form || category == EVT_CLASS_SUMMARY ||
            !(cost->present & COST_EXCLUSIVE))
            continue;
        enum activity activity = idling->nodes.items[profile->nodes[i]].activity;
        thread->regions += activity == IDLING ? cost->exclusive : 0;
        thread->mpi_waits += activity == AWAITING_MPI ? cost->exclusive : 0;
        thread->threads = 1;
        in_calls += cost->exclusive;
        idling->has_other_than_mpi |= category != EVT_CLASS_MPI && category != EVT_CLASS_IO;
    }
    struct evt_span span = array_at(&idling->lifetimes, profile->location)->span;
    thread->lifetime = max_i64(span.end - span.start, in_calls);
    thread->gaps = thread->lifetime - in_calls;
    return thread->threads;
}

static bool fold_thread(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct idling *idling = context;
    array_extend(&idling->nodes, TREE_ROOTS);
    while (idling->nodes.count < idling->tree.nodes.count) {
        struct node_activity activity = activity_of(idling, &idling->tree.nodes.items[idling->nodes.count]);
        *array_push(&idling->nodes) = activity;
    }
    struct idle_row thread = {0};
    if (realm_of(&idling->trace->locations.items[profile->location]) != REALM_CPU ||
        !sum_thread(idling, profile, &thread))
        return true;

    const struct idle_options *options = idling->options;
    struct place place =
        place_of(idling->trace, options->by == BY_THREAD ? BY_THREAD : BY_RANK, profile->location);
    uint32_t number = map_number(&idling->row_numbers, place.id);
    struct idle_row *row = array_at(&idling->times->rows, number);
    row->place = place;
    row->threads++;
    row->lifetime += thread.lifetime;
    row->gaps += thread.gaps;
    row->regions += thread.regions;
    row->mpi_waits += thread.mpi_waits;
    row->idle += thread.gaps + thread.regions + (options->counts_mpi_waits ? thread.mpi_waits : 0);
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    return compare_places(&((const struct idle_row *)a)->place, &((const struct idle_row *)b)->place);
}

bool idle_times_of(struct feed *feed, const struct idle_options *options, struct idle_times *times,
                   struct fault *fault)
{
    struct idling idling = {.trace = feed_trace(feed), .options = options, .times = times};
    struct profile_visitor visitor = {fold_thread, see_block, &idling, .takes_any_order = true};
    bool done = profile_walk(feed, &idling.tree, &visitor, fault) &&
                offer_regions(idling.trace, options->regions, options->region_count, fault);
    times->has_only_mpi_calls = times->rows.count && !idling.has_other_than_mpi;
    array_sort(&times->rows, compare_rows);
    call_tree_free(&idling.tree);
    array_free(&idling.nodes);
    array_free(&idling.lifetimes);
    map_free(&idling.row_numbers);
    return done;
}

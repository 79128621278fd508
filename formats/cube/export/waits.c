/* Adds the wait states and the critical path as metrics of call paths. */
#include "analysis/waits/critical.h"
#include "analysis/waits/states.h"
#include "engine/mpi_table.h"
#include "formats/cube/export/collect.h"

/* Scalasca tells apart two kinds of barrier each in MPI and in OpenMP. */
static uint32_t metric_of(const struct cube_collection *collection, const struct wait_state *state)
{
    const char *name =
        state->group == CUBE_ROOT
            ? ""
            : collection->names.keys.items[collection->tree.nodes.items[state->group].row].bytes;
    if (state->pattern == WAIT_AT_OPENMP_BARRIER && strcasestr(name, "implicit"))
        return METRIC_IMPLICIT_BARRIER_WAIT;
    return mpi_has_role(name, ROLE_FINALIZE) ? METRIC_FINALIZE_WAIT : METRIC_WAITS + state->pattern;
}

static bool add_states(struct cube_collection *collection, struct wait_graph *graph, const uint32_t *nodes,
                       struct fault *fault)
{
    struct wait_states states = {0};
    bool done = states_sum(graph, BY_THREAD, nodes, &states, fault);
    for (size_t i = 0; i < states.list.count; i++) {
        const struct wait_state *state = &states.list.items[i];
        cube_add(collection, metric_of(collection, state), state->group, state->place.id,
                 (double)state->time);
        cube_add(collection, METRIC_WRONG_ORDER, state->group, state->place.id, (double)state->wrong_order);
    }
    array_free(&states.list);
    return done;
}

static uint32_t node_of_activity(struct cube_collection *collection, const struct run_activity *activity,
                                 const uint32_t *nodes)
{
    if (activity->key.region != EVT_NONE)
        return nodes[activity->key.node];
    if (activity->name == ACTIVITY_OUTSIDE)
        return cube_outside_node(collection, activity->key.before, activity->key.after);
    return cube_node(collection, CUBE_ROOT,
                     &(struct evt_region){.name = activity_name(collection->trace, activity), .site = ""});
}

static bool add_critical_path(struct cube_collection *collection, struct wait_graph *graph,
                              const uint32_t *nodes, struct fault *fault)
{
    struct activity_groups groups = {0}; /* one for each node */
    for (size_t i = 0; i < graph->activities.list.count; i++)
        *array_push(&groups.of) = node_of_activity(collection, &graph->activities.list.items[i], nodes);
    array_extend(&groups.list, collection->tree.nodes.count);
    struct critical_path path = {0};
    struct critical_profile profile = {.skips_everywhere = true};
    bool done = critical_path_find(graph, &path, fault) &&
                critical_path_profile(graph, &path, BY_THREAD, &groups, &profile, fault);
    for (size_t i = 0; done && i < profile.shares.count; i++) {
        const struct critical_share *share = &profile.shares.items[i];
        cube_add(collection, METRIC_CRITICAL_PATH, share->group, share->place.id, (double)share->time);
    }
    critical_profile_free(&profile);
    critical_path_free(&path);
    activity_groups_free(&groups);
    return done;
}

bool cube_add_waits(struct cube_collection *collection, struct wait_graph *graph, struct fault *fault)
{
    const struct call_tree *tree = &graph->tree;
    uint32_t *nodes = memory_zeroed(max_size(tree->nodes.count, TREE_ROOTS), sizeof *nodes);
    for (size_t i = TREE_ROOTS; i < tree->nodes.count; i++)
        nodes[i] = cube_node(collection, nodes[tree->nodes.items[i].parent],
                             &collection->trace->regions.items[tree->nodes.items[i].region]);
    bool done =
        add_states(collection, graph, nodes, fault) && add_critical_path(collection, graph, nodes, fault);
    free(nodes);
    return done;
}

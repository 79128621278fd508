#include "analysis/waits/activities.h"

#include "base/order.h"
#include "engine/call_site.h"

static enum activity_kind kind_of(const struct evt_region *region, unsigned roles)
{
    if (roles & ROLE_IO)
        return KIND_IO;
    if (roles & ROLE_MPI)
        return KIND_MPI;
    bool waits = region->category == EVT_CLASS_OPENMP_WAIT || region->category == EVT_CLASS_IDLE;
    return waits ? KIND_WAITING : KIND_WORK;
}

static void add_special_ones(struct activities *activities)
{
    struct activity_key outside = {EVT_NONE, EVT_NONE, EVT_NONE};
    interner_add(&activities->numbers, &outside, sizeof outside);
    interner_add(&activities->numbers, LAUNCH_DELAY, strlen(LAUNCH_DELAY));
    interner_add(&activities->numbers, BEFORE_RECORDING, strlen(BEFORE_RECORDING));
    interner_add(&activities->numbers, NOT_RECORDED, strlen(NOT_RECORDED));
    *array_push(&activities->list) = (struct run_activity){outside, ACTIVITY_OUTSIDE, KIND_WORK};
    *array_push(&activities->list) = (struct run_activity){outside, ACTIVITY_LAUNCH_DELAY, KIND_WAITING};
    *array_push(&activities->list) =
        (struct run_activity){outside, ACTIVITY_BEFORE_RECORDING, KIND_UNRECORDED};
    *array_push(&activities->list) = (struct run_activity){outside, ACTIVITY_UNRECORDED, KIND_UNRECORDED};
}

uint32_t activities_add(struct activities *activities, const struct evt_trace *trace, struct activity_key key)
{
    if (!activities->list.count)
        add_special_ones(activities);
    uint32_t number = interner_add(&activities->numbers, &key, sizeof key);
    if (number < activities->list.count)
        return number;
    struct run_activity *activity = array_push(&activities->list);
    activity->key = key;
    if (key.region != EVT_NONE) {
        const struct evt_region *region = &trace->regions.items[key.region];
        unsigned roles = roles_of(region);
        activity->name = region->row + ACTIVITY_UNRECORDED + 1;
        activity->kind = (uint8_t)kind_of(region, roles);
        activity->is_mpi = roles & ROLE_MPI;
    }
    return number;
}

static void mark_those_that_need_bounds(struct activities *activities, const struct evt_trace *trace,
                                        const struct call_tree *tree)
{
    bool *calls_mpi = memory_zeroed(trace->rows.count, sizeof *calls_mpi);
    for (uint32_t node = TREE_ROOTS; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        if (parent >= TREE_ROOTS && activities->list.items[activities->of_node.items[node]].is_mpi)
            calls_mpi[tree->nodes.items[parent].row] = true;
    }
    for (size_t i = 0; i < activities->list.count; i++) {
        struct run_activity *activity = &activities->list.items[i];
        const struct activity_key *key = &activity->key;
        activity->needs_bounds = activity->kind == KIND_WORK &&
                                 (key->region == EVT_NONE || calls_mpi[trace->row_of.items[key->region]] ||
                                  evt_has_site(trace, key->before) || evt_has_site(trace, key->after));
    }
    free(calls_mpi);
}

void activities_complete(struct activities *activities, const struct evt_trace *trace,
                         const struct call_tree *tree, bool keeps_paths)
{
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        struct activity_key key = {EVT_NONE, EVT_NONE, EVT_NONE};
        if (node >= TREE_ROOTS) {
            key.region = tree->nodes.items[node].region;
            key.node = keeps_paths ? node : 0;
        }
        uint32_t activity = activities_add(activities, trace, key);
        *array_push(&activities->of_node) = activity;
    }
    mark_those_that_need_bounds(activities, trace, tree);
    interner_free(&activities->numbers);
}

void activities_free(struct activities *activities)
{
    array_free(&activities->list);
    array_free(&activities->of_node);
    interner_free(&activities->numbers);
}

const char *activity_name(const struct evt_trace *trace, const struct run_activity *activity)
{
    if (activity->key.region != EVT_NONE)
        return trace->regions.items[activity->key.region].name;
    if (activity->name == ACTIVITY_LAUNCH_DELAY)
        return LAUNCH_DELAY;
    if (activity->name == ACTIVITY_BEFORE_RECORDING)
        return BEFORE_RECORDING;
    return activity->kind == KIND_UNRECORDED ? NOT_RECORDED : OUTSIDE_CALLS;
}

char *activity_site(const struct evt_trace *trace, const struct run_activity *activity)
{
    const struct activity_key *key = &activity->key;
    bool is_call = (key->before == EVT_NONE && key->after == EVT_NONE) ||
                   (activity->kind == KIND_IO && evt_has_site(trace, key->region));
    if (key->region != EVT_NONE && is_call)
        return call_site_name(&trace->regions.items[key->region]);
    return call_site_between(trace, key->before, key->after);
}

static int compare_regions(const struct evt_trace *trace, uint32_t a, uint32_t b)
{
    if (a == b || a == EVT_NONE || b == EVT_NONE)
        return COMPARE(a, b);
    const struct evt_region *first = &trace->regions.items[a], *second = &trace->regions.items[b];
    int order = strcmp(first->name, second->name);
    return order ? order : strcmp(first->site, second->site);
}

int activity_compare(const struct evt_trace *trace, const struct run_activity *a,
                     const struct run_activity *b)
{
    int order = strcmp(activity_name(trace, a), activity_name(trace, b));
    order = order ? order : compare_regions(trace, a->key.region, b->key.region);
    order = order ? order : compare_regions(trace, a->key.before, b->key.before);
    return order ? order : compare_regions(trace, a->key.after, b->key.after);
}

static int compare_groups(const void *list, uint32_t left, uint32_t right)
{
    const struct activity_group *a = (const struct activity_group *)list + left;
    const struct activity_group *b = (const struct activity_group *)list + right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->site ? a->site : "", b->site ? b->site : "");
}

static void sort_groups(struct activity_groups *groups)
{
    uint32_t *positions = order_positions(groups->list.count, compare_groups, groups->list.items);
    struct activity_group *sorted = memory_zeroed(groups->list.capacity, sizeof *sorted);
    for (size_t i = 0; i < groups->list.count; i++)
        sorted[positions[i]] = groups->list.items[i];
    for (size_t i = 0; i < groups->of.count; i++)
        groups->of.items[i] = positions[groups->of.items[i]];
    free(groups->list.items);
    groups->list.items = sorted;
    free(positions);
}

void activities_group(const struct activities *activities, const struct evt_trace *trace, bool by_site,
                      struct activity_groups *groups)
{
    struct map numbers = {0};
    for (size_t i = 0; i < activities->list.count; i++) {
        const struct run_activity *activity = &activities->list.items[i];
        char *text = by_site ? activity_site(trace, activity) : NULL;
        uint32_t site = text ? interner_add(&groups->sites, text, strlen(text)) : EVT_NONE;
        uint32_t number = map_number(&numbers, map_pair(activity->name, site));
        struct activity_group *group = array_at(&groups->list, number);
        group->name = activity_name(trace, activity);
        group->site = text ? groups->sites.keys.items[site].bytes : NULL;
        group->kind = activity->kind > group->kind ? activity->kind : group->kind;
        *array_push(&groups->of) = number;
        free(text);
    }
    map_free(&numbers);
    sort_groups(groups);
}

void activity_groups_free(struct activity_groups *groups)
{
    array_free(&groups->list);
    array_free(&groups->of);
    interner_free(&groups->sites);
}

/* What the locations did while the critical path was on them. */
#include "analysis/waits/critical.h"
#include "analysis/waits/ledger.h"

struct profiler_of_path {
    struct wait_graph *graph;
    struct critical_path *path;
    const struct activity_groups *groups;
    struct critical_profile *profile;
    struct time_ledger on_path; /* by group: the time of the current location on the path */
    struct leg leg; /* that location's first leg that has not been passed; it is empty after the last */
};

static struct leg leg_numbered(struct critical_path *path, uint32_t number)
{
    return number ? *(const struct leg *)paged_get(&path->legs, number)
                  : (struct leg){EVT_TIME_LIMIT, EVT_TIME_LIMIT};
}

/* Returns how much of a stretch of time lies on the path. The stretches must come in order. */
static int64_t overlap(struct profiler_of_path *profiler, int64_t start, int64_t end)
{
    int64_t time = 0;
    for (struct leg *leg = &profiler->leg; leg->start < end; *leg = leg_numbered(profiler->path, leg->next)) {
        time += max_i64(min_i64(leg->end, end) - max_i64(leg->start, start), 0);
        if (leg->end > end)
            break;
    }
    return time;
}

/* The shares have no times of their own, so a gap that lies partly on the path counts in proportion. What
 * rounding leaves goes to the first group. */
static void take_gap(struct profiler_of_path *profiler, const struct operation *operation, int64_t length,
                     int64_t *everywhere)
{
    int64_t on_path = overlap(profiler, operation->start - length, operation->start), left = on_path;
    uint32_t first_group = UINT32_MAX;
    if (!on_path && !everywhere)
        return;
    for (struct gap gap = gap_before(operation, length); gap_next(profiler->graph, &gap);) {
        uint32_t group = profiler->groups->of.items[gap.activity];
        if (everywhere)
            everywhere[group] += gap.time;
        if (!on_path)
            continue;
        int64_t part = on_path == length ? gap.time : (int64_t)((int128)gap.time * on_path / length);
        time_ledger_add(&profiler->on_path, group, part);
        left -= part;
        first_group = group < first_group ? group : first_group;
    }
    if (left > 0)
        time_ledger_add(&profiler->on_path, first_group, left);
}

static void profile_strand(struct profiler_of_path *profiler, uint32_t location)
{
    struct wait_graph *graph = profiler->graph;
    const struct strand *strand = &graph->strands.items[location];
    bool is_thread = realm_of(graph_location(graph, location)) == REALM_CPU;
    int64_t *everywhere = (is_thread || strand->has_gpu_work) && !profiler->profile->skips_everywhere
                              ? profiler->profile->everywhere.items
                              : NULL;
    profiler->leg = leg_numbered(profiler->path, profiler->path->first_legs.items[location]);
    for (struct strand_cursor at = strand_cursor_from(graph, strand->first);
         strand_cursor_next(graph, &at);) {
        const struct operation *operation = &at.operation;
        take_gap(profiler, operation, at.gap_length, everywhere);
        uint32_t group = profiler->groups->of.items[graph_activity(graph, operation)];
        time_ledger_add(&profiler->on_path, group, overlap(profiler, operation->start, operation->end));
        if (everywhere)
            everywhere[group] +=
                operation->end - (operation->pattern == WAIT_IDLE ? operation->until : operation->start);
    }
    /* A main thread may have started a worker after its own last record. */
    time_ledger_add(&profiler->on_path, profiler->groups->of.items[ACTIVITY_OUTSIDE],
                    overlap(profiler, strand->span.end, EVT_TIME_LIMIT));
}

bool critical_path_profile(struct wait_graph *graph, struct critical_path *path, enum view_by by,
                           const struct activity_groups *groups, struct critical_profile *profile,
                           struct fault *fault)
{
    struct profiler_of_path profiler = {graph, path, groups, profile};
    struct map numbers = {0};
    array_extend(&profile->everywhere, groups->list.count);
    time_ledger_prepare(&profiler.on_path, groups->list.count);
    for (uint32_t location = 0; path->leg_count && location < graph->strands.count; location++) {
        profile_strand(&profiler, location);
        struct place place = place_of(graph->trace, by, location);
        for (size_t i = 0; i < profiler.on_path.used.count; i++) {
            uint32_t group = profiler.on_path.used.items[i];
            uint32_t number = map_number(&numbers, map_pair(place.id, group));
            struct critical_share *share = array_at(&profile->shares, number);
            *share = (struct critical_share){place, group, share->time + profiler.on_path.time.items[group]};
        }
        time_ledger_clear(&profiler.on_path);
    }
    map_free(&numbers);
    time_ledger_free(&profiler.on_path);
    return paged_ok(&path->legs, fault) && graph_ok(graph, fault);
}

void critical_profile_free(struct critical_profile *profile)
{
    array_free(&profile->shares);
    array_free(&profile->everywhere);
}

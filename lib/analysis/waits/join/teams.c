/* Waits among the threads of an OpenMP team.
 *
 * No thread leaves a barrier before all of its team have entered, so the stays of one rank in one barrier
 * that share a moment are one instance. A worker is woken by the latest fork of its rank. */
#include "analysis/waits/build.h"

enum { LARGEST_TEAM = 4096, LOOK_AHEAD = 64 };

struct team {
    ARRAY(struct team_event) stays; /* the stays in the current barrier, in the order of their starts */
    int64_t first_end;
    struct map nesting_ranks;
    struct team_event fork;         /* the latest fork */
    ARRAY(struct team_event) early; /* workers that have entered a region before the thread that forks it */
};

static bool belongs(const struct team *team, const struct team_event *stay)
{
    if (!team->stays.count || stay->meeting != team->stays.items[0].meeting || stay->time > team->first_end)
        return false;
    for (size_t i = 0; stay->time == team->first_end && i < team->stays.count; i++)
        if (team->stays.items[i].thread == stay->thread)
            return false;
    return true;
}

static void finish_team(struct wait_graph *graph, struct team *team)
{
    const struct team_event *stays = team->stays.items;
    size_t count = team->stays.count;
    team->stays.count = 0;
    if (count < 2)
        return;
    graph->quality.openmp_barriers++;
    uint32_t list = 0;
    int128 arrivals = 0;
    for (size_t i = 0; i < count; i++) {
        list = graph_extend_list(graph, list, NEED_MEMBER, stays[i].operation,
                                 graph_call(graph, stays[i].operation).start);
        arrivals += stays[i].time;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t id = stays[i].operation;
        graph_cover(graph, id, OPERATION_MEETS);
        graph_offer_wait(graph, id, WAIT_AT_OPENMP_BARRIER, stays[count - 1].operation);
        graph_depend_on_list(graph, id, list);
        if (list)
            *(int64_t *)paged_change(&graph->leads, id) =
                (int64_t)(arrivals / (int64_t)count) - stays[i].time;
    }
}

/* Nested teams can be in one barrier at once. Those that are still inside when the next thread arrives belong
 * to another team than those that have left. */
static void finish_leavers(struct wait_graph *graph, struct team *team, int64_t time)
{
    struct team leavers = {0};
    size_t staying = 0;
    team->first_end = INT64_MAX;
    for (size_t i = 0; i < team->stays.count; i++) {
        struct team_event stay = team->stays.items[i];
        if (stay.end <= time) {
            *array_push(&leavers.stays) = stay;
        } else {
            team->stays.items[staying++] = stay;
            team->first_end = min_i64(team->first_end, stay.end);
        }
    }
    team->stays.count = staying;
    finish_team(graph, &leavers);
    array_free(&leavers.stays);
}

static void take_stay(struct wait_graph *graph, struct team *team, const struct team_event *stay)
{
    if (!belongs(team, stay)) {
        bool is_nested = map_get(&team->nesting_ranks, (uint64_t)stay->meeting >> 32) != MAP_ABSENT;
        if (is_nested && team->stays.count && team->stays.items[0].meeting == stay->meeting)
            finish_leavers(graph, team, stay->time);
        else
            finish_team(graph, team);
    }
    team->first_end = team->stays.count ? min_i64(team->first_end, stay->end) : stay->end;
    *array_push(&team->stays) = *stay;
}

/* Whether the thread that forked is still in the region at this time. */
static bool is_under_way(struct wait_graph *graph, const struct team_event *fork, int64_t time)
{
    uint32_t id = graph_operation(graph, fork->operation).next;
    for (int steps = 0; id; steps++) {
        struct operation operation = graph_operation(graph, id);
        if (!(operation.flags & OPERATION_IN_PARALLEL))
            return false;
        if (operation.end >= time || steps == LOOK_AHEAD)
            return true;
        id = operation.next;
    }
    return false;
}

static void take_fork_or_waking(struct wait_graph *graph, struct team *team, const struct team_event *event)
{
    if (event->meeting != team->fork.meeting) {
        team->fork = (struct team_event){.meeting = event->meeting};
        team->early.count = 0;
    }
    if (graph_operation(graph, event->operation).pattern != WAIT_IDLE) {
        team->fork = *event;
        while (team->early.count)
            graph_wake(graph, team->early.items[--team->early.count].operation, NEED_WORK, event->operation);
    } else if (team->fork.operation && is_under_way(graph, &team->fork, event->time)) {
        graph_wake(graph, event->operation, NEED_WORK, team->fork.operation);
    } else if (team->early.count < LARGEST_TEAM) {
        *array_push(&team->early) = *event;
    }
}

bool join_teams(struct wait_graph *graph, struct sorter *events, struct fault *fault)
{
    struct team team = {0};
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (graph->strands.items[location].nests_teams)
            map_put(&team.nesting_ranks, graph_rank(graph, location), 0);
    const void *item;
    enum step step;
    while ((step = sorter_next(events, &item, NULL, fault)) == STEP_ITEM) {
        const struct team_event *event = item;
        if ((uint32_t)event->meeting == MEETING_AT_FORKS)
            take_fork_or_waking(graph, &team, event);
        else
            take_stay(graph, &team, event);
    }
    finish_team(graph, &team);
    array_free(&team.stays);
    array_free(&team.early);
    map_free(&team.nesting_ranks);
    return step == STEP_END;
}

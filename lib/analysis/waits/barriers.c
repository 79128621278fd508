/* Waits at OpenMP barriers. No thread leaves a barrier before all of its team have entered, so the stays of
 * one rank in one barrier that share a moment are one instance. */
#include "analysis/waits/build.h"

struct team {
    ARRAY(struct barrier_stay) stays; /* by start */
    int64_t first_end;
};

static bool belongs(const struct team *team, const struct barrier_stay *stay)
{
    if (!team->stays.count || stay->place != team->stays.items[0].place || stay->start > team->first_end)
        return false;
    for (size_t i = 0; stay->start == team->first_end && i < team->stays.count; i++)
        if (team->stays.items[i].thread == stay->thread)
            return false;
    return true;
}

static void finish_team(struct wait_graph *graph, struct team *team)
{
    size_t count = team->stays.count;
    graph->quality.openmp_barriers += count > 1;
    for (size_t i = 0; count > 1 && i < count; i++) {
        uint32_t id = team->stays.items[i].operation;
        graph_cover(graph, id, OPERATION_MEETS);
        graph_offer_wait(graph, id, WAIT_AT_OPENMP_BARRIER, team->stays.items[count - 1].operation);
        if (i + 1 < count)
            graph_depend(graph, id, team->stays.items[count - 1].operation);
    }
    team->stays.count = 0;
}

bool join_barriers(struct wait_graph *graph, struct sorter *stays, struct fault *fault)
{
    struct team team = {0};
    const void *item;
    enum step step;
    while ((step = sorter_next(stays, &item, NULL, fault)) == STEP_ITEM) {
        const struct barrier_stay *stay = item;
        if (!belongs(&team, stay))
            finish_team(graph, &team);
        team.first_end = team.stays.count ? min_i64(team.first_end, stay->end) : stay->end;
        *array_push(&team.stays) = *stay;
    }
    finish_team(graph, &team);
    array_free(&team.stays);
    return step == STEP_END;
}

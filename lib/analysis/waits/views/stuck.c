/* Where the ranks of an unfinished run are. */
#include "analysis/waits/stuck/stuck.h"

#include "analysis/waits/views/parts.h"

static const struct column columns[] = {
    {"rank", COLUMN_ID, COLUMN_MACHINE_ONLY},
    {"ranks", COLUMN_LIST},
    {"region", COLUMN_TEXT},
    {"site", COLUMN_TEXT, COLUMN_SPARSE},
    {"waits_for", COLUMN_LIST},
    {"state", COLUMN_TEXT},
    {"since_ns", COLUMN_TIME},
};

bool plan_stuck(struct view_run *run, struct fault *fault)
{
    (void)fault;
    return view_add_pass(run, stuck_pass(view_keep(run, sizeof(struct stuck), stuck_free)));
}

bool list_stuck(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const char *const states[] = {[RANK_WAITS] = "waiting",
                                         [RANK_RUNS] = "running",
                                         [RANK_HAS_FINISHED] = "finished",
                                         [RANK_HAS_ABORTED] = "aborted"};
    const struct stuck *stuck = run->result;
    struct table *table = run->table;
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < stuck->groups.count; i++) {
        const struct stuck_group *group = &stuck->groups.items[i];
        table_integer(table, group->ranks.items[0]);
        table_list(table, group->ranks.items, group->ranks.count);
        table_text(table, group->region);
        table_text(table, group->site);
        table_list(table, group->waits_for.ranks, group->waits_for.count);
        table_text(table, states[group->state]);
        table_integer_if(table, group->state != RANK_HAS_FINISHED, group->since);
    }
    if (stuck->is_unfinished)
        table_finding(table, "%s", stuck->verdict);
    else if (run->trace->flags & EVT_PROFILE)
        table_remark(table, "a profile does not say who waited for whom; the calls that were open at its end "
                            "have repaired_calls in evt-metrics --by rank -f csv");
    else
        table_remark(table,
                     "no rank was left inside an MPI call; this view is for a recording of a killed or "
                     "running job");
    return true;
}

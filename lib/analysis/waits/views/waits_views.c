#include "analysis/waits/views/parts.h"
#include "base/text/text.h"

const struct view waits_views[] = {
    {"states", "waiting by pattern and region", FEED_IDENTITIES, "by group", .plan = plan_states,
     .tabulate = list_states},
    {"paths", "waiting by pattern and call path", FEED_IDENTITIES, "by", .plan = plan_states,
     .tabulate = list_paths},
    {"causes", "the ranks and regions that made others wait; by rank, lateness", FEED_IDENTITIES, "by group",
     .plan = plan_causes, .tabulate = list_causes, .text_rows = 20},
    {"critical-path", "the activity that sets the run's length (also -f evt)", FEED_IDENTITIES, "by group",
     .plan = plan_critical_path, .tabulate = list_critical_path},
    {"what-if", "the run's length with --scale or --balance", FEED_IDENTITIES, "scale balance",
     .plan = plan_what_if, .tabulate = list_what_if},
    {"stuck", "where the ranks of a killed or running job are, and for whom they wait", FEED_IDENTITIES, "",
     .plan = plan_stuck, .tabulate = list_stuck},
    {0},
};

static void free_graph(void *graph)
{
    graph_free(graph);
}

bool groups_by_site(const struct view_options *options)
{
    return options->group && text_equals(options->group, "site");
}

bool plan_graph(struct view_run *run, unsigned parts, struct fault *fault)
{
    const char *group = run->options.group;
    if (group && !groups_by_site(&run->options) && !text_equals(group, "region"))
        return fail_usage(fault, "--group takes region or site, not '%s'", group);
    return view_add_pass(run, graph_pass(view_keep(run, sizeof(struct wait_graph), free_graph), parts));
}

void add_site_column(const struct view_options *options, struct table *table)
{
    if (groups_by_site(options))
        table_add_column(table, "site", COLUMN_TEXT, 0);
}

void add_site(const struct view_options *options, const struct activity_group *group, struct table *table)
{
    if (groups_by_site(options))
        table_text(table, group->site);
}

char *group_in_words(const struct activity_group *group)
{
    return group->site ? memory_printf("%s at %s", group->name, group->site)
                       : memory_printf("%s", group->name);
}

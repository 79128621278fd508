/* Wait states by region or call path. */
#include "analysis/waits/states.h"

#include "analysis/waits/views/parts.h"
#include "base/text/path_text.h"
#include "base/text/text.h"
#include "engine/call_site.h"

static const struct {
    const char *name, *phrase;
} patterns[WAIT_PATTERN_COUNT] = {
    [WAIT_LATE_RECEIVER] = {"late_receiver", "for late receivers"},
    [WAIT_ABSENT_RECEIVER] = {"absent_receiver", "for receivers that were outside MPI"},
    [WAIT_ABSENT_SENDER] = {"absent_sender", "for senders that were outside MPI"},
    [WAIT_FOR_NEIGHBOUR] = {"late_neighbour", "for the last neighbour"},
    [WAIT_AT_FENCE] = {"wait_at_fence", "for the last rank"},
    [WAIT_AT_FILE] = {"wait_at_file", "for the last rank"},
    [WAIT_LATE_SENDER] = {"late_sender", "for late senders"},
    [WAIT_AT_BARRIER] = {"wait_at_barrier", "for the last rank"},
    [WAIT_AT_NXN] = {"wait_at_nxn", "for the last rank"},
    [WAIT_LATE_BROADCAST] = {"late_broadcast", "for a late root"},
    [WAIT_EARLY_REDUCE] = {"early_reduce", "for the last contribution"},
    [WAIT_EARLY_SCAN] = {"early_scan", "for lower ranks"},
    [WAIT_AT_SETUP] = {"wait_at_setup", "for the last rank"},
    [WAIT_AT_OPENMP_BARRIER] = {"wait_at_omp_barrier", "for the last thread"},
};

struct line {
    const struct wait_state *state;
    struct activity_group group; /* in the view of paths, its site holds the path */
};

static int longest_first(const void *a, const void *b)
{
    const struct line *x = a;
    const struct line *y = b;
    int order = COMPARE(y->state->time, x->state->time);
    order = order ? order : COMPARE(x->state->pattern, y->state->pattern);
    order = order ? order : strcmp(x->group.name, y->group.name);
    order = order ? order : strcmp(x->group.site ? x->group.site : "", y->group.site ? y->group.site : "");
    return order ? order : compare_places(&x->state->place, &y->state->place);
}

static const char *path_of(const struct evt_trace *trace, const struct call_tree *tree, uint32_t node,
                           struct arena *arena)
{
    struct path_text path = {0};
    while (node && path_text_add_caller(&path, trace->rows.items[tree->nodes.items[node].row].name))
        node = tree->nodes.items[node].parent;
    const char *text = path_text_take(&path);
    text = arena_copy(arena, text, strlen(text));
    path_text_free(&path);
    return text;
}

/* Returns the recorded time of all threads, or of all streams if the trace holds only kernels. */
static int64_t thread_time(const struct wait_graph *graph)
{
    int64_t time = 0;
    for (uint32_t i = 0; i < graph->strands.count; i++)
        if (realm_of(graph_location(graph, i)) == (graph->leaders.count ? REALM_CPU : REALM_GPU))
            time += graph->strands.items[i].span.end - graph->strands.items[i].span.start -
                    graph->strands.items[i].unrecorded;
    return time;
}

static void add_columns(const struct view_options *options, bool by_path, struct table *table)
{
    static const struct column measures[] = {
        {"wait_ns", COLUMN_TIME, COLUMN_BAR},
        {"share", COLUMN_FRACTION},
        {"waits", COLUMN_COUNT},
        {"max_wait_ns", COLUMN_TIME},
        {"wrong_order_ns", COLUMN_TIME, COLUMN_SPARSE},
    };
    view_add_place_columns(table, options->by);
    table_add_column(table, "pattern", COLUMN_TEXT, 0);
    table_add_column(table, "region", COLUMN_TEXT, by_path ? COLUMN_MACHINE_ONLY : 0);
    table_add_columns(table, measures, COUNT_OF(measures));
    if (by_path)
        table_add_column(table, "path", COLUMN_TEXT, 0);
    add_site_column(options, table);
}

static void add_row(const struct line *line, enum view_by by, int64_t all_time, struct table *table)
{
    const struct wait_state *state = line->state;
    view_add_place(table, by, &state->place);
    table_text(table, patterns[state->pattern].name);
    table_text(table, line->group.name);
    table_integer(table, state->time);
    table_real(table, (double)state->time / (double)all_time);
    table_integer(table, state->count);
    table_integer(table, state->longest);
    table_integer_if(table, state->pattern == WAIT_LATE_SENDER, state->wrong_order);
}

static void add_finding(const struct line *worst, enum view_by by, int64_t total, int64_t all_time,
                        bool sees_most, struct table *table)
{
    char *who =
        by == BY_DEFAULT ? memory_printf("%s", "") : memory_printf(" on rank %u", worst->state->place.rank);
    table_finding(table, "Waiting took %s%s, %.1f%% of all threads' time; most of all, %s in %s%s, %s.",
                  sees_most ? "" : "at least ", text_duration((double)total).text,
                  100 * (double)total / (double)all_time, text_duration((double)worst->state->time).text,
                  worst->group.name, who, patterns[worst->state->pattern].phrase);
    free(who);
}

struct lines {
    struct line *items;
    size_t count, capacity;
};

static void tabulate(const struct wait_graph *graph, struct lines *lines, const struct view_options *options,
                     bool by_path, struct table *table)
{
    add_columns(options, by_path, table);
    array_sort(lines, longest_first);
    int64_t total = 0, all_time = thread_time(graph);
    for (size_t i = 0; i < lines->count; i++) {
        total += lines->items[i].state->time;
        add_row(&lines->items[i], options->by, all_time, table);
        if (by_path || groups_by_site(options))
            table_text(table, lines->items[i].group.site);
    }
    if (lines->count)
        add_finding(lines->items, options->by, total, all_time, quality_is_sufficient(&graph->quality),
                    table);
    waits_describe_basis(graph->trace, &graph->quality, table);
    array_free(lines);
}

bool wait_states_tabulate(struct wait_graph *graph, const struct view_options *options, struct table *table,
                          struct fault *fault)
{
    struct activity_groups groups = {0};
    activities_group(&graph->activities, graph->trace, groups_by_site(options), &groups);
    uint32_t *group_of_node = memory_zeroed(graph->tree.nodes.count, sizeof *group_of_node);
    for (size_t node = 0; node < graph->tree.nodes.count; node++)
        group_of_node[node] = groups.of.items[graph->activities.of_node.items[node]];
    struct wait_states states = {0};
    bool done = states_sum(graph, options->by, group_of_node, &states, fault);
    struct lines lines = {0};
    for (size_t i = 0; i < states.list.count; i++)
        *array_push(&lines) =
            (struct line){&states.list.items[i], groups.list.items[states.list.items[i].group]};
    tabulate(graph, &lines, options, false, table);
    array_free(&states.list);
    free(group_of_node);
    activity_groups_free(&groups);
    return done;
}

bool plan_states(struct view_run *run, struct fault *fault)
{
    return plan_graph(run, STATES_NEED, fault);
}

bool list_states(struct view_run *run, struct fault *fault)
{
    return wait_states_tabulate(run->result, &run->options, run->table, fault);
}

bool list_paths(struct view_run *run, struct fault *fault)
{
    struct wait_graph *graph = run->result;
    struct call_tree paths = {0};
    uint32_t *path_of_node = call_tree_fold(&paths, &graph->tree, graph->trace);
    struct wait_states states = {0};
    bool done = states_sum(graph, run->options.by, path_of_node, &states, fault);
    struct arena texts = {0};
    struct lines lines = {0};
    for (size_t i = 0; i < states.list.count; i++) {
        uint32_t path = states.list.items[i].group;
        const char *name = path ? graph->trace->rows.items[paths.nodes.items[path].row].name : OUTSIDE_CALLS;
        *array_push(&lines) =
            (struct line){&states.list.items[i], {name, path_of(graph->trace, &paths, path, &texts)}};
    }
    tabulate(graph, &lines, &run->options, true, run->table);
    arena_free(&texts);
    array_free(&states.list);
    free(path_of_node);
    call_tree_free(&paths);
    return done;
}

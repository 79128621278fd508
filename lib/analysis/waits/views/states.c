/* Wait states by region or call path. */
#include "analysis/waits/states.h"

#include "analysis/waits/views/waits_views.h"
#include "base/text/path_text.h"
#include "base/text/text.h"

static const struct {
    const char *name, *phrase;
} patterns[WAIT_PATTERN_COUNT] = {
    [WAIT_LATE_RECEIVER] = {"late_receiver", "for late receivers"},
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
    const char *region, *path; /* the path is empty unless paths are kept apart */
};

static int longest_first(const void *a, const void *b)
{
    const struct line *x = a;
    const struct line *y = b;
    int order = COMPARE(y->state->time, x->state->time);
    order = order ? order : COMPARE(x->state->pattern, y->state->pattern);
    order = order ? order : strcmp(x->region, y->region);
    order = order ? order : strcmp(x->path, y->path);
    return order ? order : compare_places(&x->state->place, &y->state->place);
}

static const char *path_of(const struct wait_graph *graph, uint32_t node, struct arena *arena)
{
    struct path_text path = {0};
    while (node && path_text_add_caller(&path, row_name(graph->trace, graph_row(graph, node))))
        node = graph->tree.nodes.items[node].parent;
    const char *text = path_text_take(&path);
    text = arena_copy(arena, text, strlen(text));
    path_text_free(&path);
    return text;
}

static int64_t thread_time(const struct wait_graph *graph)
{
    int64_t time = 0;
    for (size_t i = 0; i < graph->strands.count; i++)
        if (realm_of(&graph->trace->locations.items[i]) == REALM_CPU)
            time += graph->strands.items[i].span.end - graph->strands.items[i].span.start;
    return time;
}

static void add_columns(enum view_by by, bool by_path, struct table *table)
{
    static const struct column measures[] = {
        {"wait_ns", COLUMN_TIME, COLUMN_BAR},
        {"share", COLUMN_FRACTION},
        {"waits", COLUMN_COUNT},
        {"max_wait_ns", COLUMN_TIME},
        {"wrong_order_ns", COLUMN_TIME, COLUMN_SPARSE},
    };
    view_add_place_columns(table, by);
    table_add_column(table, "pattern", COLUMN_TEXT, 0);
    table_add_column(table, "region", COLUMN_TEXT, by_path ? COLUMN_MACHINE_ONLY : 0);
    table_add_columns(table, measures, COUNT_OF(measures));
    if (by_path)
        table_add_column(table, "path", COLUMN_TEXT, 0);
}

static void add_row(const struct line *line, enum view_by by, int64_t all_time, struct table *table)
{
    const struct wait_state *state = line->state;
    view_add_place(table, by, &state->place);
    table_text(table, patterns[state->pattern].name);
    table_text(table, line->region);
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
                  worst->region, who, patterns[worst->state->pattern].phrase);
    free(who);
}

static void tabulate(const struct wait_graph *graph, const struct wait_states *states, enum view_by by,
                     bool by_path, struct table *table)
{
    struct arena paths = {0};
    ARRAY(struct line) lines = {0};
    int64_t total = 0;
    for (size_t i = 0; i < states->list.count; i++) {
        const struct wait_state *state = &states->list.items[i];
        *array_push(&lines) =
            (struct line){state, row_name(graph->trace, state->row), path_of(graph, state->node, &paths)};
        total += state->time;
    }
    array_sort(&lines, longest_first);
    int64_t all_time = thread_time(graph);
    for (size_t i = 0; i < lines.count; i++) {
        add_row(&lines.items[i], by, all_time, table);
        if (by_path)
            table_text(table, lines.items[i].path);
    }
    if (lines.count)
        add_finding(&lines.items[0], by, total, all_time, quality_is_sufficient(&graph->quality), table);
    array_free(&lines);
    arena_free(&paths);
}

static bool fill(struct feed *feed, enum view_by by, bool by_path, struct table *table, struct fault *fault)
{
    add_columns(by, by_path, table);
    struct wait_graph graph = {0};
    struct wait_states states = {0};
    bool done = graph_build(&graph, feed, STATES_NEED, fault);
    if (done) {
        states_sum(&graph, by, by_path, &states);
        tabulate(&graph, &states, by, by_path, table);
        waits_describe_basis(graph.trace, &graph.quality, table);
        done = graph_ok(&graph, fault);
    }
    array_free(&states.list);
    graph_free(&graph);
    return done;
}

bool wait_states_view(struct feed *feed, const struct view_options *options, struct table *table,
                      struct fault *fault)
{
    return fill(feed, options->by, false, table, fault);
}

bool wait_paths_view(struct feed *feed, const struct view_options *options, struct table *table,
                     struct fault *fault)
{
    return fill(feed, options->by, true, table, fault);
}

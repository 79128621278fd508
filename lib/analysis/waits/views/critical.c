/* The profile of the critical path. */
#include "analysis/waits/critical.h"

#include "analysis/waits/views/parts.h"
#include "base/text/text.h"

struct line {
    const struct critical_share *share;
    const struct activity_group *group;
    int64_t mean; /* the mean time of the group over all threads */
};

static int longest_first(const void *a, const void *b)
{
    const struct line *x = a;
    const struct line *y = b;
    int order = COMPARE(y->share->time, x->share->time);
    order = order ? order : COMPARE(x->share->group, y->share->group);
    return order ? order : compare_places(&x->share->place, &y->share->place);
}

static int64_t imbalance_of(const struct line *line)
{
    return line->group->kind == KIND_UNRECORDED ? 0 : max_i64(line->share->time - line->mean, 0);
}

static void add_columns(enum view_by by, struct table *table)
{
    static const struct column columns[] = {
        {"region", COLUMN_TEXT},  {"path_ns", COLUMN_TIME, COLUMN_BAR}, {"share", COLUMN_FRACTION},
        {"mean_ns", COLUMN_TIME}, {"imbalance_ns", COLUMN_TIME},
    };
    enum { WHOLE_RUN_COLUMNS = 2 };
    view_add_place_columns(table, by);
    table_add_columns(table, columns, COUNT_OF(columns) - (by == BY_DEFAULT ? 0 : WHOLE_RUN_COLUMNS));
}

static void add_row(const struct line *line, enum view_by by, int64_t span, struct table *table)
{
    view_add_place(table, by, &line->share->place);
    table_text(table, line->group->name);
    table_integer(table, line->share->time);
    table_real(table, (double)line->share->time / (double)span);
    if (by == BY_DEFAULT) {
        table_integer_if(table, line->group->kind != KIND_UNRECORDED, line->mean);
        table_integer_if(table, line->group->kind != KIND_UNRECORDED, imbalance_of(line));
    }
}

/* Only the program's own work can be balanced. */
static void add_imbalance(const struct line *lines, size_t count, struct table *table)
{
    const struct line *worst = NULL;
    for (const struct line *line = lines; line < lines + count; line++)
        if (line->group->kind == KIND_WORK && imbalance_of(line) > (worst ? imbalance_of(worst) : 0))
            worst = line;
    if (!worst)
        return;
    char *what = group_in_words(worst->group);
    table_finding(table, "Balancing %s could gain up to %s.", what,
                  text_duration((double)imbalance_of(worst)).text);
    free(what);
}

static void add_headline(const struct line *longest, enum view_by by, int64_t span, struct table *table)
{
    char *what = group_in_words(longest->group);
    char *where =
        by == BY_DEFAULT ? memory_printf("%s", "") : memory_printf(" on rank %u", longest->share->place.rank);
    table_finding(table, "The critical path is %s long; %s%s holds %.0f%% of it.",
                  text_duration((double)span).text, what, where,
                  100 * (double)longest->share->time / (double)span);
    free(what);
    free(where);
}

/* The path is shorter than the trace if it leads back to a thread whose records begin late. */
static void add_late_beginning(const struct wait_graph *graph, const struct critical_path *path,
                               struct table *table)
{
    static const double least_share = 0.01;
    int64_t delay = path->span.start - graph_window(graph, true).start;
    if ((double)delay > least_share * (double)(path->span.end - path->span.start))
        table_finding(table, "It begins %s into the trace, which shows nothing earlier that it waited for.",
                      text_duration((double)delay).text);
}

static void tabulate(struct view_run *run, const struct critical_path *path,
                     const struct activity_groups *groups, const struct critical_profile *profile)
{
    ARRAY(struct line) lines = {0};
    for (size_t i = 0; i < profile->shares.count; i++) {
        const struct critical_share *share = &profile->shares.items[i];
        *array_push(&lines) =
            (struct line){share, &groups->list.items[share->group],
                          profile->everywhere.items[share->group] / (int64_t)path->thread_count};
    }
    array_sort(&lines, longest_first);
    int64_t span = path->span.end - path->span.start;
    for (size_t i = 0; i < lines.count; i++) {
        add_row(&lines.items[i], run->options.by, span, run->table);
        add_site(&run->options, lines.items[i].group, run->table);
    }
    if (lines.count) {
        add_headline(lines.items, run->options.by, span, run->table);
        add_late_beginning(run->result, path, run->table);
    }
    if (lines.count && run->options.by == BY_DEFAULT)
        add_imbalance(lines.items, lines.count, run->table);
    array_free(&lines);
}

bool plan_critical_path(struct view_run *run, struct fault *fault)
{
    return plan_graph(run, GRAPH_ACTIVITIES, fault);
}

bool list_critical_path(struct view_run *run, struct fault *fault)
{
    struct wait_graph *graph = run->result;
    add_columns(run->options.by, run->table);
    add_site_column(&run->options, run->table);
    struct activity_groups groups = {0};
    struct critical_path path = {0};
    struct critical_profile profile = {0};
    activities_group(&graph->activities, graph->trace, groups_by_site(&run->options), &groups);
    bool done = critical_path_find(graph, &path, fault) &&
                critical_path_profile(graph, &path, run->options.by, &groups, &profile, fault);
    if (done) {
        tabulate(run, &path, &groups, &profile);
        waits_describe_basis(graph->trace, &graph->quality, run->table);
    }
    critical_profile_free(&profile);
    critical_path_free(&path);
    activity_groups_free(&groups);
    return done;
}

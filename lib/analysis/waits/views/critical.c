/* The profile of the critical path. */
#include "analysis/waits/critical.h"

#include "analysis/waits/views/waits_views.h"
#include "base/text/text.h"

struct line {
    const struct critical_share *share;
    const char *region;
    int64_t mean; /* over all threads */
};

static int longest_first(const void *a, const void *b)
{
    const struct line *x = a;
    const struct line *y = b;
    int order = COMPARE(y->share->time, x->share->time);
    order = order ? order : strcmp(x->region, y->region);
    return order ? order : compare_places(&x->share->place, &y->share->place);
}

static int64_t imbalance_of(const struct line *line)
{
    return line->share->row == EVT_NONE ? 0 : max_i64(line->share->time - line->mean, 0);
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
    table_text(table, line->region);
    table_integer(table, line->share->time);
    table_real(table, (double)line->share->time / (double)span);
    if (by == BY_DEFAULT) {
        table_integer_if(table, line->share->row != EVT_NONE, line->mean);
        table_integer_if(table, line->share->row != EVT_NONE, imbalance_of(line));
    }
}

static void add_findings(const struct line *lines, size_t count, enum view_by by, int64_t span,
                         struct table *table)
{
    char *where =
        by == BY_DEFAULT ? memory_printf("%s", "") : memory_printf(" on rank %u", lines[0].share->place.rank);
    table_finding(table, "The critical path is %s long; %s%s holds %.0f%% of it.",
                  text_duration((double)span).text, lines[0].region, where,
                  100 * (double)lines[0].share->time / (double)span);
    free(where);
    const struct line *worst = lines;
    for (size_t i = 1; i < count; i++)
        worst = imbalance_of(&lines[i]) > imbalance_of(worst) ? &lines[i] : worst;
    if (by == BY_DEFAULT && imbalance_of(worst))
        table_finding(table, "Balancing %s could gain up to %s.", worst->region,
                      text_duration((double)imbalance_of(worst)).text);
}

static void tabulate(const struct evt_trace *trace, const struct critical_path *path,
                     const struct critical_profile *profile, enum view_by by, struct table *table)
{
    ARRAY(struct line) lines = {0};
    for (size_t i = 0; i < profile->shares.count; i++) {
        const struct critical_share *share = &profile->shares.items[i];
        int64_t everywhere = share->row == EVT_NONE ? 0 : profile->everywhere.items[share->row];
        *array_push(&lines) =
            (struct line){share, row_name(trace, share->row), everywhere / (int64_t)path->thread_count};
    }
    array_sort(&lines, longest_first);
    int64_t span = path->span.end - path->span.start;
    for (size_t i = 0; i < lines.count; i++)
        add_row(&lines.items[i], by, span, table);
    if (lines.count)
        add_findings(lines.items, lines.count, by, span, table);
    array_free(&lines);
}

bool critical_path_view(struct feed *feed, const struct view_options *options, struct table *table,
                        struct fault *fault)
{
    add_columns(options->by, table);
    struct critical_path path = {0};
    struct critical_profile profile = {0};
    bool done = critical_path_find(feed, &path, fault) &&
                (!path.leg_count || critical_path_profile(&path, feed, options->by, &profile, fault));
    if (done) {
        tabulate(feed_trace(feed), &path, &profile, options->by, table);
        waits_describe_basis(feed_trace(feed), &path.quality, table);
    }
    critical_profile_free(&profile);
    critical_path_free(&path);
    return done;
}

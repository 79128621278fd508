/* The causes of waiting: by rank and region, or by rank with its lateness. */
#include "analysis/waits/causes.h"

#include "base/text.h"
#include "report/waits_views.h"

static const struct column region_columns[] = {
    {"rank", COLUMN_ID},        {"region", COLUMN_TEXT},    {"caused_ns", COLUMN_TIME, COLUMN_BAR},
    {"share", COLUMN_FRACTION}, {"direct_ns", COLUMN_TIME}, {"indirect_ns", COLUMN_TIME, COLUMN_SPARSE},
};

static const struct column rank_columns[] = {
    {"rank", COLUMN_ID},
    {"caused_ns", COLUMN_TIME, COLUMN_BAR},
    {"share", COLUMN_FRACTION},
    {"wait_ns", COLUMN_TIME},
    {"operations", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
    {"mean_lateness_ns", COLUMN_TIME},
    {"max_lateness_ns", COLUMN_TIME},
    {"differential_lateness_ns", COLUMN_TIME},
};

struct line {
    uint32_t rank;
    const char *region; /* empty in a line for a whole rank */
    int64_t caused, direct;
    const struct lateness *lateness;
};

/* An ARRAY with a name. */
struct lines {
    struct line *items;
    size_t count, capacity;
};

static int most_first(const void *a, const void *b)
{
    const struct line *x = a;
    const struct line *y = b;
    if (x->caused != y->caused)
        return COMPARE(y->caused, x->caused);
    return x->rank != y->rank ? COMPARE(x->rank, y->rank) : strcmp(x->region, y->region);
}

static void list_regions(const struct evt_trace *trace, const struct wait_causes *causes, struct lines *lines)
{
    for (size_t i = 0; i < causes->list.count; i++) {
        const struct wait_cause *cause = &causes->list.items[i];
        if (cause->direct + cause->indirect)
            *array_push(lines) = (struct line){cause->rank, row_name(trace, cause->row),
                                               cause->direct + cause->indirect, cause->direct};
    }
    array_sort(lines, most_first);
}

static void list_ranks(const struct wait_causes *causes, struct lines *lines)
{
    struct map places = {0};
    for (size_t i = 0; i < causes->latenesses.count; i++) {
        const struct lateness *lateness = &causes->latenesses.items[i];
        map_number(&places, lateness->rank);
        *array_push(lines) = (struct line){.rank = lateness->rank, .region = "", .lateness = lateness};
    }
    for (size_t i = 0; i < causes->list.count; i++) {
        const struct wait_cause *cause = &causes->list.items[i];
        uint32_t place = map_get(&places, cause->rank);
        if (place < lines->count)
            lines->items[place].caused += cause->direct + cause->indirect;
    }
    array_sort(lines, most_first);
    map_free(&places);
}

static void add_row(const struct line *line, int64_t total, struct table *table)
{
    const struct lateness *lateness = line->lateness;
    table_integer(table, line->rank);
    if (!lateness)
        table_text(table, line->region);
    table_integer(table, line->caused);
    table_real(table, (double)line->caused / (double)total);
    if (lateness) {
        table_integer(table, lateness->waited);
        table_integer(table, lateness->operations);
        table_real(table, (double)lateness->sum / (double)lateness->operations);
        table_integer_if(table, lateness->operations > 0, lateness->most);
        table_integer_if(table, lateness->operations > 0, lateness->differential);
    } else {
        table_integer(table, line->direct);
        table_integer(table, line->caused - line->direct);
    }
}

static void tabulate(const struct evt_trace *trace, const struct wait_causes *causes, bool by_rank,
                     struct table *table)
{
    struct lines lines = {0};
    if (by_rank)
        list_ranks(causes, &lines);
    else
        list_regions(trace, causes, &lines);
    int64_t total = 0;
    for (size_t i = 0; i < lines.count; i++)
        total += lines.items[i].caused;
    for (size_t i = 0; i < lines.count; i++)
        add_row(&lines.items[i], total, table);
    if (total)
        table_finding(table, "Rank %u%s%s caused %s of waiting, %.0f%% of it all.", lines.items[0].rank,
                      by_rank ? "" : "'s excess time in ", lines.items[0].region,
                      text_duration((double)lines.items[0].caused).text,
                      100 * (double)lines.items[0].caused / (double)total);
    array_free(&lines);
}

bool wait_causes_view(struct feed *feed, const struct view_options *options, struct table *table,
                      struct fault *fault)
{
    if (options->by == BY_THREAD)
        return fail_usage(fault, "causes are summed by rank, not by thread");
    bool by_rank = options->by == BY_RANK;
    table_add_columns(table, by_rank ? rank_columns : region_columns,
                      by_rank ? COUNT_OF(rank_columns) : COUNT_OF(region_columns));
    struct wait_graph graph = {0};
    struct wait_causes causes = {0};
    bool done = graph_build(&graph, feed, CAUSES_NEED, fault) && causes_find(&graph, &causes, fault) &&
                (!by_rank || lateness_find(&graph, &causes, fault));
    if (done && quality_has_pairs(&graph.quality))
        tabulate(graph.trace, &causes, by_rank, table);
    if (done)
        waits_describe_basis(graph.trace, &graph.quality, table);
    causes_free(&causes);
    graph_free(&graph);
    return done;
}

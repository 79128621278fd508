/* The tables of a variance result. */
#include "analysis/variance/views/variance_report.h"

static const char *const fragment_kind_names[FRAGMENT_KIND_COUNT] = {"computation", "communication", "io"};

void variance_findings_table(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"ranks", COLUMN_LIST},    {"start_ns", COLUMN_MOMENT},
        {"end_ns", COLUMN_MOMENT}, {"performance", COLUMN_FRACTION},
        {"lost_ns", COLUMN_TIME},  {"max_rank_lost_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"kind", COLUMN_TEXT},     {"factor", COLUMN_TEXT, COLUMN_SPARSE},
        {"edge", COLUMN_TEXT},     {"edge_lost_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"cause", COLUMN_TEXT},
    };
    if (!table->columns.count)
        table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < result->findings.count; i++) {
        const struct finding *finding = &result->findings.items[i];
        const struct edge_loss *worst = finding->edges.count ? finding->edges.items : NULL;
        table_list(table, finding->ranks.items, finding->ranks.count);
        table_integer(table, finding->period.start);
        table_integer(table, finding->period.end);
        table_real(table, performance_of(finding->covered, finding->lost));
        table_integer(table, finding->lost);
        table_integer(table, finding->most_lost);
        table_text(table, fragment_kind_names[finding->kind]);
        table_text(table, finding->factors.count   ? finding->factors.items[0].counter
                          : finding->was_suspended ? "suspension"
                                                   : NULL);
        table_text(table, worst ? worst->edge->name : NULL);
        table_integer_if(table, worst != NULL, worst ? worst->lost : 0);
        table_text(table, finding->is_imbalance ? "imbalance" : "slowdown");
    }
}

static void add_cell(void *context, size_t row, struct table *table)
{
    const struct variance_result *result = context;
    const struct heat_map *map = &result->kinds[0].map;
    size_t kind = 0;
    for (; kind + 1 < FRAGMENT_KIND_COUNT && row >= map->rows * map->bins; map = &result->kinds[++kind].map)
        row -= map->rows * map->bins;
    struct evt_span bin = heat_bin(map, row % map->bins);
    table_name(table, fragment_kind_names[kind]);
    table_integer(table, result->ranks.items[row / map->bins]);
    table_integer(table, (int64_t)(row % map->bins));
    table_integer(table, bin.start);
    table_integer(table, bin.end);
    table_real(table, performance_of(map->cells[row].covered, map->cells[row].lost));
    table_integer(table, map->cells[row].covered);
    table_integer(table, map->cells[row].lost);
}

static void list_map(struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT},       {"rank", COLUMN_ID},       {"bin", COLUMN_ID},
        {"start_ns", COLUMN_MOMENT}, {"end_ns", COLUMN_MOMENT}, {"performance", COLUMN_FRACTION, COLUMN_BAR},
        {"covered_ns", COLUMN_TIME}, {"lost_ns", COLUMN_TIME},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    size_t cells = 0;
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++)
        cells += result->kinds[kind].map.rows * result->kinds[kind].map.bins;
    table_defer_rows(table, cells, add_cell, result);
}

static int most_lost_first(const void *a, const void *b)
{
    const struct edge_result *x = a;
    const struct edge_result *y = b;
    int order = COMPARE(y->lost, x->lost);
    order = order ? order : COMPARE(y->time, x->time);
    order = order ? order : strcmp(x->name, y->name);
    return order ? order : COMPARE(y->fragments, x->fragments);
}

static void list_edges(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"lost_ns", COLUMN_TIME, COLUMN_BAR},
        {"performance", COLUMN_FRACTION},
        {"time_ns", COLUMN_TIME},
        {"covered_ns", COLUMN_TIME},
        {"fragments", COLUMN_COUNT},
        {"clusters", COLUMN_COUNT},
        {"kind", COLUMN_TEXT},
        {"edge", COLUMN_TEXT},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    ARRAY(struct edge_result) edges = {0};
    for (size_t i = 0; i < result->edges.count; i++)
        *array_push(&edges) = result->edges.items[i];
    array_sort(&edges, most_lost_first);
    for (size_t i = 0; i < edges.count; i++) {
        const struct edge_result *edge = &edges.items[i];
        table_integer(table, edge->lost);
        table_real(table, performance_of(edge->covered, edge->lost));
        table_integer(table, edge->time);
        table_integer(table, edge->covered);
        table_integer(table, edge->fragments);
        table_integer(table, edge->clusters);
        table_text(table, fragment_kind_names[edge->kind]);
        table_text(table, edge->name);
    }
    array_free(&edges);
}

static void list_coverage(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT},       {"coverage", COLUMN_FRACTION, COLUMN_BAR},
        {"covered_ns", COLUMN_TIME}, {"counted_ns", COLUMN_TIME},
        {"time_ns", COLUMN_TIME},    {"performance", COLUMN_FRACTION},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < FRAGMENT_KIND_COUNT; i++) {
        const struct kind_result *kind = &result->kinds[i];
        if (!kind->time)
            continue;
        table_text(table, fragment_kind_names[i]);
        table_real(table, (double)kind->covered / (double)result->thread_time);
        table_integer(table, kind->covered);
        table_integer(table, kind->counted);
        table_integer(table, kind->time);
        table_real(table, performance_of(kind->covered, kind->lost));
    }
}

static bool plan(struct view_run *run, struct fault *fault)
{
    (void)fault;
    struct variance *variance = view_keep(run, sizeof *variance, variance_free);
    variance->options = run->options.particular ? run->options.particular : &variance_defaults;
    return view_add_pass(run, variance_pass(variance));
}

/* Every view starts with the findings in words. */
static struct variance_result *described(struct view_run *run)
{
    struct variance_result *result = &((struct variance *)run->result)->result;
    variance_describe(run->trace, result, run->table);
    return result;
}

static bool tabulate_findings(struct view_run *run, struct fault *fault)
{
    (void)fault;
    variance_findings_table(described(run), run->table);
    return true;
}

static bool tabulate_map(struct view_run *run, struct fault *fault)
{
    (void)fault;
    list_map(described(run), run->table);
    return true;
}

static bool tabulate_edges(struct view_run *run, struct fault *fault)
{
    (void)fault;
    list_edges(described(run), run->table);
    return true;
}

static bool tabulate_coverage(struct view_run *run, struct fault *fault)
{
    (void)fault;
    list_coverage(described(run), run->table);
    return true;
}

const struct view variance_views[] = {
    {"findings", "slow periods and steady imbalance, worst first", 0, "", plan, tabulate_findings,
     variance_draw},
    {"map", "performance by rank and time", 0, "", plan, tabulate_map, variance_draw, variance_sketch},
    {"edges", "the time lost between each pair of calls", 0, "", plan, tabulate_edges, variance_draw},
    {"coverage", "how much of the run could be compared", 0, "", plan, tabulate_coverage, variance_draw},
    {0},
};

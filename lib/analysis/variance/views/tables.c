/* The tables of a variance result. */
#include "analysis/variance/views/variance_report.h"

const char *const fragment_kind_names[FRAGMENT_KIND_COUNT] = {"computation", "communication", "io"};

static void add_columns_once(struct table *table, const struct column *columns, size_t count)
{
    if (!table->columns.count)
        table_add_columns(table, columns, count);
}

void variance_findings_table(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"ranks", COLUMN_LIST},    {"start_ns", COLUMN_MOMENT},
        {"end_ns", COLUMN_MOMENT}, {"performance", COLUMN_FRACTION},
        {"lost_ns", COLUMN_TIME},  {"max_rank_lost_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
        {"kind", COLUMN_TEXT},     {"factor", COLUMN_TEXT, COLUMN_SPARSE},
        {"edge", COLUMN_TEXT},     {"edge_lost_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    };
    add_columns_once(table, columns, COUNT_OF(columns));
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
    }
}

void variance_map_table(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT},       {"rank", COLUMN_ID},       {"bin", COLUMN_ID},
        {"start_ns", COLUMN_MOMENT}, {"end_ns", COLUMN_MOMENT}, {"performance", COLUMN_FRACTION, COLUMN_BAR},
        {"covered_ns", COLUMN_TIME}, {"lost_ns", COLUMN_TIME},
    };
    add_columns_once(table, columns, COUNT_OF(columns));
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++) {
        const struct heat_map *map = &result->kinds[kind].map;
        for (size_t i = 0; i < map->rows * map->bins; i++) {
            struct evt_span bin = heat_bin(map, i % map->bins);
            table_text(table, fragment_kind_names[kind]);
            table_integer(table, result->ranks.items[i / map->bins]);
            table_integer(table, (int64_t)(i % map->bins));
            table_integer(table, bin.start);
            table_integer(table, bin.end);
            table_real(table, performance_of(map->cells[i].covered, map->cells[i].lost));
            table_integer(table, map->cells[i].covered);
            table_integer(table, map->cells[i].lost);
        }
    }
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

void variance_edges_table(const struct variance_result *result, struct table *table)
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
    add_columns_once(table, columns, COUNT_OF(columns));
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

void variance_coverage_table(const struct variance_result *result, struct table *table)
{
    static const struct column columns[] = {
        {"kind", COLUMN_TEXT},       {"coverage", COLUMN_FRACTION, COLUMN_BAR},
        {"covered_ns", COLUMN_TIME}, {"counted_ns", COLUMN_TIME},
        {"time_ns", COLUMN_TIME},    {"performance", COLUMN_FRACTION},
    };
    add_columns_once(table, columns, COUNT_OF(columns));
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

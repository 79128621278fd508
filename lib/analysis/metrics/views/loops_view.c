/* Iterations as a table: a row per loop, or per loop and part of the run. */
#include "analysis/metrics/loops.h"
#include "analysis/metrics/views/metrics_views.h"
#include "base/text/text.h"
#include "engine/bins.h"

static const double NANOSECONDS_PER_SECOND = 1e9;

static void add_columns(struct table *table, const struct view_options *options)
{
    static const struct column of_bins[] = {
        {"bin", COLUMN_ID}, {"start_ns", COLUMN_MOMENT}, {"end_ns", COLUMN_MOMENT, COLUMN_MACHINE_ONLY}};
    static const struct column of_runs[] = {{"runs", COLUMN_COUNT, COLUMN_SPARSE},
                                            {"longest_run", COLUMN_COUNT, COLUMN_SPARSE}};
    const struct column of_all[] = {
        {"iterations", COLUMN_COUNT}, {"time_ns", COLUMN_TIME},
        {"min_ns", COLUMN_TIME},      {"mean_ns", COLUMN_TIME},
        {"max_ns", COLUMN_TIME},      {"per_second", COLUMN_REAL, options->bins ? COLUMN_BAR : 0},
    };
    view_add_place_columns(table, options->by);
    table_add_column(table, "name", COLUMN_TEXT, 0);
    table_add_column(table, "kind", COLUMN_TEXT, 0);
    table_add_columns(table, options->bins ? of_bins : of_runs,
                      options->bins ? COUNT_OF(of_bins) : COUNT_OF(of_runs));
    table_add_columns(table, of_all, COUNT_OF(of_all));
}

static void add_row(struct table *table, enum view_by by, const struct bins *bins, const struct loop_row *row)
{
    view_add_place(table, by, &row->place);
    table_text(table, row->name);
    table_text(table, loop_kind_names[row->kind]);
    if (bins->count) {
        table_integer(table, row->bin);
        table_integer(table, bins_edge(bins, row->bin));
        table_integer(table, bins_edge(bins, row->bin + 1));
    } else {
        table_integer_if(table, row->kind == LOOP_MARKED, row->runs);
        table_integer_if(table, row->kind == LOOP_MARKED, row->longest_run);
    }
    table_integer(table, row->iterations);
    table_integer(table, row->time);
    table_integer(table, row->shortest);
    table_real(table, (double)row->time / (double)row->iterations);
    table_integer(table, row->longest);
    table_real(table, NANOSECONDS_PER_SECOND * (double)row->iterations / (double)row->time);
}

bool loops_view(struct feed *feed, const struct view_options *options, struct table *table,
                struct fault *fault)
{
    struct loop_options chosen = {options->by, (uint32_t)options->bins, options->regions,
                                  options->region_count};
    struct loops loops = {0};
    bool done = metrics_check_bins(options, fault) && loops_of(feed, &chosen, &loops, fault);
    struct bins bins = {feed_trace(feed)->span, chosen.bins};
    add_columns(table, options);
    for (size_t i = 0; i < loops.rows.count; i++)
        add_row(table, options->by, &bins, &loops.rows.items[i]);
    if (loops.incomplete)
        table_remark(table, "left out %s iterations, or pieces of them, that lack a beginning or an end",
                     text_count(loops.incomplete).text);
    else if (!loops.rows.count)
        metrics_explain_lack(
            feed,
            options->region_count
                ? "the trace has no calls of that region"
                : "the trace marks no loop iterations; --region NAME takes a region's calls as "
                  "iterations, and evt-pattern finds one that repeats",
            table);
    array_free(&loops.rows);
    return done;
}

/* The view of iterations. It has a row for each loop, or for each loop and part of the run. */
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
    table_integer(table, row->lengths.count);
    table_integer(table, row->lengths.sum);
    table_integer(table, row->lengths.min);
    table_real(table, (double)row->lengths.sum / (double)row->lengths.count);
    table_integer(table, row->lengths.max);
    table_real(table, NANOSECONDS_PER_SECOND * (double)row->lengths.count / (double)row->lengths.sum);
}

bool loops_plan(struct view_run *run, struct fault *fault)
{
    struct loops *loops = view_keep(run, sizeof *loops, loops_free);
    *loops = (struct loops){run->options.by, (uint32_t)run->options.bins};
    return view_check_bins(&run->options, fault) &&
           view_choose_regions(&run->options, &loops->regions, fault) &&
           view_add_pass(run, loops_pass(loops));
}

bool loops_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct loops *loops = run->result;
    const struct loop_row *rows = loops->rows.items;
    struct bins bins = {run->trace->span, loops->bins};
    add_columns(run->table, &run->options);
    for (size_t i = 0; i < loops->rows.count; i++)
        add_row(run->table, loops->by, &bins, &rows[i]);
    if (loops->incomplete)
        table_remark(run->table, "left out %s iterations, or pieces of them, that lack a beginning or an end",
                     text_count(loops->incomplete).text);
    else if (!loops->rows.count && loops->regions.list.count)
        view_explain_lack(run, "the trace has no calls of that region");
    else if (!loops->rows.count)
        view_explain_lack(run, "the trace marks no loop iterations; --region NAME takes a region's calls as "
                               "iterations, and evt-pattern finds one that repeats");
    return true;
}

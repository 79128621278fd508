#include "analysis/report/sections.h"

#include "analysis/comm/views/comm_views.h"
#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/report/timeline.h"
#include "analysis/variance/views/variance_report.h"

enum { PROFILE_ROWS = 500, USUAL_ROWS = 64, FLAME_BYTES = 1000 * 1000 };

static void write_table(const struct table *table, size_t most_rows, struct output *output)
{
    if (!table_row_count(table))
        return;
    html_words(output, table);
    html_table(output, table, most_rows);
}

static void write_picture(struct results *results, struct table *table, view_painter *draw,
                          struct output *output)
{
    if (!table_row_count(table))
        return;
    html_words(output, table);
    draw(&(struct view_run){.options = results->options, .table = table}, output);
}

static void write_timeline(struct results *results, struct output *output)
{
    if (results->overview.bands.count)
        page_write_timeline(results->trace, &results->overview, output);
}

static void write_flame(struct results *results, struct output *output)
{
    if (results->cct.total <= 0)
        return;
    html_words(output, &results->tree);
    cct_write_flame_within(&results->cct, FLAME_BYTES, output);
}

static void write_profile(struct results *results, struct output *output)
{
    write_table(&results->profile, PROFILE_ROWS, output);
}

static void write_time_profile(struct results *results, struct output *output)
{
    if (table_row_count(&results->time))
        time_draw(&results->time_run, output);
}

static void write_efficiency(struct results *results, struct output *output)
{
    write_table(&results->efficiency, USUAL_ROWS, output);
}

static void write_imbalance(struct results *results, struct output *output)
{
    write_table(&results->imbalance, USUAL_ROWS, output);
}

static void write_waits(struct results *results, struct output *output)
{
    write_table(&results->waits, USUAL_ROWS, output);
}

static void write_matrix(struct results *results, struct output *output)
{
    write_picture(results, &results->matrix, view_named(comm_views, "matrix")->draw, output);
}

static void write_variance(struct results *results, struct output *output)
{
    bool has_coverage = false;
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++)
        has_coverage |= results->variance.kinds[kind].covered > 0;
    if (!has_coverage)
        return;
    html_words(output, &results->slow_periods);
    variance_draw(&results->variance_run, output);
    html_table(output, &results->slow_periods, USUAL_ROWS);
}

static void write_gpu(struct results *results, struct output *output)
{
    write_table(&results->gpu_usage, USUAL_ROWS, output);
    html_table(output, &results->gpu_work, USUAL_ROWS);
}

static void write_openmp(struct results *results, struct output *output)
{
    write_table(&results->openmp, USUAL_ROWS, output);
}

static void write_io(struct results *results, struct output *output)
{
    write_table(&results->io, USUAL_ROWS, output);
}

static void write_history(struct results *results, struct output *output)
{
    write_table(&results->history, USUAL_ROWS, output);
}

const struct section page_sections[] = {
    {"timeline", "Timeline", {"evt-filter", NULL, "evt2perfetto -o window.pftrace"}, write_timeline},
    {"flame", "Flame graph", {"evt-cct"}, write_flame},
    {"profile", "Profile", {"evt-metrics"}, write_profile},
    {"time", "Over time", {"evt-metrics --view time"}, write_time_profile},
    {"efficiency", "Efficiency", {"evt-metrics --view efficiency"}, write_efficiency},
    {"imbalance", "Imbalance", {"evt-metrics --view imbalance"}, write_imbalance},
    {"waits", "Waiting", {"evt-waits"}, write_waits},
    {"matrix", "Messages", {"evt-comm"}, write_matrix},
    {"variance", "Variance", {"evt-variance"}, write_variance},
    {"gpu", "GPU", {"evt-metrics --view gpu"}, write_gpu},
    {"openmp", "OpenMP", {"evt-metrics --view openmp"}, write_openmp},
    {"io", "I/O", {"evt-metrics --view io"}, write_io},
    {"history", "History", {"evt-info"}, write_history},
    {0},
};

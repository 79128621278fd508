#include "analysis/report/sections.h"

#include "analysis/metrics/views/metrics_views.h"
#include "analysis/profile/views/cct_report.h"
#include "analysis/report/matrix.h"
#include "analysis/report/timeline.h"
#include "analysis/variance/views/variance_report.h"
#include "base/text/text.h"

enum { TABLE_BYTES = 200 * 1000, FLAME_BYTES = 800 * 1000, MATRIX_BYTES = 1400 * 1000 };

static void write_table(struct section_body *body)
{
    if (!table_row_count(body->table))
        return;
    html_words(&body->output, body->table, body->said);
    html_table(&body->output, body->table, TABLE_BYTES);
}

static void write_timeline(struct section_body *body)
{
    if (body->results->overview.bands.count)
        page_write_timeline(body->results, body->room, &body->output);
}

static void write_flame(struct section_body *body)
{
    if (body->results->cct.total <= 0)
        return;
    html_words(&body->output, body->table, body->said);
    cct_write_flame_within(&body->results->cct, FLAME_BYTES, &body->results->palette, &body->output);
}

static void write_time_profile(struct section_body *body)
{
    if (table_row_count(body->table))
        time_draw(results_run(body->results, body->table), &body->output);
}

static void write_ranks(struct section_body *body)
{
    struct table *table = body->table;
    struct fault unused = {0};
    if (!table_row_count(table) || !table_sort(table, "useful_ns", &unused))
        return;
    size_t rank = table_find_column(table, "rank"), useful = table_find_column(table, "useful_ns");
    size_t last = table_row_count(table) - 1;
    output_printf(
        &body->output,
        "<p class=\"words\">The busiest is rank %.0f, with %s outside MPI. The least busy is rank %.0f, "
        "with %s.</p>\n",
        cell_number(table_cell(table, 0, rank)),
        text_duration(cell_number(table_cell(table, 0, useful))).text,
        cell_number(table_cell(table, last, rank)),
        text_duration(cell_number(table_cell(table, last, useful))).text);
    write_table(body);
}

static void write_matrix(struct section_body *body)
{
    if (!table_row_count(body->table))
        return;
    html_words(&body->output, body->table, body->said);
    page_write_matrix(results_run(body->results, body->table)->result, MATRIX_BYTES, &body->output);
}

static void write_variance(struct section_body *body)
{
    bool has_coverage = false;
    for (size_t kind = 0; kind < FRAGMENT_KIND_COUNT; kind++)
        has_coverage |= body->results->variance.kinds[kind].covered > 0;
    if (!has_coverage)
        return;
    html_words(&body->output, body->table, body->said);
    variance_draw(results_run(body->results, body->table), &body->output);
    html_table(&body->output, body->table, TABLE_BYTES);
}

#define TABLE(name) offsetof(struct results, name)

const struct section page_sections[] = {
    {"timeline",
     "Timeline",
     {"evt-filter", NULL, "evt2perfetto -o window.pftrace"},
     TABLE(time),
     write_timeline},
    {"flame", "Flame graph", {"evt-cct"}, TABLE(tree), write_flame, "Times and calls"},
    {"profile",
     "Profile",
     {"evt-metrics"},
     TABLE(profile),
     write_table,
     "Calls, and inclusive and exclusive times,"},
    {"time", "Over time", {"evt-metrics --view time"}, TABLE(time), write_time_profile},
    {"steps", "Steps", {"evt-metrics --view steps"}, TABLE(steps), write_table},
    {"efficiency", "Efficiency", {"evt-metrics --view efficiency"}, TABLE(efficiency), write_table},
    {"ranks", "Ranks", {"evt-metrics --view efficiency --by rank"}, TABLE(rank_times), write_ranks},
    {"imbalance", "Imbalance", {"evt-metrics --view imbalance"}, TABLE(imbalance), write_table},
    {"waits", "Waiting", {"evt-waits"}, TABLE(waits), write_table, "Waiting times and counts"},
    {"matrix", "Messages", {"evt-comm"}, TABLE(matrix), write_matrix},
    {"variance", "Variance", {"evt-variance"}, TABLE(slow_periods), write_variance},
    {"gpu", "GPUs", {"evt-metrics --view gpu --by device"}, TABLE(gpu_usage), write_table},
    {"gpu-idle", "Idle GPUs", {"evt-metrics --view gpu-idle"}, TABLE(gpu_idle), write_table, "Times"},
    {"launches", "Launches", {"evt-metrics --view gpu"}, TABLE(gpu_work), write_table, "Times and counts"},
    {"kernels",
     "Kernels",
     {"evt-metrics --view gpu --group kernel"},
     TABLE(kernels),
     write_table,
     "Times and counts"},
    {"openmp",
     "OpenMP",
     {"evt-metrics --view openmp"},
     TABLE(openmp),
     write_table,
     "Calls, work and barrier times"},
    {"io", "I/O", {"evt-metrics --view io"}, TABLE(io), write_table, "Counts, bytes and times"},
    {"history", "History", {"evt-info"}, TABLE(history), write_table},
    {0},
};

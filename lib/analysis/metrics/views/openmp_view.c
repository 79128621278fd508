/* OpenMP work and waiting as a table. */
#include "analysis/metrics/openmp.h"
#include "analysis/metrics/views/metrics_views.h"

static void add_columns(struct table *table, enum view_by by)
{
    unsigned of_teams = by == BY_THREAD ? COLUMN_MACHINE_ONLY : 0;
    const struct column columns[] = {
        {"region", COLUMN_TEXT},
        {"threads", COLUMN_COUNT, of_teams},
        {"calls", COLUMN_COUNT, COLUMN_SPARSE},
        {"work_ns", COLUMN_TIME},
        {"barrier_ns", COLUMN_TIME},
        {"min_work_ns", COLUMN_TIME, of_teams},
        {"max_work_ns", COLUMN_TIME, of_teams},
        {"efficiency", COLUMN_FRACTION, COLUMN_BAR},
    };
    view_add_place_columns(table, by);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void add_row(struct table *table, enum view_by by, const struct openmp_row *row)
{
    view_add_place(table, by, &row->place);
    table_text(table, row->name);
    table_integer(table, row->threads);
    table_integer(table, row->calls);
    table_integer(table, row->work);
    table_integer(table, row->barrier);
    table_integer(table, row->min_work);
    table_integer(table, row->max_work);
    table_real(table, (double)row->work / ((double)row->work + (double)row->barrier));
}

bool openmp_view(struct feed *feed, const struct view_options *options, struct table *table,
                 struct fault *fault)
{
    struct openmp_times times = {0};
    bool done = openmp_times_of(feed, options->by, &times, fault);
    add_columns(table, options->by);
    double work = 0, barrier = 0;
    for (size_t i = 0; i < times.rows.count; i++) {
        add_row(table, options->by, &times.rows.items[i]);
        work += (double)times.rows.items[i].work;
        barrier += (double)times.rows.items[i].barrier;
    }
    if (work + barrier > 0)
        table_finding(table, "%.1f%% of the time in OpenMP constructs is work.",
                      100 * work / (work + barrier));
    if (!times.rows.count)
        table_remark(table, "the trace has no OpenMP regions; record them with Score-P's --thread=omp, "
                            "Caliper's trace.openmp or EZTrace's ompt module");
    array_free(&times.rows);
    return done;
}

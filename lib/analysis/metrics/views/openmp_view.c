/* The view of work and waiting in OpenMP constructs. */
#include "analysis/metrics/openmp.h"

#include <math.h>

#include "analysis/metrics/views/metrics_views.h"
#include "base/text/text.h"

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

static void add_row(struct table *table, enum view_by by, const struct openmp_row *row, bool shows_work)
{
    view_add_place(table, by, &row->place);
    table_text(table, row->name);
    table_integer(table, row->work.count);
    table_integer(table, row->calls);
    table_integer_if(table, shows_work, row->work.sum);
    table_integer(table, row->barrier);
    table_integer_if(table, shows_work, row->work.min);
    table_integer_if(table, shows_work, row->work.max);
    table_real(table,
               shows_work ? (double)row->work.sum / ((double)row->work.sum + (double)row->barrier) : NAN);
}

bool openmp_plan(struct view_run *run, struct fault *fault)
{
    (void)fault;
    struct openmp_times *times = view_keep(run, sizeof *times, openmp_times_free);
    times->by = run->options.by;
    return view_add_pass(run, openmp_pass(times));
}

bool openmp_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct openmp_times *times = run->result;
    const struct openmp_row *rows = times->rows.items;
    struct table *table = run->table;
    add_columns(table, times->by);
    double work = 0, barrier = 0;
    for (size_t i = 0; i < times->rows.count; i++) {
        work += (double)rows[i].work.sum;
        barrier += (double)rows[i].barrier;
    }
    for (size_t i = 0; i < times->rows.count; i++)
        add_row(table, times->by, &rows[i], work > 0);
    if (work > 0)
        table_finding(table, "%.1f%% of the time in OpenMP constructs is work.",
                      100 * work / (work + barrier));
    else if (barrier > 0)
        table_finding(table,
                      "The threads wait %s in OpenMP. The trace does not show the constructs in which "
                      "they work; --view efficiency compares the waiting with all their time.",
                      text_duration(barrier).text);
    if (!times->rows.count)
        table_remark(table, "the trace has no OpenMP regions; record them with Score-P's --thread=omp, "
                            "Caliper's trace.openmp or EZTrace's ompt module");
    return true;
}

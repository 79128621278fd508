/* The view of idle time. */
#include <math.h>

#include "analysis/metrics/idle.h"
#include "analysis/metrics/views/metrics_views.h"
#include "engine/call_site.h"

static void add_columns(struct table *table, enum view_by by)
{
    const struct column columns[] = {
        {"threads", COLUMN_COUNT, by == BY_THREAD ? COLUMN_MACHINE_ONLY : 0},
        {"lifetime_ns", COLUMN_TIME},
        {"gap_ns", COLUMN_TIME},
        {"idle_region_ns", COLUMN_TIME},
        {"mpi_wait_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"idle_ns", COLUMN_TIME},
        {"idle_share", COLUMN_FRACTION, COLUMN_BAR},
        {"outside_calls_ns", COLUMN_TIME, COLUMN_SPARSE},
    };
    view_add_place_columns(table, by);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void add_row(const struct view_run *run, enum view_by by, const struct idle_row *row)
{
    struct table *table = run->table;
    bool has_timeline = !(run->trace->flags & EVT_PROFILE);
    int64_t idle = row->gaps + row->regions + (run->options.mpi_waits ? row->mpi_waits : 0);
    view_add_place(table, by, &row->place);
    table_integer(table, row->threads);
    table_integer(table, row->lifetime);
    table_integer_if(table, has_timeline, row->gaps);
    table_integer(table, row->regions);
    table_integer(table, row->mpi_waits);
    table_integer(table, idle);
    table_real(table, row->lifetime ? (double)idle / (double)row->lifetime : NAN);
    table_integer_if(table, has_timeline, row->computing);
}

bool idle_plan(struct view_run *run, struct fault *fault)
{
    struct idle_times *times = view_keep(run, sizeof *times, idle_times_free);
    times->by = run->options.by == BY_DEFAULT ? BY_RANK : run->options.by;
    return view_choose_regions(&run->options, &times->regions, fault) && view_add_pass(run, idle_pass(times));
}

bool idle_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct idle_times *times = run->result;
    const struct idle_row *rows = times->rows.items;
    bool has_mpi_waits = false, computes = false;
    add_columns(run->table, times->by);
    for (size_t i = 0; i < times->rows.count; i++) {
        add_row(run, times->by, &rows[i]);
        has_mpi_waits |= rows[i].mpi_waits > 0;
        computes |= rows[i].computing > 0;
    }
    if (computes)
        table_finding(run->table, "On threads that call MPI, the time outside calls is computation.");
    if (has_mpi_waits && !run->options.mpi_waits)
        table_finding(run->table, "MPI waits are not counted as idle; --mpi-waits adds them.");
    if (!times->rows.count)
        table_remark(run->table,
                     "the trace has no calls on CPU threads; --view gpu --by rank has the idle time of GPUs");
    if (evt_find_metadata(run->trace, EVT_NONE, KEY_CHOSEN_CALLS))
        table_remark(run->table, "a filter has kept only some calls, so the gaps hold all the others");
    return true;
}

/* Idle time as a table. */
#include <math.h>

#include "analysis/metrics/idle.h"
#include "analysis/metrics/views/metrics_views.h"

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
    };
    view_add_place_columns(table, by);
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void add_row(struct table *table, enum view_by by, const struct idle_row *row, bool has_timeline)
{
    view_add_place(table, by, &row->place);
    table_integer(table, row->threads);
    table_integer(table, row->lifetime);
    table_integer_if(table, has_timeline, row->gaps);
    table_integer(table, row->regions);
    table_integer(table, row->mpi_waits);
    table_integer(table, row->idle);
    table_real(table, row->lifetime ? (double)row->idle / (double)row->lifetime : NAN);
}

static void add_words(struct table *table, const struct idle_times *times, bool counts_mpi_waits)
{
    bool has_mpi_waits = false;
    for (size_t i = 0; i < times->rows.count; i++)
        has_mpi_waits |= times->rows.items[i].mpi_waits > 0;
    if (has_mpi_waits && !counts_mpi_waits)
        table_finding(table, "MPI waits are not counted as idle; --mpi-waits adds them.");
    if (!times->rows.count)
        table_remark(table,
                     "the trace has no calls on CPU threads; --view gpu --by rank has the idle time of GPUs");
    if (times->has_only_mpi_calls)
        table_remark(table, "only MPI and I/O calls were recorded, so the gaps between them are computation");
    if (times->has_recording_gaps)
        table_remark(table, "recording was off for a while, and that time may be among the gaps");
}

bool idle_view(struct feed *feed, const struct view_options *options, struct table *table,
               struct fault *fault)
{
    enum view_by by = options->by == BY_THREAD ? BY_THREAD : BY_RANK;
    struct idle_options chosen = {by, options->regions, options->region_count, options->mpi_waits};
    struct idle_times times = {0};
    bool done = idle_times_of(feed, &chosen, &times, fault);
    add_columns(table, by);
    for (size_t i = 0; i < times.rows.count; i++)
        add_row(table, by, &times.rows.items[i], !(feed_trace(feed)->flags & EVT_PROFILE));
    add_words(table, &times, options->mpi_waits);
    array_free(&times.rows);
    return done;
}

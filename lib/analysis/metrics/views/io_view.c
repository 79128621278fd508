/* The view of file operations. */
#include "analysis/metrics/io.h"
#include "analysis/metrics/views/metrics_views.h"

static const struct column totals[] = {
    {"reads", COLUMN_COUNT, COLUMN_SPARSE},       {"read_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    {"read_ns", COLUMN_TIME, COLUMN_SPARSE},      {"read_rate", COLUMN_RATE, COLUMN_SPARSE},
    {"writes", COLUMN_COUNT, COLUMN_SPARSE},      {"write_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    {"write_ns", COLUMN_TIME, COLUMN_SPARSE},     {"write_rate", COLUMN_RATE, COLUMN_SPARSE},
    {"other_calls", COLUMN_COUNT, COLUMN_SPARSE}, {"other_ns", COLUMN_TIME, COLUMN_SPARSE},
};

static void add_transfers(struct table *table, const struct io_total *total)
{
    table_integer(table, total->count);
    table_integer_if(table, total->sized_count || !total->count, total->bytes);
    table_integer(table, total->time);
    table_real(table, 1e9 * (double)total->bytes / (double)total->sized_time);
}

static void add_row(struct table *table, enum view_by by, unsigned keys, const struct io_row *row)
{
    view_add_place(table, by, &row->place);
    if (keys & IO_BY_REGION)
        table_text(table, row->region);
    if (keys & IO_BY_FILE)
        table_text(table, row->file);
    add_transfers(table, &row->totals[IO_READING]);
    add_transfers(table, &row->totals[IO_WRITING]);
    table_integer(table, row->totals[IO_OTHER].count);
    table_integer(table, row->totals[IO_OTHER].time);
}

bool io_plan(struct view_run *run, struct fault *fault)
{
    static const char *const groups[] = {"region", "file", "region+file", "total", NULL};
    static const unsigned keys_of_group[] = {IO_BY_REGION, IO_BY_FILE, IO_BY_REGION | IO_BY_FILE, 0};
    size_t group;
    if (!view_choose_group(&run->options, groups, &group, fault))
        return false;
    struct io_summary *summary = view_keep(run, sizeof *summary, io_summary_free);
    *summary = (struct io_summary){keys_of_group[group], run->options.by};
    return view_add_pass(run, io_pass(summary));
}

bool io_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct io_summary *summary = run->result;
    const struct io_row *rows = summary->rows.items;
    struct table *table = run->table;
    view_add_place_columns(table, summary->by);
    if (summary->keys & IO_BY_REGION)
        table_add_column(table, "region", COLUMN_TEXT, 0);
    if (summary->keys & IO_BY_FILE)
        table_add_column(table, "file", COLUMN_TEXT, 0);
    table_add_columns(table, totals, COUNT_OF(totals));
    for (size_t i = 0; i < summary->rows.count; i++)
        add_row(table, summary->by, summary->keys, &rows[i]);
    if (!summary->rows.count)
        view_explain_lack(run, "the trace has no file operations; record them with Score-P's --io=posix, "
                               "Caliper's trace.io or EZTrace's posixio module");
    return true;
}

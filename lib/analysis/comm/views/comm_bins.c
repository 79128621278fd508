/* The views of messages by size and over time. */
#include "analysis/comm/message_bins.h"
#include "analysis/comm/views/parts.h"
#include "base/text/text.h"

enum { USUAL_TIME_BINS = 50 };

static void explain_emptiness(const struct evt_trace *trace, struct table *table)
{
    if (trace->flags & EVT_PROFILE)
        comm_remark_needs_timeline(table);
    else
        comm_remark_no_messages(trace, table);
}

static struct message_bins *kept_bins(struct view_run *run, size_t usual_count)
{
    struct message_bins *bins = view_keep(run, sizeof *bins, message_bins_free);
    bins->wanted = run->options.bins ? run->options.bins : usual_count;
    return bins;
}

bool comm_plan_sizes(struct view_run *run, struct fault *fault)
{
    return view_check_bins(&run->options, fault) && view_add_pass(run, message_sizes_pass(kept_bins(run, 0)));
}

bool comm_plan_time(struct view_run *run, struct fault *fault)
{
    return view_check_bins(&run->options, fault) &&
           view_add_pass(run, message_times_pass(kept_bins(run, USUAL_TIME_BINS)));
}

bool comm_sizes(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct message_bins *sizes = run->result;
    struct table *table = run->table;
    static const struct column columns[] = {
        {"min_bytes", COLUMN_COUNT},
        {"max_bytes", COLUMN_COUNT},
        {"count", COLUMN_COUNT, COLUMN_BAR},
        {"bytes", COLUMN_BYTES, COLUMN_BAR},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < sizes->bins.count; i++) {
        const struct message_bin *bin = &sizes->bins.items[i];
        table_integer(table, bin->low);
        table_integer(table, bin->high);
        table_integer(table, bin->sent.count);
        table_integer(table, bin->sent.bytes);
    }
    if (sizes->without_size)
        table_remark(table, "left out %s sends whose size was not recorded",
                     text_count(sizes->without_size).text);
    else if (!sizes->bins.count)
        explain_emptiness(run->trace, table);
    return true;
}

void comm_draw_sizes(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    bool counts = !options->metric || text_equals(options->metric, "count");
    struct table_plot plot = {
        .title = "Message sizes",
        .value = {counts ? "messages" : "bytes", counts ? COLUMN_COUNT : COLUMN_BYTES},
        .x = comm_axis(table, "size", COLUMN_BYTES, "min_bytes", "max_bytes"),
        .series = {{"sent", counts ? "count" : "bytes"}},
    };
    if (!options->bins) {
        plot.x.title = "size, up to";
        plot.x_column = "max_bytes";
    }
    plot_table(output, table, &plot);
}

static void add_time_rows(const struct message_bins *times, struct table *table)
{
    for (size_t i = 0; i < times->bins.count; i++) {
        const struct message_bin *bin = &times->bins.items[i];
        table_integer(table, (int64_t)i);
        table_integer(table, bin->low);
        table_integer(table, bin->high);
        table_integer(table, bin->sent.count);
        table_integer_if(table, times->has_sizes, bin->sent.bytes);
        table_integer_if(table, times->has_receives, bin->received.count);
        table_integer_if(table, times->has_receives && times->has_sizes, bin->received.bytes);
    }
}

static bool lacks_common_clock(const struct evt_trace *trace)
{
    size_t ranks;
    free(evt_ranks(trace, &ranks));
    return ranks > 1 && trace->flags & EVT_UNALIGNED;
}

bool comm_time(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct message_bins *times = run->result;
    struct table *table = run->table;
    static const struct column columns[] = {
        {"bin", COLUMN_ID},
        {"start_ns", COLUMN_MOMENT},
        {"end_ns", COLUMN_MOMENT},
        {"count", COLUMN_COUNT},
        {"bytes", COLUMN_BYTES, COLUMN_BAR},
        {"received_count", COLUMN_COUNT, COLUMN_SPARSE},
        {"received_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    if (!times->bins.count)
        explain_emptiness(run->trace, table);
    else if (lacks_common_clock(run->trace))
        table_remark(table, "the ranks have no common clock, so their messages share no time axis; "
                            "choose one with evt-filter --rank");
    else
        add_time_rows(times, table);
    return true;
}

void comm_draw_time(const struct view_run *run, struct output *output)
{
    const struct table *table = run->table;
    const struct view_options *options = &run->options;
    bool counts = comm_shows_counts(table, options, "bytes");
    plot_table(output, table,
               &(struct table_plot){.title = "Messages over time",
                                    .value = {counts ? "messages sent" : "bytes sent",
                                              counts ? COLUMN_COUNT : COLUMN_BYTES, PLOT_MEAN},
                                    .x = comm_axis(table, "time", COLUMN_MOMENT, "start_ns", "end_ns"),
                                    .series = {{"sent", counts ? "count" : "bytes"}}});
}

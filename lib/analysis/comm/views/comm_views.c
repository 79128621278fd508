#include "analysis/comm/views/comm_views.h"

#include "analysis/comm/views/parts.h"
#include "base/text/text.h"

const struct view comm_views[] = {
    {"matrix", "messages and bytes by sender and receiver", 0, "metric", comm_plan_traffic, comm_matrix,
     comm_draw_matrix, comm_sketch_matrix},
    {"dense", "the matrix with a column for each receiver", 0, "metric", comm_plan_traffic, comm_dense},
    {"ranks", "what each rank sent and received", 0, "metric", comm_plan_traffic, comm_ranks,
     comm_draw_ranks},
    {"sizes", "a histogram of message sizes", 0, "bins metric", comm_plan_sizes, comm_sizes, comm_draw_sizes},
    {"time", "messages and bytes over time", FEED_REWIND, "bins metric", comm_plan_time, comm_time,
     comm_draw_time},
    {"mpi", "calls, bytes and time by MPI routine or by rank", 0, "by group bins", comm_plan_mpi, comm_mpi,
     comm_draw_mpi},
    {"regions", "the messages and collectives inside each region", 0, "", comm_plan_regions, comm_regions},
    {"sites", "MPI calls by call site or call path", 0, "by group", comm_plan_sites, comm_mpi},
    {"collectives", "waiting, transfer and bus bandwidth of MPI and NCCL collectives", FEED_IDENTITIES, "",
     comm_collectives_plan, comm_collectives_tabulate},
    {0},
};

struct plot_axis comm_axis(const struct table *table, const char *title, enum column_type type,
                           const char *start, const char *end)
{
    struct plot_axis axis = {.title = title, .type = type};
    size_t rows = table_row_count(table);
    if (rows) {
        axis.start = cell_number(table_cell(table, 0, table_find_column(table, start)));
        axis.end = cell_number(table_cell(table, rows - 1, table_find_column(table, end)));
    }
    return axis;
}

bool comm_shows_counts(const struct table *table, const struct view_options *options,
                       const char *bytes_column)
{
    if (options->metric)
        return text_equals(options->metric, "count");
    size_t column = table_find_column(table, bytes_column);
    for (size_t row = 0; row < table_row_count(table); row++)
        if (cell_number(table_cell(table, row, column)) > 0)
            return false;
    return true;
}

void comm_remark_needs_timeline(struct table *table)
{
    table_remark(table, "this view needs single messages, which a profile does not keep; give it a trace");
}

void comm_remark_no_messages(const struct evt_trace *trace, struct table *table)
{
    table_remark(table, "the trace holds no point-to-point messages; %s",
                 advice_for(trace, LACKS_COMMUNICATION));
}

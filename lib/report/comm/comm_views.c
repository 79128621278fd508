#include "report/comm_views.h"

#include "base/text.h"
#include "report/comm/parts.h"

const struct view comm_views[] = {
    {"matrix", "messages and bytes by sender and receiver", 0, "metric", comm_matrix, comm_draw_matrix,
     comm_sketch_matrix},
    {"dense", "the matrix with a column for each receiver", 0, "metric", comm_dense},
    {"ranks", "what each rank sent and received", 0, "metric", comm_ranks, comm_draw_ranks},
    {0},
};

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

void comm_remark_no_messages(struct table *table)
{
    table_remark(table,
                 "the trace holds no point-to-point messages; evt-record, Score-P, EZTrace and mpitrace "
                 "record them, and Caliper does with CALI_MPI_MSG_TRACING");
}

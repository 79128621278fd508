/* The functions behind the rows of comm_views, and what they share. */
#ifndef EVT_REPORT_COMM_PARTS_H
#define EVT_REPORT_COMM_PARTS_H

#include "report/plot.h"
#include "report/view.h"

view_filler comm_matrix, comm_dense, comm_ranks;
view_painter comm_draw_matrix, comm_sketch_matrix, comm_draw_ranks;

/* What --metric chooses: "bytes", which is the default where sizes are known, or "count". */
bool comm_shows_counts(const struct table *table, const struct view_options *options,
                       const char *bytes_column);

/* A cell for a value that may be EVT_UNKNOWN. */
static inline void table_known(struct table *table, int64_t value)
{
    table_integer_if(table, value >= 0, value);
}

/* Says in a remark that the trace has no messages, and how to record them. */
void comm_remark_no_messages(struct table *table);

#endif

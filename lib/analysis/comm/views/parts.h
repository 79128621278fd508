/* The functions behind the rows of comm_views, and what they share. */
#ifndef EVT_ANALYSIS_COMM_VIEWS_PARTS_H
#define EVT_ANALYSIS_COMM_VIEWS_PARTS_H

#include "analysis/advice.h"
#include "analysis/view.h"
#include "render/plot/plot.h"

view_step comm_plan_traffic, comm_plan_sizes, comm_plan_time, comm_plan_mpi, comm_plan_sites,
    comm_plan_regions;
view_step comm_matrix, comm_dense, comm_ranks, comm_sizes, comm_time, comm_mpi, comm_regions;
view_step comm_collectives_plan, comm_collectives_tabulate;
view_painter comm_draw_matrix, comm_sketch_matrix, comm_draw_ranks, comm_draw_sizes, comm_draw_time,
    comm_draw_mpi;

struct mpi_profile;

/* Makes a row for each rank, or a histogram of the ranks if `bins` is given. */
void comm_list_mpi_ranks(const struct evt_trace *trace, const struct mpi_profile *profile, size_t bins,
                         struct table *table);
void comm_summarise_mpi_ranks(const struct mpi_profile *profile, struct table *table);

/* Returns an axis that runs from a cell of the first row to a cell of the last row. */
struct plot_axis comm_axis(const struct table *table, const char *title, enum column_type type,
                           const char *start, const char *end);

/* Interprets --metric, which is "bytes" or "count". The default is "bytes" if sizes are known. */
bool comm_shows_counts(const struct table *table, const struct view_options *options,
                       const char *bytes_column);

/* Adds a cell for a value that may be EVT_UNKNOWN. */
static inline void table_known(struct table *table, int64_t value)
{
    table_integer_if(table, value >= 0, value);
}

/* Says in a remark that the trace has no messages, and how to record them. */
void comm_remark_no_messages(const struct evt_trace *trace, struct table *table);
void comm_remark_needs_timeline(struct table *table);

#endif

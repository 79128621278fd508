/* All that the report shows, gathered in one read of the stream. Only the hot regions may need a second. */
#ifndef EVT_ANALYSIS_REPORT_RESULTS_H
#define EVT_ANALYSIS_REPORT_RESULTS_H

#include "analysis/findings/findings.h"
#include "analysis/profile/cct.h"
#include "analysis/profile/flat.h"
#include "analysis/time/longest.h"
#include "analysis/time/overview.h"
#include "analysis/variance/variance.h"
#include "analysis/view.h"
#include "analysis/waits/efficiency.h"
#include "analysis/waits/stuck/stuck.h"

/* It is empty when zeroed. The parts that do not apply to the trace stay empty. */
struct results {
    const struct evt_trace *trace;
    bool is_brief; /* set beforehand to leave out what only the page shows */
    uint64_t records;
    size_t ranks, threads, gpu_streams;

    struct flat_profile flat;
    /* The same profile from the end of MPI_Init to the start of MPI_Finalize. It is made only if much lies
     * outside that time. */
    struct flat_profile flat_of_run;
    bool has_flat_of_run;
    struct cct cct;
    struct overview overview;
    struct longest longest;
    struct variance_result variance; /* borrowed from its view */
    struct wait_graph graph;
    struct efficiency times;
    struct stuck stuck;
    bool has_graph; /* the three fields above are filled */
    struct findings findings;
    struct palette palette;

    ARRAY(struct view_run *) runs; /* the runs of the views that fill the tables */
    struct table profile, imbalance, tree, time, matrix, efficiency, rank_times, waits, slow_periods,
        gpu_usage, gpu_work, gpu_idle, kernels, steps, openmp, io;
    struct table history; /* the stages that the stream has passed, and their notes */
};

bool results_gather(struct feed *feed, struct results *results, struct fault *fault);

/* The run of the view that filled one of the tables. */
const struct view_run *results_run(const struct results *results, const struct table *table);
void results_free(struct results *results);

/* These read one of the tables by the name of a column. */
static inline const struct cell *results_cell(const struct table *table, size_t row, const char *column)
{
    return table_cell(table, row, table_find_column(table, column));
}

static inline double results_number(const struct table *table, size_t row, const char *column)
{
    return cell_number(results_cell(table, row, column));
}

#endif

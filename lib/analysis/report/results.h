/* All that the page shows, gathered in one pass over the feed for each analysis that the trace has data for.
 */
#ifndef EVT_ANALYSIS_REPORT_RESULTS_H
#define EVT_ANALYSIS_REPORT_RESULTS_H

#include "analysis/profile/cct.h"
#include "analysis/time/overview.h"
#include "analysis/variance/variance.h"
#include "analysis/view.h"

/* Empty when zeroed. What did not apply stays empty. */
struct results {
    const struct evt_trace *trace;
    uint64_t records;
    size_t ranks, threads, gpu_streams;

    struct view_options options; /* with which the views were filled, and are drawn */

    struct flat_profile flat;
    struct cct cct;
    struct overview overview;
    struct variance_result variance; /* borrowed from its run */
    struct view_run variance_run, time_run;

    struct table profile, imbalance, tree, time, matrix, efficiency, waits, slow_periods, gpu_usage, gpu_work,
        openmp, io;
    struct table history; /* the stages that the stream has passed, and their notes */
};

bool results_gather(struct feed *feed, struct results *results, struct fault *fault);
void results_free(struct results *results);

#endif

/* The overview and the longest calls, as data for share/report/timeline.js to draw. */
#ifndef EVT_ANALYSIS_REPORT_TIMELINE_H
#define EVT_ANALYSIS_REPORT_TIMELINE_H

#include "analysis/report/results.h"

/* Does the part of the work that can run beside the search for findings. The palette must be complete. */
void page_prepare_timeline(struct results *results);

/* Writes at most `bytes` bytes if that is possible, and drops the shortest calls from the results to achieve
 * it. */
void page_write_timeline(struct results *results, size_t bytes, struct output *output);

#endif

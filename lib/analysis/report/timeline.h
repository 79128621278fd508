/* The overview and the longest calls, as data for share/report/timeline.js to draw. */
#ifndef EVT_ANALYSIS_REPORT_TIMELINE_H
#define EVT_ANALYSIS_REPORT_TIMELINE_H

#include "analysis/report/results.h"

/* Drops the shortest calls from the results until it takes no more than so many bytes, if that is possible.
 */
void page_write_timeline(struct results *results, size_t bytes, struct output *output);

#endif

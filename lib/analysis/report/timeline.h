/* The overview as data for share/report/timeline.js to draw. */
#ifndef EVT_ANALYSIS_REPORT_TIMELINE_H
#define EVT_ANALYSIS_REPORT_TIMELINE_H

#include "analysis/time/overview.h"
#include "base/files/output.h"

void page_write_timeline(const struct evt_trace *trace, const struct overview *overview,
                         struct output *output);

#endif

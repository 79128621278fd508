/* The overview as data for share/report/timeline.js to draw. */
#ifndef EVT_REPORT_PAGE_TIMELINE_H
#define EVT_REPORT_PAGE_TIMELINE_H

#include "analysis/time/overview.h"
#include "base/output.h"

void page_write_timeline(const struct evt_trace *trace, const struct overview *overview,
                         struct output *output);

#endif

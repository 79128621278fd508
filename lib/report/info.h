/* The views of evt-info: what a stream holds, and where it came from. */
#ifndef EVT_REPORT_INFO_H
#define EVT_REPORT_INFO_H

#include "report/view.h"

extern const struct view info_views[];

#endif

/* The views of evt-comm. */
#ifndef EVT_REPORT_COMM_VIEWS_H
#define EVT_REPORT_COMM_VIEWS_H

#include "report/view.h"

extern const struct view comm_views[];

#endif

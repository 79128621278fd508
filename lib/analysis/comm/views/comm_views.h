/* The views of evt-comm. */
#ifndef EVT_ANALYSIS_COMM_VIEWS_COMM_VIEWS_H
#define EVT_ANALYSIS_COMM_VIEWS_COMM_VIEWS_H

#include "analysis/view.h"

extern const struct view comm_views[];

#endif

/* The views of evt-info, which show what a stream holds and where it came from. */
#ifndef EVT_ANALYSIS_INFO_INFO_VIEWS_H
#define EVT_ANALYSIS_INFO_INFO_VIEWS_H

#include "analysis/view.h"

extern const struct view info_views[];

#endif

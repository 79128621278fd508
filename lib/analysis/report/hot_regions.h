/* Names the regions in which threads and GPUs spend most of their time, as context for the losses. */
#ifndef EVT_ANALYSIS_REPORT_HOT_REGIONS_H
#define EVT_ANALYSIS_REPORT_HOT_REGIONS_H

#include "analysis/report/results.h"

void hot_regions_find(const struct results *results, struct findings *findings);

#endif

/* Shows the occurrences of a repeating phase as a table and as a picture. */
#ifndef EVT_ANALYSIS_PATTERN_VIEWS_PATTERN_REPORT_H
#define EVT_ANALYSIS_PATTERN_VIEWS_PATTERN_REPORT_H

#include "analysis/view.h"

/* The options that only this view has. The view's regions are those that begin the phase. */
struct pattern_options {
    uint32_t rank, thread; /* EVT_NONE means the lowest rank that has such calls, and its busiest thread */
    double tolerance;      /* a length within this percentage of the median is never odd */
    bool only_odd;
};

extern const struct pattern_options pattern_defaults;
extern const struct view pattern_views[];

#endif

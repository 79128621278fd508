/* A comparison of runs as tables and pictures. */
#ifndef EVT_ANALYSIS_PROFILE_VIEWS_DIFF_REPORT_H
#define EVT_ANALYSIS_PROFILE_VIEWS_DIFF_REPORT_H

#include "analysis/profile/gate.h"
#include "analysis/view.h"

/* This is the `result` of a view_run for the views below. */
struct diff {
    struct comparison comparison;
    const struct gate *gate; /* without a gate there are no verdicts */
    bool is_weak;            /* the work grows with the ranks, so an unchanged time is perfect scaling */
    bool has_failed;         /* set by tabulating, which also adds a remark for each failure */
};

/* These two views have no plan, because each run is read on its own. The first shows two runs and their
 * differences. The second has a row for each run of each entry, with its speed-up and efficiency against the
 * first run. */
extern const struct view diff_pair_view, diff_scaling_view;

#endif

/* The views of evt-metrics. */
#ifndef EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H
#define EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H

#include "analysis/profile/views/profile_views.h"

extern const struct view metrics_views[];

view_filler gpu_view;
view_step idle_plan, idle_tabulate, openmp_plan, openmp_tabulate;
view_step time_plan, time_tabulate, loops_plan, loops_tabulate, io_plan, io_tabulate, memory_plan,
    memory_tabulate;
view_painter time_draw, time_sketch;

/* Says why a view that needs a timeline is empty: the stream is a profile, or else this reason. */
void metrics_explain_lack(const struct feed *feed, const char *reason, struct table *table);

#endif

/* The views of evt-metrics. */
#ifndef EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H
#define EVT_ANALYSIS_METRICS_VIEWS_METRICS_VIEWS_H

#include "analysis/profile/views/profile_views.h"

extern const struct view metrics_views[];

view_step idle_plan, idle_tabulate, openmp_plan, openmp_tabulate;
view_step time_plan, time_tabulate, loops_plan, loops_tabulate, io_plan, io_tabulate, memory_plan,
    memory_tabulate;
view_painter time_draw, time_sketch;

#endif

/* The views of GPU work and of steps. */
#ifndef EVT_ANALYSIS_GPU_VIEWS_GPU_VIEWS_H
#define EVT_ANALYSIS_GPU_VIEWS_GPU_VIEWS_H

#include "analysis/gpu/gpu.h"
#include "analysis/view.h"

view_step gpu_plan, gpu_tabulate, gpu_idle_plan, gpu_idle_tabulate, launches_plan, launches_tabulate,
    steps_plan, steps_tabulate;

/* Makes a summary with these options the view's result, and plans its pass. */
bool gpu_plan_summary(struct view_run *run, struct gpu_options options);

/* If the trace has no GPU work, says how to record it with the tool that made the trace. */
void gpu_explain_lack(const struct view_run *run);

#endif

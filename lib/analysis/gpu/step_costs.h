/* Finds the steps of a run together with what the GPU did for each. */
#ifndef EVT_ANALYSIS_GPU_STEP_COSTS_H
#define EVT_ANALYSIS_GPU_STEP_COSTS_H

#include "analysis/gpu/gpu.h"

/* A zeroed struct is empty. */
struct step_costs {
    struct run_steps steps;
    struct gpu_summary gpu;
    struct pattern pattern;
};

enum { STEP_COSTS_PASSES = 2 };

void step_costs_passes(struct step_costs *costs, struct pass passes[STEP_COSTS_PASSES]);

/* If those passes found no steps, this reads the feed again and uses the repeating phases as steps. */
bool step_costs_of_pattern(struct step_costs *costs, struct feed *feed, struct fault *fault);

/* Frees a struct step_costs. */
void step_costs_free(void *costs);

#endif

#include "analysis/gpu/step_costs.h"

void step_costs_passes(struct step_costs *costs, struct pass passes[STEP_COSTS_PASSES])
{
    gpu_summary_free(&costs->gpu);
    costs->gpu = (struct gpu_summary){.options.steps = &costs->steps};
    passes[0] = run_steps_pass(&costs->steps);
    passes[1] = gpu_pass(&costs->gpu);
}

bool step_costs_of_pattern(struct step_costs *costs, struct feed *feed, struct fault *fault)
{
    struct pass passes[STEP_COSTS_PASSES];
    step_costs_passes(costs, passes);
    return run_steps_look_for_pattern(&costs->steps, feed, &costs->pattern, fault) &&
           (!costs->steps.pattern || driver_run(feed, passes, COUNT_OF(passes), fault));
}

void step_costs_free(void *costs)
{
    struct step_costs *whole = costs;
    run_steps_free(&whole->steps);
    gpu_summary_free(&whole->gpu);
    pattern_free(&whole->pattern);
}

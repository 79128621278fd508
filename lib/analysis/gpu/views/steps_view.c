/* The view of what each step cost on the host and on the GPU. */
#include <inttypes.h>

#include "analysis/advice.h"
#include "analysis/gpu/step_costs.h"
#include "analysis/gpu/views/gpu_views.h"
#include "base/text/text.h"

bool steps_plan(struct view_run *run, struct fault *fault)
{
    struct step_costs *costs = view_keep(run, sizeof *costs, step_costs_free);
    struct pass passes[STEP_COSTS_PASSES];
    step_costs_passes(costs, passes);
    return view_choose_regions(&run->options, &costs->steps.names, fault) && view_add_pass(run, passes[0]) &&
           view_add_pass(run, passes[1]);
}

static void tell_slow_steps(const struct run_steps *steps, struct table *table)
{
    const struct training_step *slowest = NULL;
    int64_t slow = 0;
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct training_step *step = &steps->list.items[i];
        slow += step->is_slow;
        if (step->is_slow && (!slowest || step->end - step->start > slowest->end - slowest->start))
            slowest = step;
    }
    struct number_text median = text_duration((double)run_steps_median(steps->list.items, steps->list.count));
    if (!slowest)
        table_finding(table, "A step takes %s at the median, and none stands out as slow.", median.text);
    else
        table_finding(table,
                      "A step takes %s at the median. Of all steps, %s %s slow. The slowest is step %" PRId64
                      " of rank %" PRIu32 ", which takes %s.",
                      median.text, text_count(slow).text, slow == 1 ? "is" : "are", slowest->number,
                      slowest->rank, text_duration((double)(slowest->end - slowest->start)).text);
}

static void add_steps(const struct run_steps *steps, struct table *table)
{
    static const struct column columns[] = {
        {"step", COLUMN_ID},
        {"rank", COLUMN_ID},
        {"start_ns", COLUMN_MOMENT},
        {"duration_ns", COLUMN_TIME, COLUMN_BAR},
        {"gpu_calls", COLUMN_COUNT, COLUMN_SPARSE},
        {"gpu_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"gpu_idle_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"exposed_communication_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"host_wait_ns", COLUMN_TIME, COLUMN_SPARSE},
        {"mark", COLUMN_TEXT, COLUMN_SPARSE},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct training_step *step = &steps->list.items[i];
        const int64_t values[] = {
            step->number,    step->rank,     step->start,    step->end - step->start,
            step->gpu_calls, step->gpu_time, step->gpu_idle, step->exposed_communication,
            step->host_wait};
        for (size_t column = 0; column < COUNT_OF(values); column++)
            table_integer(table, values[column]);
        table_text(table, step->is_slow ? "slow" : NULL);
    }
    if (steps->list.count)
        tell_slow_steps(steps, table);
}

bool steps_tabulate(struct view_run *run, struct fault *fault)
{
    struct step_costs *own = run->result;
    bool is_timeline = !(run->trace->flags & EVT_PROFILE);
    if (!own->steps.list.count && run->options.region_count && is_timeline)
        return fail_usage(fault, "--region: no thread has a call or a loop named '%s'",
                          run->options.regions[0]);
    if (!own->steps.list.count && is_timeline && run->feed && !step_costs_of_pattern(own, run->feed, fault))
        return false;
    add_steps(&own->steps, run->table);
    if (own->steps.pattern)
        table_finding(run->table, "The trace marks no steps. These are the phases that repeat around %s.",
                      run->trace->regions.items[own->pattern.search.best.region].name);
    if (!own->steps.list.count)
        view_explain_lack(run, "the trace has no steps, marked loops or repeating phase; %s",
                          advice_for(run->trace, LACKS_STEPS));
    return true;
}

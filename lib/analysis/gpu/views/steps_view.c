/* What each step cost on the host and on the GPU, as a table. */
#include <inttypes.h>

#include "analysis/advice.h"
#include "analysis/gpu/views/gpu_views.h"
#include "base/text/text.h"

struct steps_run {
    struct run_steps steps;
    struct gpu_summary gpu;
    struct pattern pattern;
};

static void free_steps_run(void *result)
{
    struct steps_run *own = result;
    run_steps_free(&own->steps);
    gpu_summary_free(&own->gpu);
    pattern_free(&own->pattern);
}

bool steps_plan(struct view_run *run, struct fault *fault)
{
    struct steps_run *own = view_keep(run, sizeof *own, free_steps_run);
    own->gpu.options.steps = &own->steps;
    return view_choose_regions(&run->options, &own->steps.names, fault) &&
           view_add_pass(run, run_steps_pass(&own->steps)) && view_add_pass(run, gpu_pass(&own->gpu));
}

static bool read_again_by_pattern(struct steps_run *own, struct feed *feed, struct fault *fault)
{
    if (!run_steps_look_for_pattern(&own->steps, feed, &own->pattern, fault))
        return false;
    gpu_summary_free(&own->gpu);
    own->gpu = (struct gpu_summary){.options.steps = &own->steps};
    const struct pass passes[] = {run_steps_pass(&own->steps), gpu_pass(&own->gpu)};
    return !own->steps.pattern || driver_run(feed, passes, COUNT_OF(passes), fault);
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
                      "A step takes %s at the median. Slow steps: %s; the slowest is step %" PRId64
                      " of rank %" PRIu32 ", with %s.",
                      median.text, text_count(slow).text, slowest->number, slowest->rank,
                      text_duration((double)(slowest->end - slowest->start)).text);
}

void steps_tabulate_list(const struct run_steps *steps, struct table *table)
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
        {"mark", COLUMN_TEXT, COLUMN_SPARSE},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct training_step *step = &steps->list.items[i];
        const int64_t values[] = {
            step->number,    step->rank,     step->start,    step->end - step->start,
            step->gpu_calls, step->gpu_time, step->gpu_idle, step->exposed_communication};
        for (size_t column = 0; column < COUNT_OF(values); column++)
            table_integer(table, values[column]);
        table_text(table, step->is_slow ? "slow" : NULL);
    }
    if (steps->list.count)
        tell_slow_steps(steps, table);
}

bool steps_tabulate(struct view_run *run, struct fault *fault)
{
    struct steps_run *own = run->result;
    bool is_timeline = !(run->trace->flags & EVT_PROFILE);
    if (!own->steps.list.count && run->options.region_count && is_timeline)
        return fail_usage(fault, "--region: no thread has a call or a loop named '%s'",
                          run->options.regions[0]);
    if (!own->steps.list.count && is_timeline && !read_again_by_pattern(own, run->feed, fault))
        return false;
    steps_tabulate_list(&own->steps, run->table);
    if (own->steps.pattern)
        table_finding(run->table, "The trace marks no steps. These are the phases that repeat around %s.",
                      run->trace->regions.items[own->pattern.search.best.region].name);
    if (!own->steps.list.count) {
        char *reason = memory_printf("the trace has no steps, marked loops or repeating phase; %s",
                                     advice_for(run->trace, LACKS_STEPS));
        view_explain_lack(run, reason);
        free(reason);
    }
    return true;
}

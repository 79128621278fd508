/* The view of how long GPU work waited after its launch, and of how full the queues were. */
#include "analysis/gpu/views/gpu_views.h"
#include "base/text/text.h"

bool launches_plan(struct view_run *run, struct fault *fault)
{
    (void)fault;
    enum view_by by = run->options.by == BY_DEFAULT ? BY_THREAD : run->options.by;
    return gpu_plan_summary(run, (struct gpu_options){.questions = GPU_QUEUES, .by = by});
}

static void tell_verdict(const struct gpu_queue *all, struct table *table)
{
    table_finding(table,
                  "Work starts %s after its launch, which is the median of %s launches. The longest queue on "
                  "a stream has a length of %s.",
                  text_duration((double)all->median_delay).text, text_count(all->launches).text,
                  text_count(all->most_queued).text);
    table_finding(table, "%.1f%% of the launches find their queue empty, so the host mostly %s.",
                  100 * (double)all->found_empty / (double)all->launches,
                  2 * all->found_empty > all->launches
                      ? "does not get ahead of the GPU; --view gpu-idle tells why"
                      : "runs ahead of the GPU");
}

bool launches_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    static const struct column columns[] = {
        {"launches", COLUMN_COUNT},       {"median_delay_ns", COLUMN_TIME}, {"mean_delay_ns", COLUMN_TIME},
        {"p90_delay_ns", COLUMN_TIME},    {"max_delay_ns", COLUMN_TIME},    {"max_depth", COLUMN_COUNT},
        {"found_empty", COLUMN_FRACTION},
    };
    const struct gpu_summary *summary = run->result;
    struct table *table = run->table;
    view_add_place_columns(table, summary->options.by);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < summary->queues.count; i++) {
        const struct gpu_queue *queue = &summary->queues.items[i];
        view_add_place(table, summary->options.by, &queue->place);
        table_integer(table, queue->launches);
        table_integer(table, queue->median_delay);
        table_integer(table, queue->total_delay / queue->launches);
        table_integer(table, queue->p90_delay);
        table_integer(table, queue->max_delay);
        table_integer(table, queue->most_queued);
        table_real(table, (double)queue->found_empty / (double)queue->launches);
    }
    if (summary->all_queues.launches)
        tell_verdict(&summary->all_queues, table);
    else if (summary->usages.count)
        table_remark(
            table,
            "the trace has GPU work but not the calls that launched it; record the runtime's calls too");
    gpu_explain_lack(run);
    return true;
}

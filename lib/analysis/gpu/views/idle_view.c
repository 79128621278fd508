/* The view of why GPUs stood idle. */
#include "analysis/gpu/views/gpu_views.h"
#include "base/text/text.h"

static const struct {
    const char *name, *story, *remedy;
} causes[IDLE_CAUSE_COUNT] = {
    [IDLE_INPUT] = {"input", "waits for input", "Load data ahead, as with a DataLoader's workers."},
    [IDLE_SYNC] = {"sync", "is in calls that synchronise with them",
                   "Keep results on the GPU, and copy from pinned memory without blocking."},
    [IDLE_LAUNCH] = {"launch", "launches their work", "Fuse small kernels, or replay them as a graph."},
    [IDLE_DEPENDENCY] = {"dependency", "has launched work that waits for another stream or device",
                         "--view launches shows how long."},
    [IDLE_HOST] = {"host", "does other work", "Launch GPU work before it, or move it to another thread."},
};

bool gpu_idle_plan(struct view_run *run, struct fault *fault)
{
    return gpu_plan_summary(run, (struct gpu_options){.questions = GPU_IDLENESS, .by = run->options.by}) &&
           view_choose_regions(&run->options, &((struct gpu_summary *)run->result)->options.input_regions,
                               fault);
}

static void tell_main_cause(const struct gpu_summary *summary, struct table *table)
{
    int64_t times[IDLE_CAUSE_COUNT] = {0};
    double idle = 0, span = 0;
    size_t worst = 0;
    const struct gpu_idleness *rows = summary->idleness.items;
    for (size_t i = 0; i < summary->idleness.count; i++)
        times[rows[i].cause] += rows[i].time;
    for (size_t i = 0; i < summary->usages.count; i++)
        span += (double)summary->usages.items[i].span;
    for (size_t cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
        idle += (double)times[cause];
        worst = times[cause] > times[worst] ? cause : worst;
    }
    if (!(idle > 0)) {
        table_finding(table, "From their first work to their last, the GPUs are never idle.");
        return;
    }
    bool is_worth_mending = (double)times[worst] > 0.05 * span;
    table_finding(table, "The %s are idle for %s, %.1f%% of their time; for %s of it the host %s.%s%s",
                  summary->options.by == BY_THREAD ? "streams" : "GPUs", text_duration(idle).text,
                  100 * idle / span, text_duration((double)times[worst]).text, causes[worst].story,
                  is_worth_mending ? " " : "", is_worth_mending ? causes[worst].remedy : "");
}

bool gpu_idle_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct gpu_summary *summary = run->result;
    struct table *table = run->table;
    static const struct column columns[] = {{"cause", COLUMN_TEXT},
                                            {"region", COLUMN_TEXT},
                                            {"idle_ns", COLUMN_TIME, COLUMN_BAR},
                                            {"share", COLUMN_FRACTION}};
    view_add_place_columns(table, summary->options.by);
    table_add_columns(table, columns, COUNT_OF(columns));
    const struct gpu_idleness *rows = summary->idleness.items;
    double total = 0; /* the sum over the rows of one place */
    for (size_t i = 0, end = 0; i < summary->idleness.count; i++) {
        if (i == end)
            for (total = 0; end < summary->idleness.count && rows[end].place.id == rows[i].place.id; end++)
                total += (double)rows[end].time;
        view_add_place(table, summary->options.by, &rows[i].place);
        table_text(table, causes[rows[i].cause].name);
        table_text(table, rows[i].region);
        table_integer(table, rows[i].time);
        table_real(table, (double)rows[i].time / total);
    }
    if (summary->usages.count)
        tell_main_cause(summary, table);
    gpu_explain_lack(run);
    return true;
}

/* The view of GPU work. It lists the work by launching region, or how each device or stream used its time. */
#include "analysis/advice.h"
#include "analysis/gpu/views/gpu_views.h"
#include "base/text/text.h"

/* There are two columns for each enum gpu_activity, and then two for each enum copy_direction. */
static const struct column work_columns[] = {
    {"kernels", COLUMN_COUNT},
    {"kernel_ns", COLUMN_TIME},
    {"communications", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
    {"communication_ns", COLUMN_TIME, COLUMN_SPARSE},
    {"copies", COLUMN_COUNT, COLUMN_SPARSE},
    {"copy_ns", COLUMN_TIME, COLUMN_SPARSE},
    {"to_device_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    {"to_host_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    {"on_device_bytes", COLUMN_BYTES, COLUMN_SPARSE},
    {"other_bytes", COLUMN_BYTES, COLUMN_SPARSE},
};

static const struct column usage_columns[] = {
    {"span_ns", COLUMN_TIME},
    {"idle_ns", COLUMN_TIME},
    {"compute_ns", COLUMN_TIME},
    {"non_compute_ns", COLUMN_TIME},
    {"communicating_ns", COLUMN_TIME, COLUMN_SPARSE},
    {"overlap_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    {"overlap", COLUMN_FRACTION, COLUMN_SPARSE},
    {"busy", COLUMN_FRACTION, COLUMN_BAR},
};

static void add_work(struct table *table, const struct gpu_work *work)
{
    for (size_t activity = 0; activity < GPU_ACTIVITY_COUNT; activity++) {
        table_integer(table, work->count[activity]);
        table_integer(table, work->time[activity]);
    }
    for (size_t direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        table_integer_if(table, work->has_bytes || !work->count[GPU_COPY], work->bytes[direction]);
}

static const struct column bandwidth_column = {"copy_bytes_per_s", COLUMN_RATE, COLUMN_SPARSE};

static void add_bandwidth(struct table *table, const struct gpu_work *work)
{
    double bytes = 0;
    for (size_t direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        bytes += (double)work->bytes[direction];
    table_real(table, 1e9 * bytes / (double)work->time_with_bytes);
}

static void add_launchers(struct table *table, const struct gpu_summary *summary)
{
    enum view_by by = summary->options.by;
    bool has_kernels = summary->options.splits_by_kernel;
    bool is_split = has_kernels || summary->options.split_attribute;
    view_add_place_columns(table, by);
    table_add_column(table, "region", COLUMN_TEXT, 0);
    if (is_split)
        table_add_column(table, has_kernels ? "kernel" : "value", COLUMN_TEXT, 0);
    for (size_t i = 0; i < COUNT_OF(work_columns); i++) {
        struct column column = work_columns[i];
        /* A row for one kernel has only one kind of time, and gpu_ns already shows it. */
        if (has_kernels && column.type == COLUMN_TIME)
            column.flags = COLUMN_MACHINE_ONLY;
        table_add_columns(table, &column, 1);
    }
    table_add_column(table, "gpu_ns", COLUMN_TIME, COLUMN_BAR);
    if (!is_split)
        table_add_column(table, "inclusive_gpu_ns", COLUMN_TIME, 0);
    table_add_column(table, "idle_before_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY);
    table_add_column(table, "late_launch_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY);
    table_add_columns(table, &bandwidth_column, 1);

    for (size_t i = 0; i < summary->launchers.count; i++) {
        const struct gpu_launcher *launcher = (const struct gpu_launcher *)summary->launchers.items + i;
        view_add_place(table, by, &launcher->place);
        table_text(table, launcher->region);
        if (is_split)
            table_text(table, *launcher->detail ? launcher->detail : NULL);
        add_work(table, &launcher->work);
        table_integer(table, gpu_work_time(&launcher->work));
        if (!is_split)
            table_integer(table, launcher->inclusive);
        table_integer(table, launcher->idle_before);
        table_integer(table, launcher->late_launch);
        add_bandwidth(table, &launcher->work);
    }
}

/* Each device is measured separately, so a rank with several devices has a row for each. */
static enum view_by usage_rows(const struct gpu_summary *summary)
{
    if (summary->options.by == BY_THREAD || summary->options.by == BY_DEVICE)
        return summary->options.by;
    for (size_t i = 1; i < summary->usages.count; i++)
        if (summary->usages.items[i].place.rank == summary->usages.items[i - 1].place.rank)
            return BY_DEVICE;
    return BY_RANK;
}

static void add_usages(struct table *table, const struct gpu_summary *summary)
{
    enum view_by by = usage_rows(summary);
    view_add_place_columns(table, by);
    table_add_columns(table, usage_columns, COUNT_OF(usage_columns));
    for (size_t i = 0; i < COUNT_OF(work_columns); i++)
        table_add_column(table, work_columns[i].name, work_columns[i].type,
                         work_columns[i].type == COLUMN_BYTES ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);
    table_add_column(table, "exposed_communication_ns", COLUMN_TIME, COLUMN_SPARSE);
    table_add_columns(table, &bandwidth_column, 1);

    for (size_t i = 0; i < summary->usages.count; i++) {
        const struct gpu_usage *usage = &summary->usages.items[i];
        view_add_place(table, by, &usage->place);
        table_integer(table, usage->span);
        table_integer(table, usage->span - usage->busy);
        table_integer(table, usage->compute);
        table_integer(table, usage->busy - usage->compute);
        table_integer(table, usage->communication);
        table_integer(table, usage->overlap);
        table_real(table, (double)usage->overlap / (double)usage->communication);
        table_real(table, (double)usage->busy / (double)usage->span);
        add_work(table, &usage->work);
        table_integer(table, usage->communication - usage->overlap);
        add_bandwidth(table, &usage->work);
    }
}

static void add_findings(struct table *table, const struct gpu_summary *summary)
{
    double span = 0, busy = 0, compute = 0, communication = 0, overlap = 0;
    for (size_t i = 0; i < summary->usages.count; i++) {
        const struct gpu_usage *usage = &summary->usages.items[i];
        span += (double)usage->span;
        busy += (double)usage->busy;
        compute += (double)usage->compute;
        communication += (double)usage->communication;
        overlap += (double)usage->overlap;
    }
    if (span > 0)
        table_finding(table,
                      "From their first work to their last, the GPUs compute for %.1f%%, only copy or "
                      "communicate for %.1f%%, and are idle for %.1f%%.",
                      100 * compute / span, 100 * (busy - compute) / span, 100 * (span - busy) / span);
    if (communication > 0)
        table_finding(table, "%.1f%% of their communication is hidden under computation.",
                      100 * overlap / communication);
}

/* Names the idlest GPU, because an average would hide one that has little to do. */
static void tell_idlest(struct table *table, const struct gpu_summary *summary)
{
    const struct gpu_usage *idlest = NULL;
    double most = 0;
    for (size_t i = 0; i < summary->usages.count; i++) {
        const struct gpu_usage *usage = &summary->usages.items[i];
        double idle = usage->span ? 1 - (double)usage->busy / (double)usage->span : 0;
        if (idle > most) {
            most = idle;
            idlest = usage;
        }
    }
    if (idlest && summary->usages.count > 1)
        table_finding(table, "The least busy is GPU %u of rank %u, which is idle for %.1f%%.",
                      idlest->place.device, idlest->place.rank, 100 * most);
    if (most > 0.05)
        table_finding(table, "evt-metrics --view gpu-idle tells what the host does meanwhile.");
}

void gpu_explain_lack(const struct view_run *run)
{
    if (!((const struct gpu_summary *)run->result)->usages.count)
        view_explain_lack(run, "the trace has no kernels or copies on GPU streams; %s",
                          advice_for(run->trace, LACKS_GPU_WORK));
}

bool gpu_plan_summary(struct view_run *run, struct gpu_options options)
{
    struct gpu_summary *summary = view_keep(run, sizeof *summary, gpu_summary_free);
    summary->options = options;
    return view_add_pass(run, gpu_pass(summary));
}

bool gpu_plan(struct view_run *run, struct fault *fault)
{
    static const char by_attribute[] = "attribute=";
    static const char *const groups[] = {"region", "kernel", "attribute=NAME", NULL};
    const char *group = run->options.group;
    struct gpu_options options = {.questions = group || run->options.by == BY_DEFAULT ? GPU_LAUNCHERS : 0,
                                  .by = run->options.by,
                                  .splits_by_kernel = group && text_equals(group, "kernel")};
    if (group && text_starts_with(group, by_attribute))
        options.split_attribute = group + strlen(by_attribute);
    else if (!view_choose_group(&run->options, groups, &(size_t){0}, fault))
        return false;
    return gpu_plan_summary(run, options);
}

static bool has_any_value(const struct gpu_summary *summary)
{
    for (size_t i = 0; i < summary->launchers.count; i++)
        if (*((const struct gpu_launcher *)summary->launchers.items)[i].detail)
            return true;
    return false;
}

bool gpu_tabulate(struct view_run *run, struct fault *fault)
{
    (void)fault;
    const struct gpu_summary *summary = run->result;
    if (summary->options.questions)
        add_launchers(run->table, summary);
    else
        add_usages(run->table, summary);
    if (summary->options.by != BY_THREAD) {
        add_findings(run->table, summary);
        tell_idlest(run->table, summary);
    }
    gpu_explain_lack(run);
    if (summary->options.split_attribute && summary->usages.count && !has_any_value(summary))
        table_remark(
            run->table,
            "no GPU work or call around a launch has the attribute '%s'; PyTorch's record_shapes gives "
            "operators 'Input Dims'",
            summary->options.split_attribute);
    return true;
}

/* GPU work as a table: by launching region, or how each rank or stream used its time. */
#include "analysis/gpu/gpu.h"
#include "analysis/metrics/views/metrics_views.h"
#include "base/text/text.h"

enum gpu_group { GROUP_REGION, GROUP_KERNEL };

/* A pair for each enum gpu_activity, then one for each enum copy_direction. */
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

static void add_launchers(struct table *table, enum view_by by, bool has_kernels,
                          const struct gpu_summary *summary)
{
    view_add_place_columns(table, by);
    table_add_column(table, "region", COLUMN_TEXT, 0);
    if (has_kernels)
        table_add_column(table, "kernel", COLUMN_TEXT, 0);
    for (size_t i = 0; i < COUNT_OF(work_columns); i++) {
        struct column column = work_columns[i];
        /* A row for one kernel has one kind of time, which gpu_ns shows. */
        if (has_kernels && column.type == COLUMN_TIME)
            column.flags = COLUMN_MACHINE_ONLY;
        table_add_columns(table, &column, 1);
    }
    table_add_column(table, "gpu_ns", COLUMN_TIME, COLUMN_BAR);
    if (!has_kernels)
        table_add_column(table, "inclusive_gpu_ns", COLUMN_TIME, 0);
    table_add_column(table, "idle_before_ns", COLUMN_TIME, COLUMN_SPARSE);
    table_add_column(table, "late_launch_ns", COLUMN_TIME, COLUMN_SPARSE);

    for (size_t i = 0; i < summary->launchers.count; i++) {
        const struct gpu_launcher *launcher = &summary->launchers.items[i];
        view_add_place(table, by, &launcher->place);
        table_text(table, launcher->region);
        if (has_kernels)
            table_text(table, launcher->kernel);
        add_work(table, &launcher->work);
        table_integer(table, gpu_work_time(&launcher->work));
        if (!has_kernels)
            table_integer(table, launcher->inclusive);
        table_integer(table, launcher->idle_before);
        table_integer(table, launcher->late_launch);
    }
}

static void add_usages(struct table *table, enum view_by by, const struct gpu_summary *summary)
{
    view_add_place_columns(table, by);
    table_add_columns(table, usage_columns, COUNT_OF(usage_columns));
    for (size_t i = 0; i < COUNT_OF(work_columns); i++)
        table_add_column(table, work_columns[i].name, work_columns[i].type,
                         work_columns[i].type == COLUMN_BYTES ? COLUMN_SPARSE : COLUMN_MACHINE_ONLY);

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

static void tell_late_launches(struct table *table, const struct gpu_summary *summary, bool names_worst)
{
    const struct gpu_launcher *worst = NULL;
    double idle = 0, late = 0;
    for (size_t i = 0; i < summary->launchers.count; i++) {
        const struct gpu_launcher *launcher = &summary->launchers.items[i];
        idle += (double)launcher->idle_before;
        late += (double)launcher->late_launch;
        if (launcher->late_launch > (worst ? worst->late_launch : 0))
            worst = launcher;
    }
    if (!worst)
        return;
    table_finding(table, "For %.1f%% of their idle time they wait for the host to launch the next work.",
                  100 * late / idle);
    if (names_worst)
        table_finding(table, "They wait longest, %s, for launches from %s.",
                      text_duration((double)worst->late_launch).text, worst->region);
}

bool gpu_view(struct feed *feed, const struct view_options *options, struct table *table, struct fault *fault)
{
    static const char *const groups[] = {[GROUP_REGION] = "region", [GROUP_KERNEL] = "kernel", NULL};
    size_t group;
    if (!view_choose_group(options, groups, &group, fault))
        return false;
    struct gpu_summary summary = {0};
    bool done = gpu_summary_of(feed, options->by, group == GROUP_KERNEL, &summary, fault);
    if (options->by != BY_DEFAULT && !options->group)
        add_usages(table, options->by, &summary);
    else
        add_launchers(table, options->by, group == GROUP_KERNEL, &summary);
    if (options->by != BY_THREAD) {
        add_findings(table, &summary);
        tell_late_launches(table, &summary, options->by == BY_DEFAULT && group == GROUP_REGION);
    }
    if (!summary.usages.count)
        metrics_explain_lack(
            feed,
            "the trace has no kernels or copies on GPU streams; record them with nsys profile, "
            "PyTorch's CUDA activities or SCOREP_CUDA_ENABLE=yes",
            table);
    gpu_summary_free(&summary);
    return done;
}

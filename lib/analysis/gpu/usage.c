/* Goes through each device's jobs in the order of their starts, and measures how long at least one of them
 * was running. */
#include "analysis/gpu/harvest.h"

/* The intervals arrive in the order of their starts, so only the end of each union has to be kept. */
struct union_ends {
    int64_t all, compute, communication, kernels;
};

struct sweep {
    struct harvest *harvest;
    struct gpu_usage *usage;
    bool has_begun; /* the current recorded window has had a job */
    struct union_ends ends;
    struct gpu_job last; /* the job that has ended last */
};

/* Returns by how much the union grows. */
static int64_t extend(int64_t *end, const struct gpu_job *job)
{
    int64_t growth = max_i64(job->end - max_i64(job->start, *end), 0);
    *end = max_i64(*end, job->end);
    return growth;
}

static void add_gap(const struct sweep *sweep, const struct gpu_job *next)
{
    *(struct gap_item *)sorter_add(sweep->harvest->moments, sizeof(struct gap_item)) = (struct gap_item){
        .moment = {sweep->usage->place.rank, sweep->ends.all, MOMENT_OF_GAP, next->location},
        .next = *next,
        .previous_stream = sweep->last.location,
        .previous_launcher = sweep->last.launch.location};
}

/* What one job adds to the unions. */
struct growth {
    int64_t idle, busy, compute, communication, kernels;
};

static void charge_step(const struct sweep *sweep, const struct gpu_job *job, struct growth growth)
{
    struct run_steps *steps = sweep->harvest->summary->options.steps;
    int64_t time = job_has_launch(job) ? job->launch.call.start : job->start;
    struct training_step *step = steps ? run_steps_at(steps, sweep->usage->place.rank, time) : NULL;
    if (!step)
        return;
    step->gpu_calls += job->is_new;
    step->gpu_time += job->end - job->start;
    step->communication_time += job->activity == GPU_COMMUNICATION ? job->end - job->start : 0;
    step->gpu_idle += growth.idle;
    step->exposed_communication += growth.kernels - growth.compute;
}

static void take_job(struct sweep *sweep, const struct gpu_job *job)
{
    if (!sweep->has_begun)
        sweep->ends = (struct union_ends){job->start, job->start, job->start, job->start};
    sweep->has_begun = true;
    unsigned questions = sweep->harvest->summary->options.questions;
    struct growth growth = {.idle = max_i64(job->start - sweep->ends.all, 0)};
    if (growth.idle && questions & GPU_IDLENESS)
        add_gap(sweep, job);
    if (job->end >= sweep->ends.all)
        sweep->last = *job;
    growth.busy = extend(&sweep->ends.all, job);
    growth.compute = job->activity == GPU_KERNEL ? extend(&sweep->ends.compute, job) : 0;
    growth.communication = job->activity == GPU_COMMUNICATION ? extend(&sweep->ends.communication, job) : 0;
    growth.kernels = job->activity != GPU_COPY ? extend(&sweep->ends.kernels, job) : 0;

    struct gpu_usage *usage = sweep->usage;
    gpu_work_add(&usage->work, job);
    usage->span += growth.idle + growth.busy;
    usage->busy += growth.busy;
    usage->compute += growth.compute;
    usage->communication += growth.communication;
    usage->overlap += growth.compute + growth.communication - growth.kernels;
    charge_step(sweep, job, growth);
    if (questions & GPU_LAUNCHERS)
        launchers_charge(sweep->harvest, job, growth.idle);
    if (questions & GPU_QUEUES && job_has_launch(job) && job->is_new)
        queues_add_job(sweep->harvest, job);
}

bool usages_measure(struct harvest *harvest, struct fault *fault)
{
    struct sweep sweep = {.harvest = harvest};
    const void *next;
    enum step step;
    while ((step = sorter_next(harvest->jobs, &next, NULL, fault)) == STEP_ITEM) {
        const struct job_item *item = next;
        if (item->job.activity == GPU_ACTIVITY_COUNT) {
            sweep.has_begun &= sweep.ends.all > item->start;
            continue;
        }
        if (!sweep.usage || sweep.usage->place.id != item->place) {
            sweep = (struct sweep){harvest, array_push(&harvest->summary->usages)};
            sweep.usage->place = usage_place(harvest, item->job.location);
        }
        take_job(&sweep, &item->job);
    }
    return step == STEP_END;
}

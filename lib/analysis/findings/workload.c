#include "analysis/findings/workload.h"

#include "analysis/findings/server.h"

/* Activities are of one class if they have the same name. Where the name tells little, they must also lead to
 * the same call. */
static void classify_work(struct workload *workload)
{
    const struct activities *activities = &workload->graph->activities;
    struct map classes = {0};
    workload->class_of = memory_zeroed(activities->list.count, sizeof *workload->class_of);
    for (uint32_t i = 0; i < activities->list.count; i++) {
        const struct run_activity *activity = &activities->list.items[i];
        uint32_t after = activity->needs_bounds ? activity->key.after : EVT_NONE;
        workload->class_of[i] =
            activity->kind == KIND_WORK ? map_number(&classes, map_pair(activity->name, after)) : EVT_NONE;
        if (workload->class_of[i] == workload->examples.count)
            *array_push(&workload->examples) = i;
    }
    map_free(&classes);
}

void workload_sum(struct workload *workload)
{
    struct steps *steps = &workload->steps;
    workload->surplus = 0;
    for (uint32_t member = 0; member < steps->members.count; member++) {
        for (uint32_t step = 0; step < steps->count; step++) {
            struct step_load *load = paged_change(&workload->loads, step);
            int64_t work =
                workload_at_usual_speed(workload, member, load, steps_stint(steps, member, step).work);
            load->sum = member ? load->sum + work : work;
            if (!workload->speeds)
                load->least = member ? min_i64(load->least, work) : work;
            if (!member || work > load->most) {
                load->most = work;
                load->heaviest = member;
            }
            if (member + 1 == steps->members.count)
                workload->surplus += load->most - workload_mean(workload, load);
        }
    }
}

/* A master with under a tenth of the mean work only deals out tasks. It is idle by design, which is no
 * imbalance. The efficiency has its ranks in the order of the leaders. */
static const struct strand *find_dispatcher(const struct workload *workload,
                                            const struct efficiency *efficiency)
{
    for (size_t i = 0; i < efficiency->ranks.count; i++)
        if (workload->graph->leaders.items[i] == workload->server &&
            (double)efficiency->ranks.items[i].useful < efficiency_factors(efficiency).mean_useful / 10)
            return &workload->graph->strands.items[workload->server];
    return NULL;
}

bool workload_find(struct workload *workload, const struct efficiency *efficiency, struct fault *fault)
{
    classify_work(workload);
    if (efficiency->ranks.count) {
        struct efficiency_factors factors = efficiency_factors(efficiency);
        workload->steady_surplus = factors.busiest->useful - (int64_t)factors.mean_useful;
    }
    workload->server = server_find(workload->graph);
    workload->steps = (struct steps){workload->graph, workload->class_of, workload->examples.count,
                                     find_dispatcher(workload, efficiency)};
    paged_start(&workload->loads, sizeof(struct step_load), PAGED_USUAL_MEMORY / 2);
    time_ledger_prepare(&workload->excess, workload->examples.count);
    if (!steps_find(&workload->steps, fault))
        return false;
    workload_sum(workload);
    return paged_ok(&workload->loads, fault);
}

uint32_t workload_step_kind(struct workload *workload, uint32_t step)
{
    uint32_t next = steps_stint(&workload->steps, 0, step + 1).first;
    return next ? graph_operation(workload->graph, graph_operation(workload->graph, next).previous).node : 0;
}

static void add_to_class(void *context, uint32_t activity, int64_t time)
{
    struct workload *workload = context;
    time_ledger_add(&workload->excess, workload->class_of[activity], time);
}

static int64_t usual_time(const struct workload *workload, uint32_t class)
{
    const struct work_total *total = &workload->steps.totals.items[class];
    return total->time / max_i64((int64_t)(total->steps * workload->steps.members.count), 1);
}

int64_t workload_weigh(struct workload *workload, size_t member, uint32_t step)
{
    struct time_ledger *excess = &workload->excess;
    time_ledger_clear(excess);
    steps_visit_work(&workload->steps, member, step, add_to_class, workload);
    int64_t all = 0, unusual = 0;
    for (size_t i = 0; i < excess->used.count; i++) {
        int64_t time = excess->time.items[excess->used.items[i]];
        all += time;
        unusual += max_i64(time - usual_time(workload, excess->used.items[i]), 0);
    }
    for (size_t i = 0; unusual && i < excess->used.count; i++)
        time_ledger_deduct(excess, excess->used.items[i], usual_time(workload, excess->used.items[i]));
    return unusual ? unusual : all;
}

struct sharing {
    struct workload *workload;
    struct blame *blame;
    double rate; /* the blame for each nanosecond of excess */
};

static void share_blame(void *context, uint32_t activity, int64_t time)
{
    const struct sharing *sharing = context;
    uint32_t class = sharing->workload->class_of[activity];
    int64_t excess = sharing->workload->excess.time.items[class];
    if (excess)
        sharing->blame->by_activity[activity] +=
            (int64_t)(sharing->rate * (double)time * (double)excess /
                      (double)(excess + usual_time(sharing->workload, class)));
}

void workload_blame(struct workload *workload, size_t member, uint32_t step, int64_t time,
                    struct blame *blame)
{
    int64_t excess = workload_weigh(workload, member, step);
    struct sharing sharing = {workload, blame, (double)time / (double)max_i64(excess, 1)};
    steps_visit_work(&workload->steps, member, step, share_blame, &sharing);
}

static int64_t mean_work(void *workload, size_t member, uint32_t step, int64_t work)
{
    (void)member, (void)work;
    return workload_mean(workload, workload_step(workload, step));
}

struct scenario workload_evened(struct workload *workload)
{
    return (struct scenario){.steps = &workload->steps, .target = mean_work, .context = workload};
}

void workload_free(struct workload *workload)
{
    steps_free(&workload->steps);
    free(workload->class_of);
    array_free(&workload->examples);
    paged_free(&workload->loads);
    free(workload->speeds);
    free(workload->lost_parts);
    time_ledger_free(&workload->excess);
}

#include "analysis/gpu/harvest.h"

static void charge_waiting(const struct harvest *harvest, const struct moment *moment)
{
    struct training_step *step =
        run_steps_at(harvest->summary->options.steps, (uint32_t)moment->rank, moment->since);
    if (step && step->location == moment->location)
        step->host_wait += min_i64(moment->time, step->end) - moment->since;
}

static bool sweep_moments(struct harvest *harvest, struct fault *fault)
{
    struct idle_sweep idle = {.harvest = harvest};
    ARRAY(int64_t) depths = {0}; /* the depth of each stream's queue, by location */
    int64_t rank = EVT_UNKNOWN;
    const void *next;
    enum step step;
    while ((step = sorter_next(harvest->moments, &next, NULL, fault)) == STEP_ITEM) {
        const struct moment *moment = next;
        if (moment->rank != rank)
            gpu_idle_end_rank(&idle);
        rank = moment->rank;
        if (moment->kind == MOMENT_OF_THREAD || moment->kind == MOMENT_OF_GAP)
            gpu_idle_take(&idle, moment);
        else if (moment->kind == MOMENT_OF_WAITING)
            charge_waiting(harvest, moment);
        else
            queues_take(harvest, moment, array_at(&depths, moment->location));
    }
    gpu_idle_end_rank(&idle);
    array_free(&depths);
    return step == STEP_END;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)result;
    struct harvest *harvest = part;
    harvest->trace = trace;
    return !harvest->links ||
           (launches_join(harvest, fault) && usages_measure(harvest, fault) && sweep_moments(harvest, fault));
}

/* Compares any rows whose first member is their place. */
static int compare_by_place(const void *a, const void *b)
{
    return compare_places(a, b);
}

static int compare_launchers(const void *left, const void *right)
{
    const struct gpu_launcher *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    order = order ? order : COMPARE(gpu_work_time(&b->work), gpu_work_time(&a->work));
    order = order ? order : COMPARE(b->inclusive, a->inclusive);
    order = order ? order : strcmp(a->region, b->region);
    return order ? order : strcmp(a->detail, b->detail);
}

static int compare_idleness(const void *left, const void *right)
{
    const struct gpu_idleness *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    order = order ? order : COMPARE(b->time, a->time);
    order = order ? order : COMPARE(a->cause, b->cause);
    return order ? order : strcmp(a->region, b->region);
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    struct gpu_summary *summary = result;
    if (!queues_finish(summary, fault))
        return false;
    array_sort(&summary->usages, compare_by_place);
    keyed_rows_sort(&summary->launchers, compare_launchers);
    keyed_rows_sort(&summary->idleness, compare_idleness);
    array_sort(&summary->queues, compare_by_place);
    return true;
}

struct pass gpu_pass(struct gpu_summary *summary)
{
    return (struct pass){.needs = PASS_CALLS | PASS_WHOLE_RANKS | PASS_NO_MESSAGES,
                         .result = summary,
                         .part_size = sizeof(struct harvest),
                         .location_size = harvest_location_size,
                         .begin_location = harvest_begin_location,
                         .take_block = harvest_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = harvest_free_location,
                         .free_part = harvest_free};
}

void gpu_summary_free(void *summary)
{
    struct gpu_summary *whole = summary;
    name_patterns_free(&whole->options.input_regions);
    array_free(&whole->usages);
    keyed_rows_free(&whole->launchers);
    keyed_rows_free(&whole->idleness);
    array_free(&whole->queues);
    interner_free(&whole->details);
    map_free(&whole->queue_of_place);
    sorter_free(whole->delays);
}

/* Charges each gap between a device's jobs to what the host did during it.
 *
 * Until the next job is launched, the host is what holds the device up. Three threads can be responsible: the
 * one that launches that job, the one that launched the job before, and the main thread. After the launch,
 * the job is either on its way to the device or waiting for something else. */
#include "analysis/gpu/harvest.h"
#include "analysis/gpu/host_calls.h"
#include "engine/call_site.h"

static void charge(struct idle_sweep *sweep, const struct gap_item *gap, enum idle_cause cause, uint32_t node,
                   int64_t time)
{
    if (time <= 0)
        return;
    const struct evt_trace *trace = sweep->harvest->trace;
    struct gpu_summary *summary = sweep->harvest->summary;
    struct place place = place_of(trace, summary->options.by, gap->next.location);
    uint32_t row = contexts_row(&sweep->harvest->contexts, node);
    struct gpu_idleness *sum =
        keyed_row(&summary->idleness, (struct row_key){place.id, cause, row}, sizeof *sum);
    *sum = (struct gpu_idleness){place, cause, row == EVT_NONE ? OUTSIDE_CALLS : trace->rows.items[row].name,
                                 sum->time + time};
}

static const struct moment *state_of(const struct idle_sweep *sweep, uint32_t location)
{
    static const struct moment outside = {.since = INT64_MIN};
    uint32_t thread = location == EVT_NONE ? 0 : sweep->harvest->trace->locations.items[location].thread;
    uint32_t index = map_get(&sweep->index_of_thread, thread);
    return index == MAP_ABSENT ? &outside : &sweep->threads.items[index];
}

/* The responsible thread is one that waits for input, or else the one whose innermost call began last. */
static const struct context *responsible_context(const struct idle_sweep *sweep, const struct gap_item *gap)
{
    const struct contexts *contexts = &sweep->harvest->contexts;
    const uint32_t locations[] = {gap->next.launch.location, gap->previous_launcher, EVT_NONE};
    const struct moment *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(locations); i++) {
        const struct moment *state = state_of(sweep, locations[i]);
        if (context_at(contexts, state->context)->cause == IDLE_INPUT)
            return context_at(contexts, state->context);
        if (!chosen || state->since > chosen->since)
            chosen = state;
    }
    return context_at(contexts, chosen->context);
}

/* Returns the time at which the host has done its part, because the next job's launch has returned or the job
 * has started. */
static int64_t handover_of(const struct gap_item *gap)
{
    return job_has_launch(&gap->next) ? min_i64(gap->next.launch.call.end, gap->next.start) : gap->next.start;
}

/* Returns whether the launched job is delayed by something other than its own way to the device. */
static bool has_dependency(const struct idle_sweep *sweep, const struct gap_item *gap)
{
    const struct evt_location *locations = sweep->harvest->trace->locations.items;
    bool follows_other_stream = handover_of(gap) < gap->moment.time &&
                                locations[gap->previous_stream].base != locations[gap->next.location].base;
    return follows_other_stream ||
           gap->next.start - max_i64(handover_of(gap), gap->moment.time) > GPU_HANDOVER_NS;
}

/* Charges the next part of a gap. No thread changes its call during that part. */
static void charge_part(struct idle_sweep *sweep, const struct gap_item *gap, int64_t until)
{
    const struct context *host = responsible_context(sweep, gap);
    int64_t handover = min_i64(max_i64(handover_of(gap), sweep->now), until);
    /* When operators follow each other closely, the host's time between them is the cost of launching
     * them. */
    bool is_brief = job_has_launch(&gap->next) && gap->next.start - gap->moment.time <= GPU_HANDOVER_NS;
    charge(sweep, gap, host->cause == IDLE_HOST && is_brief ? IDLE_LAUNCH : host->cause, host->blamed_node,
           handover - sweep->now);

    uint32_t launcher = context_at(&sweep->harvest->contexts, gap->next.launch.context)->own_node;
    if (has_dependency(sweep, gap))
        charge(sweep, gap, IDLE_DEPENDENCY, launcher, until - handover);
    else if (host->cause == IDLE_INPUT)
        charge(sweep, gap, IDLE_INPUT, host->blamed_node, until - handover);
    else
        charge(sweep, gap, IDLE_LAUNCH, launcher, until - handover);
}

static void advance(struct idle_sweep *sweep, int64_t until)
{
    size_t kept = 0;
    for (size_t i = 0; i < sweep->gaps.count; i++) {
        const struct gap_item *gap = &sweep->gaps.items[i];
        charge_part(sweep, gap, min_i64(until, gap->next.start));
        if (until < gap->next.start)
            sweep->gaps.items[kept++] = *gap;
    }
    sweep->gaps.count = kept;
    sweep->now = until;
}

void gpu_idle_take(struct idle_sweep *sweep, const struct moment *moment)
{
    advance(sweep, moment->time);
    if (moment->kind == MOMENT_OF_GAP) {
        *array_push(&sweep->gaps) = *(const struct gap_item *)(const void *)moment;
        return;
    }
    uint32_t thread = sweep->harvest->trace->locations.items[moment->location].thread;
    uint32_t index = map_number(&sweep->index_of_thread, thread);
    *array_at(&sweep->threads, index) = *moment;
}

void gpu_idle_end_rank(struct idle_sweep *sweep)
{
    advance(sweep, INT64_MAX);
    map_free(&sweep->index_of_thread);
    array_free(&sweep->threads);
    array_free(&sweep->gaps);
}

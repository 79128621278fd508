/* Ranks leave a synchronising call at about the same time, so the median difference of their ends is a first
 * estimate. Ranks that share cores leave milliseconds apart, though. So any rank that would still leave a
 * call before another has entered it is then delayed, until that happens nowhere. */
#include "formats/common/clocks/fit.h"

#include <math.h>

enum {
    SAMPLES = 64, /* for each clock's estimate */
    FEWEST_SAMPLES_OF_DRIFT = 3,
    FEWEST_SAMPLES_OF_CLEAR_DRIFT = 24,
    MOST_HOPS = 64,            /* steps from one communicator to the next, until all ranks are reached */
    MOST_ROUNDS = 16,          /* rounds of delays; if more are needed, the calls contradict each other */
    FEWEST_PRESUMED_CALLS = 2, /* so many must agree before calls are taken for those of all ranks */
    EARLY_CALLS = 64,
    SMALLEST_DRIFT_NS = 5000, /* over the run */
    DRIFT_OVER_SCATTER = 10,
    TOLERANCE_STEP = 8,
    LARGEST_TOLERANCE_NS = 10000000,
};

/* Quartz clocks drift a hundred times less, so a larger slope must have another cause. */
static const double LARGEST_DRIFT = 1e-2;

/* Keeps corrected times, and their differences, from overflowing. */
#define LARGEST_OFFSET (EVT_TIME_LIMIT / 8)

enum drift_rule { DRIFT_IF_CLEAR, DRIFT_NEVER, DRIFT_ALWAYS, DRIFT_RULE_COUNT };

/* How far a clock lagged behind at one time. */
struct sample {
    int64_t time, lag;
};

/* An evenly spread choice of all samples seen so far. A sample is kept if its number has no bit of the
 * mask. */
struct samples {
    struct sample items[SAMPLES];
    uint32_t count;
    uint64_t seen, mask;
};

struct fitting {
    struct syncs *syncs;
    uint64_t first, end; /* the parts to fit */
    const struct clock_source *source;
    struct clock_correction *corrections;
};

static void add_sample(struct samples *samples, struct sample sample)
{
    if (samples->seen++ & samples->mask)
        return;
    samples->items[samples->count++] = sample;
    if (samples->count < SAMPLES)
        return;
    samples->count /= 2;
    samples->mask = 2 * samples->mask + 1;
    for (size_t i = 0; i < samples->count; i++)
        samples->items[i] = samples->items[2 * i];
}

static int compare_integers(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static int64_t median(int64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_integers);
    return values[(count - 1) / 2];
}

static struct sample median_sample(const struct sample *samples, size_t count)
{
    int64_t times[SAMPLES], lags[SAMPLES];
    for (size_t i = 0; i < count; i++) {
        times[i] = samples[i].time;
        lags[i] = samples[i].lag;
    }
    return (struct sample){median(times, count), median(lags, count)};
}

/* Returns the line with this slope through the median of the samples. `scatter` gets their median distance
 * from it. */
static struct clock_correction line_through(const struct samples *samples, double drift, int64_t *scatter)
{
    int64_t rests[SAMPLES];
    for (size_t i = 0; i < samples->count; i++)
        rests[i] = samples->items[i].lag - (int64_t)(drift * (double)samples->items[i].time);
    int64_t offset = median(rests, samples->count);
    for (size_t i = 0; i < samples->count; i++)
        rests[i] = llabs(rests[i] - offset);
    *scatter = median(rests, samples->count);
    return (struct clock_correction){offset, drift};
}

/* The slope runs from the earliest third of the samples to the latest. */
static struct clock_correction estimate_clock(struct samples *samples, enum drift_rule rule,
                                              int64_t resolution)
{
    int64_t scatter = 0;
    if (rule == DRIFT_NEVER || samples->count < FEWEST_SAMPLES_OF_DRIFT)
        return line_through(samples, 0, &scatter);
    qsort(samples->items, samples->count, sizeof *samples->items, compare_integers);
    size_t third = samples->count / 3;
    struct sample early = median_sample(samples->items, third);
    struct sample late = median_sample(samples->items + samples->count - third, third);
    double change = (double)late.lag - (double)early.lag, span = (double)late.time - (double)early.time;
    if (!(fabs(change) < LARGEST_DRIFT * span))
        return line_through(samples, 0, &scatter);
    struct clock_correction line = line_through(samples, change / span, &scatter);
    bool is_clear = samples->count >= FEWEST_SAMPLES_OF_CLEAR_DRIFT &&
                    fabs(change) > DRIFT_OVER_SCATTER * (double)(scatter + resolution) + SMALLEST_DRIFT_NS;
    return is_clear || rule == DRIFT_ALWAYS ? line : line_through(samples, 0, &scatter);
}

/* Compares each clock that is not yet known with the first known one in each of its calls. */
static void sample_lags(const struct fitting *fitting, const bool *is_known, struct samples *samples)
{
    for (uint64_t call = fitting->first, end; call < fitting->end; call = end) {
        end = call + max_size(syncs_part(fitting->syncs, call).members, 1);
        uint64_t known = call;
        while (known < end && !is_known[syncs_part(fitting->syncs, known).clock])
            known++;
        struct sync reference = syncs_part(fitting->syncs, known);
        if (known == end || reference.start == SYNC_NOT_AWAITED || reference.end == SYNC_DOES_NOT_WAIT)
            continue;
        int64_t left_at = corrected_time(fitting->corrections[reference.clock], reference.end);
        for (uint64_t index = call; index < end; index++) {
            struct sync part = syncs_part(fitting->syncs, index);
            if (!is_known[part.clock] && llabs(left_at / 2 - part.end / 2) < LARGEST_OFFSET / 4)
                add_sample(&samples[part.clock], (struct sample){part.end, left_at - part.end});
        }
    }
}

static void reset(const struct fitting *fitting)
{
    memset(fitting->corrections, 0, fitting->syncs->clock_count * sizeof *fitting->corrections);
}

/* Estimates the clocks one after another, going from the first through the calls that ranks share. Returns
 * false if that does not reach them all. */
static bool estimate(const struct fitting *fitting, enum drift_rule rule)
{
    uint32_t count = fitting->syncs->clock_count, known = 1;
    bool *is_known = memory_zeroed(count, sizeof *is_known);
    struct samples *samples = memory_zeroed(count, sizeof *samples);
    reset(fitting);
    is_known[0] = true;
    for (uint32_t hops = 0, before = 0; known > before && known < count && hops < MOST_HOPS; hops++) {
        before = known;
        sample_lags(fitting, is_known, samples);
        for (uint32_t clock = 0; clock < count; clock++) {
            if (is_known[clock] || samples[clock].count == 0)
                continue;
            fitting->corrections[clock] = estimate_clock(&samples[clock], rule, fitting->source->resolution);
            is_known[clock] = true;
            known++;
        }
    }
    free(is_known);
    free(samples);
    return known == count;
}

/* Delays the ranks that leave a call before its last member has entered. Returns the largest new offset, or
 * -1 if no rank was delayed. */
static int64_t delay_early_ranks(const struct fitting *fitting, int64_t tolerance)
{
    struct clock_correction *corrections = fitting->corrections;
    int64_t largest = -1;
    for (uint64_t call = fitting->first, end; call < fitting->end && largest < LARGEST_OFFSET; call = end) {
        end = call + max_size(syncs_part(fitting->syncs, call).members, 1);
        int64_t last_start = INT64_MIN;
        for (uint64_t index = call; index < end; index++) {
            struct sync part = syncs_part(fitting->syncs, index);
            if (part.start != SYNC_NOT_AWAITED)
                last_start = max_i64(last_start, corrected_time(corrections[part.clock], part.start));
        }
        for (uint64_t index = call; index < end; index++) {
            struct sync part = syncs_part(fitting->syncs, index);
            if (part.end == SYNC_DOES_NOT_WAIT)
                continue;
            int128 early = (int128)last_start - corrected_time(corrections[part.clock], part.end);
            if (early <= tolerance)
                continue;
            corrections[part.clock].offset += (int64_t)(early < LARGEST_OFFSET ? early : LARGEST_OFFSET) -
                                              tolerance + fitting->source->resolution;
            largest = max_i64(largest, llabs(corrections[part.clock].offset));
        }
    }
    return largest;
}

/* Repeats the delays until none is needed. Returns false if they do not end, or take an offset past the
 * limit. */
static bool settle(const struct fitting *fitting, int64_t tolerance)
{
    int64_t limit = fitting->source->largest_offset ? fitting->source->largest_offset : LARGEST_OFFSET - 1;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        int64_t largest = delay_early_ranks(fitting, tolerance);
        if (largest < 0 || largest > limit)
            return largest < 0;
    }
    return false;
}

static bool is_within_limit(const struct fitting *fitting)
{
    for (uint32_t clock = 0; fitting->source->largest_offset && clock < fitting->syncs->clock_count; clock++)
        if (llabs(fitting->corrections[clock].offset) > fitting->source->largest_offset)
            return false;
    return true;
}

/* Returns whether corrections were found that contradict no call by more than the tolerance. */
static bool fit_within(const struct fitting *fitting, int64_t tolerance)
{
    reset(fitting);
    if (fitting->source->agreement == CLOCKS_CLOSE && settle(fitting, tolerance))
        return true;
    for (enum drift_rule rule = 0; rule < DRIFT_RULE_COUNT; rule++) {
        if (!estimate(fitting, rule))
            return false;
        if (is_within_limit(fitting) && settle(fitting, tolerance))
            return true;
    }
    return false;
}

/* If the calls certainly belong together, their best fit is used even if it is not perfect. */
static bool fit_certain_calls(struct fitting *fitting, uint64_t first, uint64_t end)
{
    fitting->first = first;
    fitting->end = end;
    if (first == end || !estimate(fitting, DRIFT_NEVER))
        return false;
    for (int64_t tolerance = fitting->source->resolution; tolerance < LARGEST_TOLERANCE_NS;
         tolerance = TOLERANCE_STEP * tolerance + SMALLEST_DRIFT_NS)
        if (fit_within(fitting, tolerance))
            return true;
    return estimate(fitting, DRIFT_IF_CLEAR);
}

/* Calls on separate communicators can look like one call of all ranks. They would shift one group by how far
 * it ran ahead of another, so presumed calls count only if one correction explains them all. */
static bool fit_presumed_calls(struct fitting *fitting, enum sync_evidence evidence)
{
    const struct syncs *syncs = fitting->syncs;
    uint64_t early_end = syncs->starts[evidence] + (uint64_t)EARLY_CALLS * syncs->clock_count;
    fitting->first = syncs->starts[evidence];
    fitting->end = syncs->starts[evidence + 1];
    if (fitting->end - fitting->first < (uint64_t)FEWEST_PRESUMED_CALLS * syncs->clock_count)
        return false;
    if (fit_within(fitting, fitting->source->resolution))
        return true;
    bool has_more = early_end < fitting->end;
    fitting->end = early_end;
    return has_more && fit_within(fitting, fitting->source->resolution);
}

/* Returns the index after the parts of the first call with this evidence, if there is such a call. */
static uint64_t after_first_call(const struct syncs *syncs, enum sync_evidence evidence)
{
    return min_size(syncs->starts[evidence] + syncs->clock_count, syncs->starts[evidence + 1]);
}

/* A program's first synchronising call involves all ranks, because making a smaller communicator is itself
 * such a call. */
static bool fit_best_evidence(struct fitting *fitting)
{
    const struct syncs *syncs = fitting->syncs;
    uint64_t certain_end = syncs->starts[SYNC_BY_COMMUNICATOR + 1];
    bool has_records = certain_end > 0 || syncs->starts[SYNC_BY_RECORD] < syncs->starts[SYNC_BY_RECORD + 1];
    if (fit_certain_calls(fitting, 0, certain_end) ||
        fit_presumed_calls(fitting, has_records ? SYNC_BY_RECORD : SYNC_BY_NAME))
        return true;
    return fitting->source->agreement != CLOCKS_CLOSE &&
           (fit_certain_calls(fitting, 0, after_first_call(syncs, SYNC_BY_NAME)) ||
            fit_certain_calls(fitting, syncs->starts[SYNC_AT_INIT], after_first_call(syncs, SYNC_AT_INIT)));
}

bool fit_clocks(struct syncs *syncs, const struct clock_source *source, struct clock_correction *corrections)
{
    struct fitting fitting = {.syncs = syncs, .source = source, .corrections = corrections};
    bool is_fitted = fit_best_evidence(&fitting);
    if (!is_fitted)
        reset(&fitting);
    int64_t lowest = INT64_MAX;
    for (uint32_t clock = 0; clock < syncs->clock_count; clock++)
        lowest = min_i64(lowest, corrections[clock].offset);
    for (uint32_t clock = 0; clock < syncs->clock_count; clock++)
        corrections[clock].offset -= lowest;
    return is_fitted;
}

/* Slow periods: for a while, some ranks take longer against the others than they usually do, or all take
 * longer.
 *
 * The steps are gathered into windows of about equal work. A rank's pace in a window is its work there over
 * that of the median rank, so it does not matter that steps differ from each other. */
#include "analysis/findings/workload.h"

#include <math.h>

enum { MOST_WINDOWS = 128, SHORTEST_PERIOD = 3, LONGEST_ITERATION = 16 };

/* A rank counts as slow from the first of these multiples of its usual pace. Beyond the second, it is doing
 * other work than the rest. */
static const double slow_pace = 1.15, foreign_pace = 10;

/* A rank's usual pace is a little below its median, so that a period can last for over half of the run. */
static const double usual_quantile = 0.35;

/* If some rank is slow for more than this share of the run, the load moves and the speed does not. */
static const double longest_share = 0.75;

/* All ranks together count as slow from this multiple of the usual pace, provided that this share of the
 * other windows is at the usual pace. */
static const double common_slow_pace = 1.25, least_regular_share = 0.8;

/* A smaller change of pace between two quarters of the run does not count as drift. */
static const double drift_pace = 1.08;

struct window {
    uint32_t first_step, step_count;
    int64_t median, sum; /* the median and the sum of the members' work */
    int64_t lost;        /* the most time that one member lost to a slow period */
};

struct pacing {
    struct workload *workload;
    ARRAY(struct window) windows;
    int64_t *work;     /* by member and window */
    float *speeds;     /* by member and window */
    bool is_common;    /* the periods are those of all ranks */
    size_t first, end; /* the windows of the current period */
};

/* A window should hold whole iterations, since a rank may be slow in only one of their phases. So it ends
 * before a step of the kind that it began with, unless none is near. */
static bool can_end_before(struct workload *workload, const struct window *window, uint32_t step)
{
    uint32_t kind = workload_step_kind(workload, window->first_step);
    for (uint32_t ahead = 0; ahead < LONGEST_ITERATION && step + ahead < workload->steps.count; ahead++)
        if (workload_step_kind(workload, step + ahead) == kind)
            return ahead == 0;
    return true;
}

static void divide_run(struct pacing *pacing)
{
    struct workload *workload = pacing->workload;
    double total = 0;
    for (uint32_t step = 0; step < workload->steps.count; step++)
        total += (double)workload_step(workload, step)->sum;
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        struct step_load *load = paged_change(&workload->loads, step);
        struct window *last = step ? &pacing->windows.items[pacing->windows.count - 1] : NULL;
        if (!last || ((double)last->sum > total / MOST_WINDOWS && can_end_before(workload, last, step)))
            *(last = array_push(&pacing->windows)) = (struct window){.first_step = step};
        last->sum += load->sum;
        last->step_count++;
        load->window = (uint32_t)pacing->windows.count - 1;
    }
    workload->window_count = pacing->windows.count;
}

/* Finds a quantile by quickselect, which reorders the values. */
static double quantile_of(double *values, size_t count, double share)
{
    ptrdiff_t wanted = (ptrdiff_t)((double)(count - 1) * share);
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        double pivot = values[wanted];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (left < high && values[left] < pivot)
                left++;
            while (right > low && values[right] > pivot)
                right--;
            if (left > right)
                break;
            double moved = values[left];
            values[left++] = values[right];
            values[right--] = moved;
        }
        low = right < wanted ? left : low;
        high = wanted < left ? right : high;
    }
    return values[wanted];
}

static void measure_windows(struct pacing *pacing)
{
    struct workload *workload = pacing->workload;
    size_t members = workload->steps.members.count, windows = pacing->windows.count;
    for (size_t member = 0; member < members; member++)
        for (uint32_t step = 0; step < workload->steps.count; step++)
            pacing->work[member * windows + workload_step(workload, step)->window] +=
                steps_stint(&workload->steps, member, step).work;
    double *values = memory_zeroed(members, sizeof *values);
    for (size_t window = 0; window < windows; window++) {
        for (size_t member = 0; member < members; member++)
            values[member] = (double)pacing->work[member * windows + window];
        pacing->windows.items[window].median = max_i64((int64_t)quantile_of(values, members, 0.5), 1);
    }
    free(values);
}

/* How much longer the member took in these windows than in as many of its other steps. Its pace alone does
 * not show that, since it also rises when only the others get faster. */
static double own_loss(const struct pacing *pacing, const int64_t *work, size_t first, size_t end)
{
    double per_step[MOST_WINDOWS + 1], inside = 0, steps = 0;
    size_t outside = 0;
    for (size_t i = 0; i < pacing->windows.count; i++) {
        if (i >= first && i < end) {
            inside += (double)work[i];
            steps += pacing->windows.items[i].step_count;
        } else {
            per_step[outside++] = (double)work[i] / pacing->windows.items[i].step_count;
        }
    }
    return outside ? inside - quantile_of(per_step, outside, 0.5) * steps : 0;
}

/* The same, but compared with the member's other steps of the same kinds. A rank that has more to do in one
 * phase of every iteration must not count as slow whenever that phase comes. */
static double loss_against_like_steps(const struct pacing *pacing, size_t member, size_t first, size_t end)
{
    struct workload *workload = pacing->workload;
    struct kind {
        double work[2], steps[2]; /* outside the windows [0] and inside them [1] */
    } *kinds = memory_zeroed(workload->graph->tree.nodes.count, sizeof *kinds);
    for (uint32_t step = 0; step < workload->steps.count; step++) {
        uint32_t window = workload_step(workload, step)->window;
        bool is_inside = window >= first && window < end;
        struct kind *kind = &kinds[workload_step_kind(workload, step)];
        kind->work[is_inside] += (double)steps_stint(&workload->steps, member, step).work;
        kind->steps[is_inside]++;
    }
    double loss = 0;
    for (const struct kind *kind = kinds; kind < kinds + workload->graph->tree.nodes.count; kind++)
        loss += kind->work[1] - kind->work[0] / fmax(kind->steps[0], 1) * kind->steps[1];
    free(kinds);
    return loss;
}

/* Whether the pace only rises, or only falls, and more than once between the quarters of the run. The load
 * then drifts, and no pace is the usual one. It reorders the paces within their quarters. */
static bool drifts(double *paces, size_t count)
{
    int rises = 0, falls = 0;
    double before = NAN;
    for (size_t quarter = 0; count >= 4 && quarter < 4; quarter++) {
        size_t first = count * quarter / 4;
        double pace = quantile_of(paces + first, count * (quarter + 1) / 4 - first, 0.5);
        rises += pace > drift_pace * before;
        falls += before > drift_pace * pace;
        before = pace;
    }
    return (rises > 1 && !falls) || (falls > 1 && !rises);
}

/* Marks the member's runs of slow windows, if they cost enough and the cost does not lie in one window alone.
 */
static void find_periods(struct pacing *pacing, size_t member, const struct findings *findings)
{
    size_t count = pacing->windows.count;
    struct window *windows = pacing->windows.items;
    const int64_t *work = pacing->work + member * count;
    float *speeds = pacing->speeds + member * count;
    double paces[MOST_WINDOWS + 1], sorted[MOST_WINDOWS + 1];
    for (size_t i = 0; i < count; i++) {
        sorted[i] = paces[i] = (double)work[i] / (double)windows[i].median;
        speeds[i] = 1;
    }
    if (drifts(sorted, count))
        return;
    double usual = quantile_of(sorted, count, usual_quantile);
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        double lost = 0, most = 0;
        for (; end < count && paces[end] > slow_pace * usual && paces[end] < foreign_pace * usual; end++) {
            lost += (double)work[end] * (1 - usual / paces[end]);
            most = fmax(most, (double)work[end] * (1 - usual / paces[end]));
        }
        if (end - first < SHORTEST_PERIOD || most > lost / 2 ||
            !findings_would_take(findings, (int64_t)(2 * lost)) ||
            !(own_loss(pacing, work, first, end) > lost / 2) ||
            loss_against_like_steps(pacing, member, first, end) < lost / 4)
            continue;
        for (size_t i = first; i < end; i++) {
            speeds[i] = (float)(usual / paces[i]);
            windows[i].lost = max_i64(windows[i].lost, (int64_t)((double)work[i] * (1 - speeds[i])) + 1);
        }
    }
}

/* Whether the slow windows hold more work in all. If the others had that much less to do meanwhile, then work
 * has only moved, which is imbalance. */
static bool time_was_added(const struct pacing *pacing)
{
    double sums[2] = {0}, steps[2] = {0}, lost = 0;
    size_t slow_windows = 0;
    for (size_t i = 0; i < pacing->windows.count; i++) {
        const struct window *window = &pacing->windows.items[i];
        sums[window->lost > 0] += (double)window->sum;
        steps[window->lost > 0] += window->step_count;
        lost += (double)window->lost;
        slow_windows += window->lost > 0;
    }
    return slow_windows && (double)slow_windows <= longest_share * (double)pacing->windows.count &&
           sums[1] - sums[0] / steps[0] * steps[1] > lost / 4;
}

/* Whether a step of the same kind came shortly before the period. If none did, the period may just be another
 * phase of the program. */
static bool continues_phase(const struct pacing *pacing, size_t first, size_t end)
{
    uint32_t start = pacing->windows.items[first].first_step;
    uint32_t kind = workload_step_kind(pacing->workload, pacing->windows.items[(first + end) / 2].first_step);
    for (uint32_t back = 1; back <= start && back <= LONGEST_ITERATION; back++)
        if (workload_step_kind(pacing->workload, start - back) == kind)
            return true;
    return false;
}

/* Looks for periods in which all ranks are slow together. Only the steps before and after can show that, so
 * these must be alike. */
static bool find_common_periods(struct pacing *pacing)
{
    size_t count = pacing->windows.count, members = pacing->workload->steps.members.count, regular = 0,
           slow = 0;
    struct window *windows = pacing->windows.items;
    double paces[MOST_WINDOWS + 1], sorted[MOST_WINDOWS + 1];
    for (size_t i = 0; i < count; i++) {
        sorted[i] = paces[i] = (double)windows[i].median / windows[i].step_count;
        windows[i].lost = 0;
    }
    double usual = quantile_of(sorted, count, usual_quantile);
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && paces[end] > common_slow_pace * usual)
            end++;
        regular += end < count && paces[end] <= slow_pace * usual && paces[end] * slow_pace >= usual;
        if (end - first < SHORTEST_PERIOD || end + SHORTEST_PERIOD > count ||
            !continues_phase(pacing, first, end))
            continue;
        slow += end - first;
        for (size_t i = first; i < end; i++)
            windows[i].lost = (int64_t)((double)windows[i].median * (1 - usual / paces[i])) + 1;
    }
    for (size_t member = 0; member < members; member++)
        for (size_t i = 0; i < count; i++)
            pacing->speeds[member * count + i] = windows[i].lost ? (float)(usual / paces[i]) : 1;
    return pacing->is_common = slow && (double)regular >= least_regular_share * (double)(count - slow);
}

/* Puts each window's loss into the steps in which the member was behind the others. The caller frees the
 * result. */
static float *find_lost_parts(const struct pacing *pacing)
{
    struct workload *workload = pacing->workload;
    size_t count = pacing->windows.count, cells = workload->steps.members.count * count;
    float *parts = memory_zeroed(cells, sizeof *parts);
    for (size_t cell = 0; cell < cells && !pacing->is_common; cell++) {
        const struct window *window = &pacing->windows.items[cell % count];
        size_t member = cell / count;
        double lost = (double)pacing->work[cell] * (1 - pacing->speeds[cell]), behind = 0;
        for (uint32_t step = window->first_step; lost > 0 && step < window->first_step + window->step_count;
             step++)
            behind += (double)(steps_stint(&workload->steps, member, step).work -
                               workload_step(workload, step)->least);
        parts[cell] = behind > lost / 2 ? (float)(lost / behind) : 0;
    }
    return parts;
}

static int64_t usual_work(void *context, size_t member, uint32_t step, int64_t work)
{
    const struct pacing *pacing = context;
    const struct step_load *load = workload_step(pacing->workload, step);
    bool is_inside = load->window >= pacing->first && load->window < pacing->end;
    return is_inside ? workload_at_usual_speed(pacing->workload, member, load, work) : work;
}

static void tell(struct pacing *pacing, int64_t gain, struct findings *findings)
{
    struct workload *workload = pacing->workload;
    struct wait_graph *graph = workload->graph;
    const struct window *last = &pacing->windows.items[pacing->end - 1];
    struct blame blame = blame_new(graph);
    struct evt_span period = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT};
    double work = 0, lost = 0;
    for (size_t member = 0; member < workload->steps.members.count; member++) {
        for (uint32_t step = pacing->windows.items[pacing->first].first_step;
             step < last->first_step + last->step_count; step++) {
            struct stint stint = steps_stint(&workload->steps, member, step);
            int64_t excess = stint.work - usual_work(pacing, member, step, stint.work);
            if (excess <= 0 || !stint.first)
                continue;
            int64_t start = graph_gap_start(graph, stint.first);
            period = (struct evt_span){min_i64(period.start, start), max_i64(period.end, start + stint.work)};
            work += (double)stint.work;
            lost += (double)excess;
            blame.by_location[workload->steps.members.items[member]] += excess;
            workload_blame(workload, member, step, excess, &blame);
        }
    }
    struct accusation to = blame_accuse(&blame);
    blame_free(&blame);
    to.finding.kind = "slow-period";
    to.finding.gain = gain;
    to.finding.has_moment = true;
    to.finding.moment = period.start;
    to.finding.command.before = "evt-variance";
    accusation_file(
        &to, findings, "%s ran at %.0f%% of %s usual speed from %s to %s, %s.%s", to.capital_ranks.text,
        100 * (1 - lost / work), *to.verb_ending ? "its" : "their", text_duration((double)period.start).text,
        text_duration((double)period.end).text, to.place,
        pacing->is_common ? " As all were slow together, they may also have had more to do." : "");
}

static bool replay_periods(struct pacing *pacing, struct findings *findings, struct fault *fault)
{
    struct scenario scenario = {.steps = &pacing->workload->steps, .target = usual_work, .context = pacing};
    for (pacing->first = 0; pacing->first < pacing->windows.count; pacing->first = pacing->end + 1) {
        int64_t lost = 0, gain = 0;
        for (pacing->end = pacing->first;
             pacing->end < pacing->windows.count && pacing->windows.items[pacing->end].lost; pacing->end++)
            lost += pacing->windows.items[pacing->end].lost;
        if (findings_would_take(findings, lost) && !replay(pacing->workload->graph, &scenario, &gain, fault))
            return false;
        if (findings_would_take(findings, gain))
            tell(pacing, gain, findings);
    }
    return true;
}

bool slow_periods_find(struct workload *workload, struct findings *findings, struct fault *fault)
{
    if (workload->steps.count < 2 * SHORTEST_PERIOD)
        return true;
    struct pacing pacing = {workload};
    divide_run(&pacing);
    size_t members = workload->steps.members.count;
    pacing.work = memory_zeroed(members * pacing.windows.count, sizeof *pacing.work);
    pacing.speeds = memory_zeroed(members * pacing.windows.count, sizeof *pacing.speeds);
    measure_windows(&pacing);
    for (size_t member = 0; member < members; member++)
        find_periods(&pacing, member, findings);
    bool done = true;
    if (time_was_added(&pacing) || find_common_periods(&pacing)) {
        workload->speeds = pacing.speeds;
        workload->lost_parts = find_lost_parts(&pacing);
        done = replay_periods(&pacing, findings, fault);
        workload_sum(workload);
    } else {
        free(pacing.speeds);
    }
    free(pacing.work);
    array_free(&pacing.windows);
    return done;
}

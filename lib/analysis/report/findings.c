#include "analysis/report/findings.h"

#include <ctype.h>
#include <math.h>

#include "analysis/findings/gpus.h"
#include "analysis/findings/late_start.h"
#include "analysis/findings/losses.h"
#include "analysis/profile/waiting.h"
#include "analysis/report/hot_regions.h"
#include "analysis/variance/views/variance_report.h"
#include "analysis/waits/basis.h"
#include "base/order.h"
#include "base/text/rank_text.h"
#include "engine/call_site.h"

enum { MOST_SLOW_PERIODS = 3 };

/* This is the limit that the POP project uses for an acceptable efficiency. */
static const double least_healthy_efficiency = 0.8;

/* Clocks that are wrong by this share of the run, summed over all violations, put every gain in doubt. */
static const double alarming_skew = 0.01;

static void set_ranks(struct run_finding *finding, const uint32_t *ranks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *array_push(&finding->ranks) = ranks[i];
}

static char *copy_of(const char *text)
{
    return text ? memory_printf("%s", text) : NULL;
}

static void find_hang(const struct stuck *stuck, struct findings *findings)
{
    if (!stuck->is_unfinished)
        return;
    struct run_finding finding = {STANDING_ALARM, "stuck", .text = copy_of(stuck->verdict),
                                  .command = {"evt-waits --view stuck"}};
    set_ranks(&finding, stuck->culprits.items, stuck->culprits.count);
    if (stuck->place) {
        finding.has_moment = true;
        finding.moment = stuck->last_seen;
        finding.region = stuck->place->region;
        finding.site = copy_of(stuck->place->site);
    }
    findings_add(findings, finding);
}

/* Makes a finding of a remark, which may be NULL, and frees the remark. */
static void warn(struct findings *findings, enum standing standing, const char *kind, char *remark,
                 const char *command)
{
    if (remark)
        findings_add(findings,
                     (struct run_finding){
                         standing, kind, .command = {command},
                         .text = memory_printf("%c%s.", toupper((unsigned char)*remark), remark + 1)});
    free(remark);
}

/* If most sends have no receive, the recorder has missed the receiving calls, and their waiting passes for
 * work. */
static bool most_sends_are_lone(const struct wait_quality *quality)
{
    return quality->unmatched_sends > quality->messages + quality->guessed_messages;
}

static void find_doubts(const struct results *results, struct findings *findings)
{
    const struct wait_quality *quality = &results->graph.quality;
    if (!results->has_graph || results->trace->flags & EVT_PROFILE)
        return;
    int64_t skew = max_i64(quality->early_receives.max,
                           quality->early_receives.sum / (int64_t)max_size(results->ranks, 1)) +
                   quality->early_collectives.sum;
    bool is_alarming = skew && (double)skew >= alarming_skew * (double)findings->runtime;
    warn(findings, is_alarming ? STANDING_ALARM : STANDING_WARNING, "clocks",
         basis_of_clocks(results->trace, quality), "evt-info");
    if (results->trace->flags & EVT_UNALIGNED)
        return;
    if (!results->stuck.is_unfinished &&
        (!quality_is_sufficient(quality) || most_sends_are_lone(quality) || findings->has_unseen_waiting))
        warn(findings, STANDING_WARNING, "unseen-waiting",
             findings->has_unseen_waiting ? basis_of_unpaired_time(results->trace, quality)
                                          : basis_of_partners(results->trace, quality),
             "evt-comm --view sites");
    if (quality->guessed_messages)
        warn(findings, STANDING_WARNING, "guessed", basis_of_guesses(results->trace, quality), "evt-waits");
    if (results->times.has_unseen_threads)
        warn(findings, STANDING_WARNING, "unseen-threads", copy_of(UNSEEN_THREADS_WARNING), "evt-info");
}

/* What the findings so far put down to differences between the ranks' work. */
static int64_t uneven_gain(const struct findings *findings)
{
    return findings_gain(findings, "imbalance") + findings_gain(findings, "moving-imbalance") +
           findings_gain(findings, "slow-period") + findings_gain(findings, "serialisation");
}

/* If a trace cannot be replayed, we can only compare each rank's repeats of the same code with each other. */
static void estimate_slow_periods(const struct results *results, struct findings *findings)
{
    for (size_t i = 0; i < min_size(results->variance.findings.count, MOST_SLOW_PERIODS); i++) {
        const struct finding *slow = &results->variance.findings.items[i];
        bool lasts_throughout =
            (double)(slow->period.end - slow->period.start) > 0.8 * (double)findings->runtime;
        if (slow->is_imbalance || lasts_throughout || slow->kind != FRAGMENT_COMPUTATION)
            continue;
        struct run_finding finding = {STANDING_LOSS,
                                      "slow-period",
                                      slow->most_lost,
                                      .text = variance_sentence(slow),
                                      .site =
                                          slow->edges.count ? copy_of(slow->edges.items[0].edge->name) : NULL,
                                      .command = {"evt-variance"}};
        set_ranks(&finding, slow->ranks.items, slow->ranks.count);
        findings_add(findings, finding);
    }
}

/* How much the slowest rank has above the mean. A rank that spends longer than the others
 * in waiting suffers from imbalance, and is no cause. */
static double surplus_in(const struct results *results, const struct flat_row *row)
{
    struct spread spread = flat_spread_of(&results->flat, row);
    bool is_split =
        !row->site && text_equals(row->name, OUTSIDE_CALLS) && results->flat.options.adds_outside_sites;
    /* Where only inclusive times are spread over the ranks, the surplus may be the waiting of a callee. */
    bool is_mostly_callees = results->flat.measures_inclusive && row->cost.present & COST_EXCLUSIVE &&
                             row->cost.exclusive < row->cost.inclusive / 2;
    if (activity_of(row->name, row->category) != ACTIVITY_WORK || row->category == EVT_CLASS_MPI ||
        is_mostly_callees || 2 * (size_t)spread.callers <= results->flat.spread_size ||
        !(spread.max > spread.mean) || !(row->site || row->cpu_share > 0))
        return 0;
    /* A single site that holds most of the surplus outside calls says more than the sum of all sites, so that
     * sum is weighted down. */
    return (spread.max - spread.mean) * (is_split ? 0.7 : 1);
}

/* In a profile, or a trace that cannot be replayed, we can only compare the ranks' totals. */
static void estimate_imbalance(const struct results *results, struct findings *findings)
{
    const struct flat_row *worst = NULL;
    for (size_t i = 0; i < results->flat.rows.count; i++)
        if (surplus_in(results, &results->flat.rows.items[i]) > (worst ? surplus_in(results, worst) : 0))
            worst = &results->flat.rows.items[i];
    if (!worst)
        return;
    struct spread spread = flat_spread_of(&results->flat, worst);
    struct run_finding finding = {STANDING_LOSS, "imbalance", .region = worst->name,
                                  .site = copy_of(worst->site), .command = {"evt-metrics --view imbalance"}};
    double gain = fmin(spread.max - spread.mean, (double)findings->runtime * (1 - spread.mean / spread.max));
    if (results->times.ranks.count) {
        struct efficiency_factors factors = efficiency_factors(&results->times);
        gain = fmin(gain, (double)factors.busiest->useful - factors.mean_useful);
    }
    finding.gain = llround(gain);
    for (size_t i = 0; i < spread.culprit_count; i++)
        *array_push(&finding.ranks) = spread.top[i]->rank;
    array_sort(&finding.ranks, compare_u32);
    finding.text = memory_printf(
        "%s%s%s takes up to %s on %s, and %s on average. The gain is estimated from totals, without a "
        "replay.%s",
        worst->name, worst->site ? " at " : "", worst->site ? worst->site : "",
        text_duration(spread.max).text,
        finding.ranks.count ? rank_text("rank", finding.ranks.items, finding.ranks.count).text
                            : "the slowest rank",
        text_duration(spread.mean).text, text_equals(worst->name, OUTSIDE_CALLS) ? " " SAMPLING_ADVICE : "");
    findings_add(findings, finding);
}

/* Reports idle time that no replay explains, as when the trace has no launches. */
static void find_idle_gpus(const struct results *results, struct findings *findings)
{
    const struct table *usage = &results->gpu_usage;
    double idle = 0, span = 0, longest_span = 0;
    for (size_t row = 0; row < table_row_count(usage); row++) {
        idle += results_number(usage, row, "idle_ns");
        span += results_number(usage, row, "span_ns");
        longest_span = fmax(longest_span, results_number(usage, row, "span_ns"));
    }
    bool is_unexplained =
        idle > (1 - least_healthy_efficiency) * span && !findings_count(findings, STANDING_LOSS);
    findings->is_inefficient |= is_unexplained;
    if (is_unexplained || (idle > LEAST_GAIN * span && !results->graph.quality.gpu_launches))
        findings_add(
            findings,
            (struct run_finding){
                STANDING_CONTEXT, "gpu-idle",
                .text = memory_printf(
                    "Between their first work and their last, the GPUs are idle for %.1f%% of the time.",
                    100 * idle / span),
                .command = {"evt-metrics --view gpu-idle"}});
    if (longest_span > 0 && longest_span < (1 - least_healthy_efficiency) * (double)findings->runtime &&
        !findings_count(findings, STANDING_LOSS)) {
        findings->is_inefficient = true;
        findings_add(findings,
                     (struct run_finding){
                         STANDING_CONTEXT, "gpu-idle",
                         .text = memory_printf("The GPUs are hardly used: each does all its work within %s.",
                                               text_duration(longest_span).text),
                         .command = {"evt-metrics --view time"}});
    }
}

/* A runtime such as Charm++ has no efficiency, but records when its threads have nothing to do. */
static void find_idle_threads(const struct results *results, struct findings *findings)
{
    if (!findings->can_judge || results->times.ranks.count || results->gpu_streams)
        return;
    double idle = 0;
    for (size_t i = 0; i < results->flat.rows.count; i++)
        if (results->flat.rows.items[i].category == EVT_CLASS_IDLE)
            idle += fmax(results->flat.rows.items[i].cpu_share, 0);
    if (idle <= 1 - least_healthy_efficiency)
        return;
    findings->is_inefficient = true;
    findings_add(findings,
                 (struct run_finding){
                     STANDING_CONTEXT, "idle",
                     .text = memory_printf("The threads are idle for %.1f%% of their time.", 100 * idle),
                     .command = {"evt-metrics --group class"}});
}

/* The view of I/O needs records of the operations, and some traces have only the calls. */
static void redirect_io(const struct results *results, struct findings *findings)
{
    for (size_t i = 0; i < findings->list.count && !table_row_count(&results->io); i++)
        if (text_equals(findings->list.items[i].kind, "io"))
            findings->list.items[i].command =
                (struct command){"evt-filter --class io", .after = "evt-metrics --by rank"};
}

/* Tells of the most frequent note of a kind. `outcome` is a clause that says what became of the trace. */
static void find_notes(const struct evt_trace *trace, enum evt_note_kind kind, const char *outcome,
                       struct findings *findings)
{
    struct evt_note *notes = evt_sorted_notes(trace);
    const struct evt_note *worst = NULL;
    size_t count = 0;
    for (const struct evt_note *note = notes; note < notes + trace->notes.count; note++) {
        count += note->kind == kind;
        if (note->kind == kind && (!worst || note->inherited + note->own > worst->inherited + worst->own))
            worst = note;
    }
    if (worst)
        warn(findings, STANDING_WARNING, evt_note_kind_names[kind],
             memory_printf("%s, %s %s; see evt-info", outcome, count > 1 ? "above all" : "namely",
                           worst->what),
             "evt-info");
    free(notes);
}

static bool is_of_eztrace(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (text_equals(trace->regions.items[i].name, "EZTrace finalize"))
            return true;
    return false;
}

static int64_t runtime_of(const struct results *results)
{
    const struct evt_trace *trace = results->trace;
    if (trace->flags & EVT_PROFILE)
        return results->times.ranks.count ? results->times.runtime : results->flat.run_time.busy;
    return results->graph.leaders.count ? graph_runtime(&results->graph, false)
                                        : trace->span.end - trace->span.start;
}

/* Records of messages can outlive the calls that waited for them, as after evt-filter --exclude-class mpi. */
static bool shows_waiting_calls(const struct results *results)
{
    for (size_t i = 0; i < results->flat.rows.count; i++) {
        const struct flat_row *row = &results->flat.rows.items[i];
        if (activity_of(row->name, row->category) == ACTIVITY_WAITING)
            return true;
    }
    return results->gpu_streams > 0;
}

static bool is_inefficient(const struct efficiency *times)
{
    if (!times->ranks.count)
        return false;
    struct efficiency_factors factors = efficiency_factors(times);
    return fmin(factors.process, factors.parallel) < least_healthy_efficiency;
}

bool findings_gather(struct results *results, struct fault *fault)
{
    struct findings *findings = &results->findings;
    const struct wait_quality *quality = &results->graph.quality;
    uint32_t flags = results->trace->flags;
    findings->runtime = runtime_of(results);
    findings->can_judge = results->graph.leaders.count && quality_has_pairs(quality) &&
                          quality_is_sufficient(quality) && !most_sends_are_lone(quality) &&
                          !(flags & EVT_UNALIGNED);
    findings->lies_outside_run = !findings->runtime && results->flat.run_time.setup;
    findings->is_inefficient = is_inefficient(&results->times);
    findings->has_unseen_waiting = findings_would_take(
        findings, (quality->blocking_time - quality->paired_time) / (int64_t)max_size(results->ranks, 1));
    findings->is_of_eztrace = is_of_eztrace(results->trace);
    findings->has_unseen_threads = results->times.has_unseen_threads;
    find_hang(&results->stuck, findings);
    find_doubts(results, findings);
    if (results->has_graph && !(losses_find(&results->graph, &results->times, findings, fault) &&
                                gpu_losses_find(&results->graph, findings, fault)))
        return false;
    bool needs_estimates =
        !findings->can_judge && !(flags & EVT_UNRELATED_RANKS) && !results->flat.options.metric;
    if (needs_estimates && !uneven_gain(findings))
        estimate_slow_periods(results, findings);
    if (needs_estimates && !uneven_gain(findings))
        estimate_imbalance(results, findings);
    findings->can_judge = findings->can_judge && shows_waiting_calls(results);
    redirect_io(results, findings);
    if (findings->can_judge)
        late_start_find(&results->graph, findings);
    find_idle_gpus(results, findings);
    find_idle_threads(results, findings);
    hot_regions_find(results, findings);
    find_notes(results->trace, EVT_REPAIRED, "some records were repaired", findings);
    find_notes(results->trace, EVT_DROPPED, "some input was left out", findings);
    findings_sort(findings);
    return true;
}

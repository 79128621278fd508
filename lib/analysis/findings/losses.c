/* Tries each suspect that takes enough time, by replaying the run without it. */
#include "analysis/findings/losses.h"

#include "analysis/findings/suspects.h"
#include "analysis/findings/workload.h"
#include "engine/mpi_table.h"

struct inquiry {
    struct wait_graph *graph;
    struct findings *findings;
    const struct efficiency *efficiency;
    struct workload workload;
    struct suspects suspects;
    bool has_evened_gain;
    int64_t evened_gain;
    unsigned lifted; /* the needs of a finding on late receivers */
    int64_t lifted_gain;
};

/* What the efficiency leaves for a suspect to gain, at most. It saves replays, which are dear. */
static int64_t room_for(const struct inquiry *inquiry, enum suspect suspect)
{
    const struct efficiency *efficiency = inquiry->efficiency;
    if (!efficiency->ideal_runtime)
        return INT64_MAX;
    if (suspect == SUSPECT_MESSAGES || suspect == SUSPECT_COLLECTIVES || suspect == SUSPECT_STALLS)
        return efficiency->runtime - efficiency->ideal_runtime;
    if (suspect == SUSPECT_LATE_SENDERS || suspect == SUSPECT_LATE_RECEIVERS)
        return min_i64(efficiency->runtime - efficiency_factors(efficiency).busiest->useful,
                       efficiency->runtime - (int64_t)efficiency_factors(efficiency).mean_useful -
                           findings_gain(inquiry->findings, "moving-imbalance"));
    return INT64_MAX;
}

static bool is_worth_trying(const struct inquiry *inquiry, enum suspect suspect)
{
    return findings_would_take(
        inquiry->findings, min_i64(blame_total(&inquiry->suspects.of[suspect]), room_for(inquiry, suspect)));
}

static struct accusation accuse(const struct inquiry *inquiry, enum suspect suspect, const char *kind,
                                int64_t gain, const char *command)
{
    struct accusation accusation = blame_accuse(&inquiry->suspects.of[suspect]);
    accusation.finding.kind = kind;
    accusation.finding.gain = gain;
    accusation.finding.command.before = command;
    return accusation;
}

/* Uneven work makes ranks wait for messages too, and has its own finding. So of the gain of lifting
 * dependencies, only as much counts as a balanced run would still have. */
static bool limit_to_balanced_run(struct inquiry *inquiry, unsigned needs, int64_t *gain, struct fault *fault)
{
    if (!findings_would_take(inquiry->findings, *gain) || !findings_count(inquiry->findings, STANDING_LOSS))
        return true;
    struct scenario evened = workload_evened(&inquiry->workload);
    if (!inquiry->has_evened_gain && !scenario_gain(inquiry->graph, &evened, &inquiry->evened_gain, fault))
        return false;
    inquiry->has_evened_gain = true;
    evened.lifted = needs;
    int64_t both;
    if (!scenario_gain(inquiry->graph, &evened, &both, fault))
        return false;
    *gain = min_i64(*gain, both - max_i64(inquiry->evened_gain, 0));
    return true;
}

static bool gain_of_lifting(struct inquiry *inquiry, enum suspect suspect, unsigned needs, int64_t *gain,
                            struct fault *fault)
{
    *gain = 0;
    if (is_worth_trying(inquiry, suspect) &&
        !scenario_gain(inquiry->graph, &(struct scenario){.lifted = needs}, gain, fault))
        return false;
    *gain = min_i64(*gain, blame_total(&inquiry->suspects.of[suspect]));
    return true;
}

/* Where some ranks work before a message and the others after it, each half looks like steady imbalance. If
 * not waiting for the message gains as much as balancing both, the order is the one cause. */
static void drop_imbalance_of_order(struct findings *findings, int64_t gain)
{
    int64_t steady = findings_gain(findings, "imbalance");
    if (steady && (double)gain >= 0.9 * (double)steady && !findings_gain(findings, "moving-imbalance"))
        findings_drop(findings, "imbalance");
}

static bool try_late_senders(struct inquiry *inquiry, struct fault *fault)
{
    /* The gain of balancing a busy master includes the workers' waiting for it. */
    if (inquiry->workload.has_busy_server)
        return true;
    int64_t gain;
    if (!gain_of_lifting(inquiry, SUSPECT_LATE_SENDERS, 1U << NEED_SEND, &gain, fault))
        return false;
    drop_imbalance_of_order(inquiry->findings, gain);
    /* Waiting that an ideal network would not have only passes on the delay of transfers. */
    const struct efficiency *efficiency = inquiry->efficiency;
    if (efficiency->ideal_runtime)
        gain = min_i64(gain, efficiency->ideal_runtime - efficiency_factors(efficiency).busiest->useful);
    if (!limit_to_balanced_run(inquiry, 1U << NEED_SEND, &gain, fault))
        return false;
    if (!findings_would_take(inquiry->findings, gain))
        return true;
    struct accusation to = accuse(inquiry, SUSPECT_LATE_SENDERS, "serialisation", gain,
                                  "evt-waits --view critical-path --by rank --group site");
    accusation_file(&to, inquiry->findings,
                    "The ranks work one after another: %s send%s only after working %s, and the receivers "
                    "wait for that with their own work still to do.",
                    to.ranks.text, to.verb_ending, to.place);
    return true;
}

static bool try_late_receivers(struct inquiry *inquiry, struct fault *fault)
{
    unsigned needs = 1U << NEED_RECEIVE | 1U << NEED_PROGRESS;
    int64_t gain;
    if (!gain_of_lifting(inquiry, SUSPECT_LATE_RECEIVERS, needs, &gain, fault) ||
        !limit_to_balanced_run(inquiry, needs, &gain, fault))
        return false;
    if (!findings_would_take(inquiry->findings, gain))
        return true;
    inquiry->lifted = needs;
    inquiry->lifted_gain = gain;
    const int64_t *waiting = inquiry->suspects.waiting;
    bool is_absent =
        waiting[WAIT_ABSENT_RECEIVER] + waiting[WAIT_ABSENT_SENDER] > waiting[WAIT_LATE_RECEIVER];
    struct accusation to =
        accuse(inquiry, SUSPECT_LATE_RECEIVERS, is_absent ? "no-progress" : "late-receiver", gain,
               "evt-waits --by rank --group site");
    if (is_absent)
        accusation_file(&to, inquiry->findings,
                        "%s stay%s outside MPI, %s, while large messages are pending, and these move only "
                        "inside MPI. Complete them sooner, or call MPI_Test meanwhile.",
                        to.capital_ranks.text, to.verb_ending, to.place);
    else
        accusation_file(&to, inquiry->findings,
                        "%s %s busy %s before receiving, and the senders are blocked until then. Receive "
                        "sooner, or send without blocking.",
                        to.capital_ranks.text, *to.verb_ending ? "is" : "are", to.place);
    return true;
}

/* Time that a suspect takes itself. The gain is that of its taking none. */
static const struct cost {
    enum suspect suspect;
    const char *kind, *what, *command;
} costs[] = {
    {SUSPECT_MESSAGES, "transfer", "Moving messages, apart from waiting for partners,",
     "evt-comm --view sites"},
    {SUSPECT_COLLECTIVES, "transfer", "Running collectives, apart from waiting for partners,",
     "evt-comm --view collectives"},
    {SUSPECT_STALLS, "stalls", NULL, "evt-metrics --percentiles"},
    {SUSPECT_IO, "io", "File I/O", "evt-metrics --view io --by rank"},
    {SUSPECT_LOCKS, "contention", "Waiting for locks", "evt-metrics --view openmp"},
};

/* Blocking sends in a row add up their transfers. The finding on late receivers has told that already. */
static bool limit_to_lifted_run(struct inquiry *inquiry, struct scenario scenario, int64_t *gain,
                                struct fault *fault)
{
    if (!inquiry->lifted || !findings_would_take(inquiry->findings, *gain))
        return true;
    scenario.lifted = inquiry->lifted;
    int64_t both;
    if (!scenario_gain(inquiry->graph, &scenario, &both, fault))
        return false;
    *gain = min_i64(*gain, both - inquiry->lifted_gain);
    return true;
}

static void tell_stalls(const struct inquiry *inquiry, struct accusation *to)
{
    const struct transfers *transfers = &inquiry->suspects.transfers[to->activity];
    to->finding.standing = STANDING_UNEXPLAINED;
    accusation_file(
        to, inquiry->findings,
        "MPI calls stall for %s (%.0f%%), %s. Their partners are there, the data is too little to blame the "
        "network, and %.0f%% of those calls take under %s. Check whether ranks share their cores.",
        text_duration((double)to->finding.gain).text,
        100 * (double)to->finding.gain / (double)inquiry->findings->runtime, to->place,
        100.0 * transfers->quick / (double)max_i64(transfers->count, 1), text_duration(QUICK_NS).text);
}

static void tell_cost(const struct inquiry *inquiry, const struct cost *cost, struct accusation *to)
{
    const struct wait_quality *quality = &inquiry->graph->quality;
    bool is_guessed = cost->suspect == SUSPECT_MESSAGES && quality->guessed_messages > quality->messages;
    /* The view of collectives leaves out the calls that make communicators and windows. */
    if (cost->suspect == SUSPECT_COLLECTIVES && !mpi_has_role(to->finding.region, ROLE_COLLECTIVE))
        to->finding.command.before = "evt-comm --view sites";
    accusation_file(to, inquiry->findings, "%s takes %s%s on %s, %s. %s", cost->what,
                    *to->verb_ending ? "" : "up to ", text_duration((double)to->most).text, to->ranks.text,
                    to->place,
                    is_guessed ? "The receives were not recorded, so this may include waiting for them."
                               : "A real fix gains only a part of this.");
}

static bool try_cost(struct inquiry *inquiry, const struct cost *cost, struct fault *fault)
{
    if (!is_worth_trying(inquiry, cost->suspect))
        return true;
    size_t count = inquiry->graph->activities.list.count;
    double *factors = memory_zeroed(count, sizeof *factors);
    for (size_t i = 0; i < count; i++)
        factors[i] = inquiry->suspects.of_activity[i] != cost->suspect;
    struct scenario scenario = {factors, .spares_unpaired = true};
    int64_t gain;
    bool done = scenario_gain(inquiry->graph, &scenario, &gain, fault) &&
                ((cost->suspect != SUSPECT_MESSAGES && cost->suspect != SUSPECT_STALLS) ||
                 limit_to_lifted_run(inquiry, scenario, &gain, fault));
    free(factors);
    if (done && findings_would_take(inquiry->findings, gain)) {
        struct accusation to = accuse(inquiry, cost->suspect, cost->kind, gain, cost->command);
        if (cost->suspect == SUSPECT_STALLS)
            tell_stalls(inquiry, &to);
        else
            tell_cost(inquiry, cost, &to);
    }
    return done;
}

static int64_t arrive_with_team(void *graph, uint32_t id, const struct operation *operation, int64_t length)
{
    return length + graph_lead(graph, id, operation);
}

static bool try_late_threads(struct inquiry *inquiry, struct fault *fault)
{
    int64_t gain = 0;
    struct scenario scenario = {.gap = arrive_with_team, .context = inquiry->graph};
    if (is_worth_trying(inquiry, SUSPECT_LATE_THREADS) &&
        !scenario_gain(inquiry->graph, &scenario, &gain, fault))
        return false;
    if (!findings_would_take(inquiry->findings, gain))
        return true;
    struct accusation to = accuse(inquiry, SUSPECT_LATE_THREADS, "thread-imbalance", gain,
                                  "evt-metrics --view openmp --by thread");
    accusation_file(&to, inquiry->findings,
                    "Some threads of %s, above all thread %u, have more work than their teams, %s, and keep "
                    "them waiting at barriers.",
                    to.ranks.text, to.thread, to.place);
    return true;
}

static int64_t share_with_team(void *context, uint32_t id, const struct operation *operation, int64_t length)
{
    (void)id;
    const struct inquiry *inquiry = context;
    int64_t threads = inquiry->suspects.team_sizes[operation->location], work = 0;
    if (!threads || operation->flags & OPERATION_IN_PARALLEL)
        return length;
    for (struct gap gap = gap_before(operation, length); gap_next(inquiry->graph, &gap);)
        work += inquiry->graph->activities.list.items[gap.activity].kind == KIND_WORK ? gap.time : 0;
    return length - work + work / threads;
}

static bool try_serial_code(struct inquiry *inquiry, struct fault *fault)
{
    int64_t gain = 0;
    struct scenario scenario = {.gap = share_with_team, .context = inquiry};
    if (is_worth_trying(inquiry, SUSPECT_SERIAL_CODE) &&
        !scenario_gain(inquiry->graph, &scenario, &gain, fault))
        return false;
    if (!findings_would_take(inquiry->findings, gain))
        return true;
    struct accusation to = accuse(inquiry, SUSPECT_SERIAL_CODE, "serial-code", gain,
                                  "evt-waits --view critical-path --group site");
    accusation_file(&to, inquiry->findings,
                    "On %s one thread works alone for %s%s outside parallel regions, %s. The gain is that of "
                    "sharing it with the team.",
                    to.ranks.text, *to.verb_ending ? "" : "up to ", text_duration((double)to.most).text,
                    to.place);
    return true;
}

/* By location, for the caller to free. The efficiency has its ranks in the order of the leaders. */
static uint32_t *find_team_sizes(const struct wait_graph *graph, const struct efficiency *efficiency)
{
    uint32_t *sizes = memory_zeroed(graph->strands.count, sizeof *sizes);
    for (size_t i = 0; i < efficiency->ranks.count && !efficiency->has_unseen_threads; i++)
        if (efficiency->ranks.items[i].threads > 1)
            sizes[graph->leaders.items[i]] = efficiency->ranks.items[i].threads;
    return sizes;
}

static bool try_ranks(struct inquiry *inquiry, struct fault *fault)
{
    if (inquiry->graph->trace->flags & (EVT_UNALIGNED | EVT_UNRELATED_RANKS) ||
        !quality_has_pairs(&inquiry->graph->quality))
        return true;
    return workload_find(&inquiry->workload, inquiry->efficiency, fault) &&
           slow_periods_find(&inquiry->workload, inquiry->findings, fault) &&
           imbalance_find(&inquiry->workload, inquiry->findings, fault) && try_late_senders(inquiry, fault) &&
           try_late_receivers(inquiry, fault);
}

bool losses_find(struct wait_graph *graph, const struct efficiency *efficiency, struct findings *findings,
                 struct fault *fault)
{
    if (!graph->leaders.count)
        return true;
    uint32_t *team_sizes = find_team_sizes(graph, efficiency);
    struct inquiry inquiry = {graph, findings, efficiency, .workload.graph = graph,
                              .suspects.team_sizes = team_sizes};
    suspects_find(graph, &inquiry.suspects);
    bool done = try_ranks(&inquiry, fault);
    workload_free(&inquiry.workload);
    for (size_t i = 0; done && i < COUNT_OF(costs); i++)
        done = try_cost(&inquiry, &costs[i], fault);
    done = done && try_late_threads(&inquiry, fault) && try_serial_code(&inquiry, fault) &&
           graph_ok(graph, fault);
    suspects_free(&inquiry.suspects);
    free(team_sizes);
    return done;
}

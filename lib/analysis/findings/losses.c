/* Tries each suspect that takes enough time, by replaying the run without it. */
#include "analysis/findings/losses.h"

#include "analysis/findings/suspects.h"
#include "analysis/findings/workload.h"
#include "engine/mpi_table.h"

/* Each replay keeps a time for every operation, so only a few may run at once. */
enum { MOST_REPLAYS_AT_ONCE = 3 };

struct inquiry {
    const struct wait_graph *graph; /* a task reads the operations through the graph that it is given */
    struct findings *findings;
    const struct efficiency *efficiency;
    int64_t ideal_runtime; /* it goes into the efficiency once no other thread reads that */
    struct workload workload;
    struct suspects suspects;
    bool has_evened_gain;
    int64_t evened_gain;
    unsigned lifted; /* the needs that a finding on late receivers has lifted */
    int64_t lifted_gain;
    /* The gains of the lone suspects, or 0 where one was not worth trying. */
    int64_t gains[SUSPECT_COUNT];
};

/* The most that a suspect can gain, to judge by the efficiency. This saves replays, which are expensive. */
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

/* Leaves the gain at 0 if it is clearly too small to matter. Nine tenths of a finding's least gain still
 * matter to drop_imbalance_of_order. */
static bool replay_if_promising(const struct inquiry *inquiry, struct wait_graph *graph,
                                const struct scenario *scenario, int64_t *gain, struct fault *fault)
{
    *gain = 0;
    int64_t wanted = (int64_t)(0.9 * LEAST_GAIN * (double)inquiry->findings->runtime);
    return !replay_can_gain(graph, scenario, wanted) || replay(graph, scenario, gain, fault);
}

/* Uneven work also makes ranks wait for messages, but it has its own finding. So lifting dependencies is
 * credited only with what it would still gain in a balanced run. */
static bool limit_to_balanced_run(struct inquiry *inquiry, unsigned needs, int64_t *gain, struct fault *fault)
{
    if (!findings_would_take(inquiry->findings, *gain) || !findings_count(inquiry->findings, STANDING_LOSS))
        return true;
    struct scenario evened = workload_evened(&inquiry->workload);
    if (!inquiry->has_evened_gain && !replay(inquiry->workload.graph, &evened, &inquiry->evened_gain, fault))
        return false;
    inquiry->has_evened_gain = true;
    evened.lifted = needs;
    int64_t both;
    if (!replay(inquiry->workload.graph, &evened, &both, fault))
        return false;
    *gain = min_i64(*gain, both - max_i64(inquiry->evened_gain, 0));
    return true;
}

static bool gain_of_lifting(struct inquiry *inquiry, enum suspect suspect, unsigned needs, int64_t *gain,
                            struct fault *fault)
{
    *gain = 0;
    if (is_worth_trying(inquiry, suspect) &&
        !replay_if_promising(inquiry, inquiry->workload.graph, &(struct scenario){.lifted = needs}, gain,
                             fault))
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
    /* Waiting that would vanish on an ideal network only passes on the delay of transfers, so it does not
     * count here. */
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
               "evt-waits --view causes --group site");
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

/* The suspects that take time themselves. The gain of each is what the run saves if it takes none. */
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

/* Finds the gain if a suspect took no time, in a run in which some needs are lifted. */
static bool gain_of_sparing(const struct inquiry *inquiry, struct wait_graph *graph, enum suspect suspect,
                            unsigned lifted, int64_t *gain, struct fault *fault)
{
    size_t count = inquiry->graph->activities.list.count;
    double *factors = memory_zeroed(count, sizeof *factors);
    for (size_t i = 0; i < count; i++)
        factors[i] = inquiry->suspects.of_activity[i] != suspect;
    struct scenario scenario = {factors, .spares_unpaired = true, .lifted = lifted};
    bool done = replay_if_promising(inquiry, graph, &scenario, gain, fault);
    free(factors);
    return done;
}

/* The transfers of blocking sends in a row add up. A finding on late receivers has counted that already, so
 * it is not counted again. */
static bool limit_to_lifted_run(const struct inquiry *inquiry, struct wait_graph *graph, enum suspect suspect,
                                int64_t *gain, struct fault *fault)
{
    if ((suspect != SUSPECT_MESSAGES && suspect != SUSPECT_STALLS) || !inquiry->lifted ||
        !findings_would_take(inquiry->findings, *gain))
        return true;
    int64_t both;
    if (!gain_of_sparing(inquiry, graph, suspect, inquiry->lifted, &both, fault))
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
    /* The view of collectives leaves out the calls that make communicators and windows, and those that have
     * no record of their collective. */
    if (cost->suspect == SUSPECT_COLLECTIVES &&
        (quality->instances_by_order || !mpi_has_role(to->finding.region, ROLE_COLLECTIVE)))
        to->finding.command.before = "evt-comm --view sites";
    accusation_file(to, inquiry->findings, "%s takes %s%s on %s, %s. %s", cost->what,
                    *to->verb_ending ? "" : "up to ", text_duration((double)to->most).text, to->ranks.text,
                    to->place,
                    is_guessed ? "The receives were not recorded, so this may include waiting for them."
                               : "A real fix gains only a part of this.");
}

static bool file_cost(struct inquiry *inquiry, struct wait_graph *graph, const struct cost *cost,
                      struct fault *fault)
{
    int64_t gain = inquiry->gains[cost->suspect];
    bool done = limit_to_lifted_run(inquiry, graph, cost->suspect, &gain, fault);
    if (done && findings_would_take(inquiry->findings, gain)) {
        struct accusation to = accuse(inquiry, cost->suspect, cost->kind, gain, cost->command);
        if (cost->suspect == SUSPECT_STALLS)
            tell_stalls(inquiry, &to);
        else
            tell_cost(inquiry, cost, &to);
    }
    return done;
}

static int64_t arrive_with_team(void *graph, const struct operation *operation, int64_t length)
{
    return length + graph_lead(graph, operation);
}

static void file_late_threads(struct inquiry *inquiry)
{
    int64_t gain = inquiry->gains[SUSPECT_LATE_THREADS];
    if (!findings_would_take(inquiry->findings, gain))
        return;
    struct accusation to = accuse(inquiry, SUSPECT_LATE_THREADS, "thread-imbalance", gain,
                                  "evt-metrics --view openmp --by thread");
    accusation_file(&to, inquiry->findings,
                    "Some threads of %s, above all thread %u, have more work than their teams, %s, and keep "
                    "them waiting at barriers.",
                    to.ranks.text, to.thread, to.place);
}

struct teams {
    struct wait_graph *graph;
    const uint32_t *sizes;
};

static int64_t share_with_team(void *context, const struct operation *operation, int64_t length)
{
    const struct teams *teams = context;
    int64_t threads = teams->sizes[operation->location], work = 0;
    if (!threads || operation->flags & OPERATION_IN_PARALLEL)
        return length;
    for (struct gap gap = gap_before(operation, length); gap_next(teams->graph, &gap);)
        work += teams->graph->activities.list.items[gap.activity].kind == KIND_WORK ? gap.time : 0;
    return length - work + work / threads;
}

static void file_serial_code(struct inquiry *inquiry)
{
    int64_t gain = inquiry->gains[SUSPECT_SERIAL_CODE];
    if (!findings_would_take(inquiry->findings, gain))
        return;
    struct accusation to =
        accuse(inquiry, SUSPECT_SERIAL_CODE, "serial-code", gain,
               quality_has_pairs(&inquiry->graph->quality) ? "evt-waits --view critical-path --group site"
                                                           : "evt-metrics --view efficiency");
    accusation_file(&to, inquiry->findings,
                    "On %s one thread works alone for %s%s outside parallel regions, %s. The gain is that of "
                    "sharing it with the team.",
                    to.ranks.text, *to.verb_ending ? "" : "up to ", text_duration((double)to.most).text,
                    to.place);
}

/* Returns, by location, the size of the team that it leads. The caller frees the array. The efficiency has
 * its ranks in the order of the leaders. */
static uint32_t *find_team_sizes(const struct wait_graph *graph, const struct efficiency *efficiency)
{
    uint32_t *sizes = memory_zeroed(graph->strands.count, sizeof *sizes);
    for (size_t i = 0; i < efficiency->ranks.count && !efficiency->has_unseen_threads; i++)
        if (efficiency->ranks.items[i].threads > 1)
            sizes[graph->leaders.items[i]] = efficiency->ranks.items[i].threads;
    return sizes;
}

static bool can_compare_ranks(const struct wait_graph *graph)
{
    return !(graph->trace->flags & (EVT_UNALIGNED | EVT_UNRELATED_RANKS)) &&
           quality_has_pairs(&graph->quality);
}

/* Three walks through the graph that need nothing from each other. Only the first files findings. */
enum survey { SURVEY_WORKLOAD, SURVEY_IDEAL_NETWORK, SURVEY_SUSPECTS, SURVEY_COUNT };

static bool run_survey(struct wait_graph *graph, void *context, size_t survey, unsigned worker,
                       struct fault *fault)
{
    (void)worker;
    struct inquiry *inquiry = context;
    struct workload *workload = &inquiry->workload;
    if (survey == SURVEY_IDEAL_NETWORK)
        return efficiency_replay(graph, inquiry->efficiency, &inquiry->ideal_runtime, fault);
    if (survey == SURVEY_SUSPECTS) {
        suspects_find(graph, &inquiry->suspects);
        return true;
    }
    workload->graph = graph;
    return !can_compare_ranks(graph) || (workload_find(workload, inquiry->efficiency, fault) &&
                                         slow_periods_find(workload, inquiry->findings, fault) &&
                                         imbalance_find(workload, inquiry->findings, fault));
}

/* Tries the other causes that lie between the ranks. Each of them builds on the findings before it. */
static bool try_ranks(struct inquiry *inquiry, struct wait_graph *graph, struct fault *fault)
{
    inquiry->workload.graph = inquiry->workload.steps.graph = graph;
    bool done =
        !can_compare_ranks(graph) || (try_late_senders(inquiry, fault) && try_late_receivers(inquiry, fault));
    workload_free(&inquiry->workload);
    inquiry->workload = (struct workload){0};
    return done;
}

/* The replays of these depend on no finding, so they run beside try_ranks and are filed afterwards. */
static const enum suspect lone_suspects[] = {SUSPECT_MESSAGES,   SUSPECT_COLLECTIVES, SUSPECT_STALLS,
                                             SUSPECT_IO,         SUSPECT_LOCKS,       SUSPECT_LATE_THREADS,
                                             SUSPECT_SERIAL_CODE};

static bool try_lone_suspect(struct inquiry *inquiry, struct wait_graph *graph, enum suspect suspect,
                             struct fault *fault)
{
    struct teams teams = {graph, inquiry->suspects.team_sizes};
    int64_t *gain = &inquiry->gains[suspect];
    if (!is_worth_trying(inquiry, suspect))
        return true;
    if (suspect == SUSPECT_LATE_THREADS)
        return replay(graph, &(struct scenario){.gap = arrive_with_team, .context = graph}, gain, fault);
    if (suspect == SUSPECT_SERIAL_CODE)
        return replay(graph, &(struct scenario){.gap = share_with_team, .context = &teams}, gain, fault);
    return gain_of_sparing(inquiry, graph, suspect, 0, gain, fault);
}

static bool run_trial(struct wait_graph *graph, void *inquiry, size_t trial, unsigned worker,
                      struct fault *fault)
{
    (void)worker;
    return trial == 0 ? try_ranks(inquiry, graph, fault)
                      : try_lone_suspect(inquiry, graph, lone_suspects[trial - 1], fault);
}

bool losses_find(struct wait_graph *graph, struct efficiency *efficiency, struct findings *findings,
                 struct fault *fault)
{
    if (!graph->leaders.count)
        return true;
    uint32_t *team_sizes = find_team_sizes(graph, efficiency);
    struct inquiry inquiry = {graph, findings, efficiency, .suspects.team_sizes = team_sizes};
    bool done = graph_run(graph, SURVEY_COUNT, MOST_REPLAYS_AT_ONCE, run_survey, &inquiry, fault);
    efficiency->ideal_runtime = inquiry.ideal_runtime;
    done = done &&
           graph_run(graph, 1 + COUNT_OF(lone_suspects), MOST_REPLAYS_AT_ONCE, run_trial, &inquiry, fault);
    for (size_t i = 0; done && i < COUNT_OF(costs); i++)
        done = file_cost(&inquiry, graph, &costs[i], fault);
    file_late_threads(&inquiry);
    file_serial_code(&inquiry);
    done = done && graph_ok(graph, fault);
    workload_free(&inquiry.workload);
    suspects_free(&inquiry.suspects);
    free(team_sizes);
    return done;
}

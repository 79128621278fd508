/* POP's efficiencies, or the times by rank that they come from. */
#include "analysis/waits/efficiency.h"

#include <math.h>

#include "analysis/waits/views/waits_views.h"
#include "base/text/text.h"

static const struct column run_columns[] = {
    {"parallel_efficiency", COLUMN_FRACTION},
    {"load_balance", COLUMN_FRACTION},
    {"communication_efficiency", COLUMN_FRACTION},
    {"serialisation", COLUMN_FRACTION},
    {"transfer", COLUMN_FRACTION},
    {"runtime_ns", COLUMN_TIME},
    {"ideal_runtime_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    {"mean_useful_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    {"max_useful_ns", COLUMN_TIME, COLUMN_MACHINE_ONLY},
    {"ranks", COLUMN_COUNT, COLUMN_MACHINE_ONLY},
    {"process_efficiency", COLUMN_FRACTION, COLUMN_MACHINE_ONLY},
    {"thread_efficiency", COLUMN_FRACTION, COLUMN_SPARSE},
    {"serial_region_efficiency", COLUMN_FRACTION, COLUMN_MACHINE_ONLY},
    {"parallel_region_efficiency", COLUMN_FRACTION, COLUMN_MACHINE_ONLY},
};

static const struct column rank_columns[] = {
    {"rank", COLUMN_ID},
    {"useful_ns", COLUMN_TIME},
    {"mpi_ns", COLUMN_TIME},
    {"useful_share", COLUMN_FRACTION, COLUMN_BAR},
    {"thread_efficiency", COLUMN_FRACTION, COLUMN_SPARSE},
};

static void add_run(const struct efficiency *efficiency, const struct efficiency_factors *factors,
                    struct table *table)
{
    table_real(table, factors->parallel);
    table_real(table, factors->load_balance);
    table_real(table, factors->communication);
    table_real(table, factors->serialisation);
    table_real(table, factors->transfer);
    table_integer(table, efficiency->runtime);
    table_integer_if(table, efficiency->ideal_runtime != 0, efficiency->ideal_runtime);
    table_real(table, factors->mean_useful);
    table_integer(table, factors->busiest->useful);
    table_integer(table, (int64_t)efficiency->ranks.count);
    table_real(table, factors->process);
    table_real(table, factors->thread);
    table_real(table, factors->serial_region);
    table_real(table, factors->parallel_region);
}

static void add_ranks(const struct efficiency *efficiency, struct table *table)
{
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct rank_time *rank = &efficiency->ranks.items[i];
        table_integer(table, rank->rank);
        table_integer(table, rank->useful);
        table_integer(table, rank->mpi);
        table_real(table, (double)rank->useful / (double)efficiency->runtime);
        uint32_t threads = rank_thread_count(rank);
        bool is_known = threads > 1 && !efficiency->has_unseen_threads && rank->useful;
        table_real(table,
                   is_known ? fmin((double)rank->thread_work / threads / (double)rank->useful, 1) : NAN);
    }
}

/* The losses add up to the part of the run that parallel efficiency lacks. */
static void add_findings(const struct efficiency *efficiency, const struct efficiency_factors *factors,
                         struct table *table)
{
    double real = (double)efficiency->runtime, ideal = (double)efficiency->ideal_runtime;
    double most = (double)factors->busiest->useful, mean = factors->mean_useful;
    const struct loss {
        const char *name;
        double time;
    } losses[] =
        {
            {efficiency->ideal_runtime ? "serialisation" : "communication",
             (efficiency->ideal_runtime ? ideal : real) - most},
            {"transfer", efficiency->ideal_runtime ? real - ideal : 0},
            {"load imbalance", most - mean},
            {"threads that are idle in serial code", mean * (1 - factors->serial_region)},
            {"threads that wait in parallel regions", mean * (factors->serial_region - factors->thread)},
            {"threads that wait", isnan(factors->serial_region) ? mean * (1 - factors->thread) : 0},
        },
      *largest = losses;
    for (size_t i = 1; i < COUNT_OF(losses); i++)
        largest = losses[i].time > largest->time ? &losses[i] : largest;
    bool is_whole = !isnan(factors->parallel);
    table_finding(table, "%s is %.0f%%; the largest loss is %s, %s of the %s %sfrom %s to %s.",
                  is_whole ? "Parallel efficiency" : "The efficiency of the processes",
                  100 * (is_whole ? factors->parallel : factors->process), largest->name,
                  text_duration(largest->time).text, text_duration(real).text,
                  efficiency->has_pauses ? "that were recorded " : "",
                  efficiency->starts_at_init ? "MPI_Init" : "the start",
                  efficiency->ends_at_finalize ? "MPI_Finalize" : "the end");
    if (!isnan(factors->serial_region))
        table_finding(table,
                      "It is %.0f%% for the processes times %.0f%% for their threads, which have %.0f%% for "
                      "serial code and %.0f%% within parallel regions.",
                      100 * factors->process, 100 * factors->thread, 100 * factors->serial_region,
                      100 * factors->parallel_region);
    else if (!isnan(factors->thread))
        table_finding(
            table,
            "It is %.0f%% for the processes times %.0f%% for their threads. The trace does not tell "
            "serial code from parallel regions.",
            100 * factors->process, 100 * factors->thread);
    if (efficiency->has_unseen_threads)
        table_caution(table, UNSEEN_THREADS_WARNING);
}

static void explain_missing_replay(const struct evt_trace *trace, const struct wait_quality *quality,
                                   struct table *table)
{
    const char *reason = trace->flags & EVT_PROFILE     ? "a profile has no timeline to replay"
                         : trace->flags & EVT_UNALIGNED ? "the ranks have no common clock"
                         : quality_has_pairs(quality)
                             ? "too many MPI calls have no known partner; see evt-waits"
                             : "the trace has no paired messages or collectives";
    table_remark(table, "serialisation and transfer are left out: %s", reason);
}

void efficiency_tabulate(const struct evt_trace *trace, const struct efficiency *efficiency, enum view_by by,
                         struct table *table)
{
    bool by_rank = by == BY_RANK;
    table_add_columns(table, by_rank ? rank_columns : run_columns,
                      by_rank ? COUNT_OF(rank_columns) : COUNT_OF(run_columns));
    if (!efficiency->ranks.count) {
        table_remark(
            table, trace->flags & EVT_UNRELATED_RANKS
                       ? "the trace does not say that its processes are ranks of one job, so they have no "
                         "common efficiency"
                       : "efficiency needs each rank's time in MPI's communication, and the trace has none");
        return;
    }
    struct efficiency_factors factors = efficiency_factors(efficiency);
    if (by_rank)
        add_ranks(efficiency, table);
    else
        add_run(efficiency, &factors, table);
    add_findings(efficiency, &factors, table);
    if (efficiency->ideal_runtime)
        waits_describe_basis(trace, &efficiency->quality, table);
    else if (!by_rank && factors.busiest->mpi)
        explain_missing_replay(trace, &efficiency->quality, table);
}

struct measured {
    struct wait_graph graph;
    struct efficiency efficiency;
};

static void free_measured(void *context)
{
    struct measured *measured = context;
    graph_free(&measured->graph);
    efficiency_free(&measured->efficiency);
}

bool plan_efficiency(struct view_run *run, struct fault *fault)
{
    if (run->options.by != BY_DEFAULT && run->options.by != BY_RANK)
        return fail_usage(fault, "efficiency is measured by rank, not by thread or device");
    struct measured *measured = view_keep(run, sizeof *measured, free_measured);
    return view_add_pass(run, graph_pass(&measured->graph, EFFICIENCY_NEEDS)) &&
           view_add_pass(run, efficiency_profile_pass(&measured->efficiency, run->options.whole_run));
}

bool list_efficiency(struct view_run *run, struct fault *fault)
{
    struct measured *measured = run->result;
    if (!efficiency_of_graph(&measured->graph, &measured->efficiency, fault))
        return false;
    efficiency_tabulate(run->trace, &measured->efficiency, run->options.by, run->table);
    return true;
}

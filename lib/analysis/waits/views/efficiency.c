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
};

static const struct column rank_columns[] = {
    {"rank", COLUMN_ID},
    {"useful_ns", COLUMN_TIME},
    {"mpi_ns", COLUMN_TIME},
    {"useful_share", COLUMN_FRACTION, COLUMN_BAR},
};

/* The ideal time is NAN if it is unknown. */
struct times {
    double mean, most, ideal, real;
    const struct rank_time *busiest;
};

static struct times times_of(const struct efficiency *efficiency)
{
    const struct rank_time *busiest = efficiency->ranks.items;
    double sum = 0;
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        sum += (double)efficiency->ranks.items[i].useful;
        if (efficiency->ranks.items[i].useful > busiest->useful)
            busiest = &efficiency->ranks.items[i];
    }
    return (struct times){.mean = sum / (double)efficiency->ranks.count,
                          .most = (double)busiest->useful,
                          .ideal = efficiency->ideal_runtime ? (double)efficiency->ideal_runtime : NAN,
                          .real = (double)efficiency->runtime,
                          .busiest = busiest};
}

static void add_run(const struct efficiency *efficiency, const struct times *times, struct table *table)
{
    table_real(table, times->mean / times->real);
    table_real(table, times->mean / times->most);
    table_real(table, times->most / times->real);
    table_real(table, times->most / times->ideal);
    table_real(table, times->ideal / times->real);
    table_integer(table, efficiency->runtime);
    table_integer_if(table, efficiency->ideal_runtime != 0, efficiency->ideal_runtime);
    table_real(table, times->mean);
    table_integer(table, times->busiest->useful);
    table_integer(table, (int64_t)efficiency->ranks.count);
}

static void add_ranks(const struct efficiency *efficiency, struct table *table)
{
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct rank_time *rank = &efficiency->ranks.items[i];
        table_integer(table, rank->rank);
        table_integer(table, rank->useful);
        table_integer(table, rank->mpi);
        table_real(table, (double)rank->useful / (double)efficiency->runtime);
    }
}

static void add_findings(const struct efficiency *efficiency, const struct times *times, struct table *table)
{
    const char *cause = "communication";
    double loss = times->real - times->most;
    if (efficiency->ideal_runtime) {
        cause = times->real - times->ideal > times->ideal - times->most ? "transfer" : "serialisation";
        loss = fmax(times->real - times->ideal, times->ideal - times->most);
    }
    if (times->most - times->mean > loss) {
        cause = "load imbalance";
        loss = times->most - times->mean;
    }
    table_finding(table, "Parallel efficiency is %.0f%%; the largest loss is %s, %s of the %s from %s to %s.",
                  100 * times->mean / times->real, cause, text_duration(loss).text,
                  text_duration(times->real).text, efficiency->starts_at_init ? "MPI_Init" : "the start",
                  efficiency->ends_at_finalize ? "MPI_Finalize" : "the end");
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

bool efficiency_view(struct feed *feed, const struct view_options *options, struct table *table,
                     struct fault *fault)
{
    if (options->by == BY_THREAD)
        return fail_usage(fault, "efficiency is measured by rank, not by thread");
    bool by_rank = options->by == BY_RANK;
    table_add_columns(table, by_rank ? rank_columns : run_columns,
                      by_rank ? COUNT_OF(rank_columns) : COUNT_OF(run_columns));
    struct efficiency efficiency = {0};
    bool done = efficiency_measure(feed, options->whole_run, &efficiency, fault);
    if (done && efficiency.ranks.count) {
        struct times times = times_of(&efficiency);
        if (by_rank)
            add_ranks(&efficiency, table);
        else
            add_run(&efficiency, &times, table);
        add_findings(&efficiency, &times, table);
        if (efficiency.ideal_runtime)
            waits_describe_basis(feed_trace(feed), &efficiency.quality, table);
        else if (!by_rank)
            explain_missing_replay(feed_trace(feed), &efficiency.quality, table);
    } else if (done) {
        table_remark(table, "efficiency needs each rank's time in MPI calls, and the trace has none");
    }
    efficiency_free(&efficiency);
    return done;
}

#include "analysis/findings/late_start.h"

#include "base/text/rank_text.h"

/* Every launcher starts its ranks a little apart, so only a delay of this share of the run is told. */
static const double least_share = 0.2;

struct starts {
    struct evt_span span; /* from the first rank's start to the last one's */
    int64_t waited;       /* the first rank's time in MPI */
    bool all_have_init;
};

static struct starts survey_starts(const struct wait_graph *graph)
{
    struct starts starts = {{EVT_TIME_LIMIT, -EVT_TIME_LIMIT}, .all_have_init = true};
    for (size_t i = 0; i < graph->leaders.count; i++) {
        const struct strand *strand = &graph->strands.items[graph->leaders.items[i]];
        if (!strand->uses_mpi)
            continue;
        starts.all_have_init &= strand->has_init;
        starts.span.end = max_i64(starts.span.end, strand->window.start);
        if (strand->window.start < starts.span.start) {
            starts.span.start = strand->window.start;
            starts.waited = strand->mpi_time - strand->mpi_time_outside;
        }
    }
    return starts;
}

/* A cut can begin at another time on each rank, so a first record says nothing there. */
static bool was_filtered(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->stages.count; i++)
        if (text_starts_with(trace->stages.items[i], "evt-filter"))
            return true;
    return false;
}

static char *describe(const struct run_finding *finding, bool have_init, int64_t delay, int64_t runtime)
{
    bool is_one = finding->ranks.count == 1;
    return memory_printf("%s %s%s %s %s%s (%.0f%% of the run) after the first rank. %s",
                         rank_text("Rank", finding->ranks.items, finding->ranks.count).text,
                         have_init ? "leave" : "appear", is_one ? "s" : "",
                         have_init ? "MPI_Init" : "in the trace", is_one ? "" : "up to ",
                         text_duration((double)delay).text, 100 * (double)delay / (double)runtime,
                         have_init ? "A longer run would show whether that matters."
                                   : "The reason lies before the recording.");
}

void late_start_find(const struct wait_graph *graph, struct findings *findings)
{
    struct starts starts = survey_starts(graph);
    if (!starts.waited || graph->trace->flags & EVT_UNRELATED_RANKS ||
        (!starts.all_have_init && was_filtered(graph->trace)))
        return;
    int64_t delay = starts.span.end - starts.span.start;
    if ((double)min_i64(delay, starts.waited) <= least_share * (double)findings->runtime)
        return;
    struct run_finding finding = {STANDING_UNEXPLAINED, "late-start", .command = {"evt-waits --view causes"}};
    for (size_t i = 0; i < graph->leaders.count; i++) {
        const struct strand *strand = &graph->strands.items[graph->leaders.items[i]];
        if (strand->uses_mpi && strand->window.start >= starts.span.end - delay / 5)
            *array_push(&finding.ranks) = graph_rank(graph, graph->leaders.items[i]);
    }
    finding.text = describe(&finding, starts.all_have_init, delay, findings->runtime);
    findings_add(findings, finding);
}

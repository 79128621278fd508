#include "analysis/waits/efficiency.h"

#include <math.h>

#include "analysis/waits/replay.h"

static struct rank_time time_of_leader(const struct wait_graph *graph, uint32_t leader, bool whole_run)
{
    const struct strand *strand = &graph->strands.items[leader];
    struct evt_span window = whole_run ? strand->span : strand->window;
    int64_t mpi = strand->mpi_time - (whole_run ? 0 : strand->mpi_time_outside);
    int64_t unrecorded = strand->unrecorded - (whole_run ? 0 : strand->unrecorded_outside);
    int64_t useful = max_i64(window.end - window.start - mpi - unrecorded, 0);
    return (struct rank_time){graph_rank(graph, leader), useful, mpi, .threads = 1,
                              .thread_work = useful,     useful};
}

/* Adds what one thread of a team did in the rank's window. A gap that lies partly in it counts in proportion.
 */
static void add_thread(struct wait_graph *graph, const struct strand *strand, struct evt_span window,
                       struct rank_time *rank)
{
    for (struct strand_cursor at = strand_cursor_from(graph, strand->first);
         strand_cursor_next(graph, &at);) {
        int64_t inside = min_i64(at.operation.start, window.end) -
                         max_i64(at.operation.start - at.gap_length, window.start);
        if (inside <= 0)
            continue;
        bool is_serial = strand->is_leader && !(at.operation.flags & OPERATION_IN_PARALLEL);
        for (struct gap gap = gap_before(&at.operation, at.gap_length); gap_next(graph, &gap);) {
            const struct run_activity *activity = &graph->activities.list.items[gap.activity];
            int64_t time =
                inside == at.gap_length ? gap.time : (int64_t)((int128)gap.time * inside / at.gap_length);
            rank->thread_work += activity->is_mpi || activity->kind == KIND_WAITING ? 0 : time;
            rank->serial += is_serial && !activity->is_mpi ? time : 0;
        }
    }
}

static bool has_parallel_regions(const struct wait_graph *graph)
{
    for (size_t i = 0; i < graph->activities.list.count; i++) {
        uint32_t region = graph->activities.list.items[i].key.region;
        if (region != EVT_NONE && graph->trace->regions.items[region].category == EVT_CLASS_OPENMP_WORK)
            return true;
    }
    return false;
}

/* The locations come by rank, as the leaders do. */
static void measure_teams(struct wait_graph *graph, bool whole_run, struct efficiency *efficiency)
{
    uint32_t *locations = evt_sorted_locations(graph->trace);
    bool shows_regions = has_parallel_regions(graph);
    size_t index = 0;
    for (size_t i = 0; i < graph->strands.count; i++) {
        const struct strand *strand = &graph->strands.items[locations[i]];
        if (!strand->uses_openmp || strand->is_leader ||
            realm_of(graph_location(graph, locations[i])) != REALM_CPU)
            continue;
        while (efficiency->ranks.items[index].rank < graph_rank(graph, locations[i]))
            index++;
        struct rank_time *rank = &efficiency->ranks.items[index];
        const struct strand *leader = &graph->strands.items[graph->leaders.items[index]];
        struct evt_span window = whole_run ? leader->span : leader->window;
        if (rank_thread_count(rank) == 1) {
            rank->thread_work = rank->serial = 0;
            add_thread(graph, leader, window, rank);
        }
        add_thread(graph, strand, window, rank);
        if (shows_regions && leader->uses_openmp)
            rank->threads++;
        else
            rank->helpers++;
        efficiency->has_teams = true;
    }
    free(locations);
}

static bool uses_mpi(const struct efficiency *efficiency)
{
    for (size_t i = 0; i < efficiency->ranks.count; i++)
        if (efficiency->ranks.items[i].mpi > 0)
            return true;
    return false;
}

void efficiency_of_ranks(struct wait_graph *graph, struct efficiency *efficiency)
{
    bool whole_run = efficiency->whole_run;
    if (graph->trace->flags & (EVT_PROFILE | EVT_UNRELATED_RANKS))
        return;
    for (size_t i = 0; i < graph->leaders.count; i++) {
        const struct strand *strand = &graph->strands.items[graph->leaders.items[i]];
        struct rank_time rank = time_of_leader(graph, graph->leaders.items[i], whole_run);
        *array_push(&efficiency->ranks) = rank;
        efficiency->starts_at_init |= strand->has_init && !whole_run;
        efficiency->ends_at_finalize |= strand->has_finalize && !whole_run;
        efficiency->has_pauses |= strand->unrecorded > (whole_run ? 0 : strand->unrecorded_outside);
    }
    efficiency->runtime = graph_runtime(graph, whole_run);
    efficiency->quality = graph->quality;
    measure_teams(graph, whole_run, efficiency);
    if (!uses_mpi(efficiency) && !efficiency->has_teams)
        efficiency->ranks.count = 0;
}

bool efficiency_replay(struct wait_graph *graph, const struct efficiency *efficiency, int64_t *ideal_runtime,
                       struct fault *fault)
{
    *ideal_runtime = 0;
    if (!uses_mpi(efficiency) || !quality_has_pairs(&graph->quality) ||
        !quality_is_sufficient(&graph->quality) || graph->trace->flags & EVT_UNALIGNED)
        return graph_ok(graph, fault);
    double *factors = memory_zeroed(graph->activities.list.count, sizeof *factors);
    for (size_t i = 0; i < graph->activities.list.count; i++)
        factors[i] = !graph->activities.list.items[i].is_mpi;
    int64_t gain;
    bool done = replay(graph, &(struct scenario){factors, .whole_run = efficiency->whole_run}, &gain, fault);
    free(factors);
    *ideal_runtime = efficiency->runtime - max_i64(gain, 0);
    for (size_t i = 0; i < efficiency->ranks.count; i++)
        *ideal_runtime = max_i64(*ideal_runtime, efficiency->ranks.items[i].useful);
    return done;
}

bool efficiency_of_graph(struct wait_graph *graph, struct efficiency *efficiency, struct fault *fault)
{
    efficiency_of_ranks(graph, efficiency);
    return efficiency_replay(graph, efficiency, &efficiency->ideal_runtime, fault);
}

bool efficiency_measure(struct feed *feed, bool whole_run, struct efficiency *efficiency, struct fault *fault)
{
    struct wait_graph graph = {0};
    struct pass passes[] = {graph_pass(&graph, EFFICIENCY_NEEDS),
                            efficiency_profile_pass(efficiency, whole_run)};
    bool done =
        driver_run(feed, passes, COUNT_OF(passes), fault) && efficiency_of_graph(&graph, efficiency, fault);
    graph_free(&graph);
    return done;
}

struct efficiency_factors efficiency_factors(const struct efficiency *efficiency)
{
    const struct rank_time *busiest = efficiency->ranks.items;
    double useful = 0, offered = 0, work = 0, serial_loss = 0;
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct rank_time *rank = &efficiency->ranks.items[i];
        useful += (double)rank->useful;
        offered += (double)rank->useful * rank_thread_count(rank);
        work += (double)rank->thread_work;
        serial_loss += rank->helpers ? NAN : (double)rank->serial * (rank->threads - 1);
        busiest = rank->useful > busiest->useful ? rank : busiest;
    }
    double mean = useful / (double)efficiency->ranks.count, most = (double)busiest->useful;
    double real = (double)efficiency->runtime;
    double ideal = efficiency->ideal_runtime ? (double)efficiency->ideal_runtime : NAN;
    double thread = efficiency->has_teams && !efficiency->has_unseen_threads ? fmin(work / offered, 1) : NAN;
    double serial = isnan(thread) ? NAN : 1 - serial_loss / offered;
    return (struct efficiency_factors){
        .parallel = mean / real * (efficiency->has_teams || efficiency->has_unseen_threads ? thread : 1),
        .process = mean / real,
        .load_balance = mean / most,
        .communication = most / real,
        .serialisation = most / ideal,
        .transfer = ideal / real,
        .thread = thread,
        .serial_region = serial,
        .parallel_region = thread / serial,
        .mean_useful = mean,
        .busiest = busiest,
    };
}

void efficiency_free(struct efficiency *efficiency)
{
    array_free(&efficiency->ranks);
}

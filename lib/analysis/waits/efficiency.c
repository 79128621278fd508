#include "analysis/waits/efficiency.h"

#include "analysis/waits/replay.h"
#include "engine/roles.h"

/* Where a location stands on the ideal network. */
struct ideal_clock {
    int64_t useful, end; /* as of its last operation */
};

struct ideal_run {
    struct wait_graph *graph;
    int64_t start;
    struct ideal_clock *clocks; /* by location */
};

static int64_t useful_time(const struct strand *strand)
{
    return strand->window.end - strand->window.start - strand->mpi_time;
}

static int64_t computation_before(void *context, uint32_t id, const struct operation *operation)
{
    struct ideal_run *run = context;
    const struct strand *strand = &run->graph->strands.items[operation->location];
    int64_t gap = operation->previous ? 0 : max_i64(strand->window.start - run->start, 0);
    if (operation->flags & OPERATION_OUTSIDE)
        return gap;
    struct ideal_clock *clock = &run->clocks[operation->location];
    int64_t before = clock->useful;
    clock->useful = max_i64(before, *(const int64_t *)paged_get(&run->graph->useful_times, id));
    return gap + clock->useful - before;
}

static void note_end(void *context, uint32_t id, const struct operation *operation, int64_t end)
{
    (void)id;
    if (!(operation->flags & OPERATION_OUTSIDE))
        ((struct ideal_run *)context)->clocks[operation->location].end = end;
}

static bool replay_ideally(struct wait_graph *graph, const uint32_t *threads, int64_t start,
                           struct efficiency *efficiency, struct fault *fault)
{
    struct ideal_run run = {graph, start, memory_zeroed(graph->strands.count, sizeof(struct ideal_clock))};
    bool done = replay(graph, &(struct replay_rules){computation_before, note_end, &run}, fault);
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct strand *strand = &graph->strands.items[threads[i]];
        const struct ideal_clock *clock = &run.clocks[threads[i]];
        int64_t end = max_i64(clock->end, strand->window.start - start) + useful_time(strand) - clock->useful;
        efficiency->ideal_runtime = max_i64(efficiency->ideal_runtime, min_i64(end, efficiency->runtime));
    }
    free(run.clocks);
    return done;
}

/* Fills in the ranks, and returns the location of each for the caller to free. */
static uint32_t *choose_threads(const struct wait_graph *graph, struct efficiency *efficiency)
{
    uint32_t *threads = evt_sorted_locations(graph->trace);
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t location = threads[i];
        const struct evt_location *where = &graph->trace->locations.items[location];
        const struct strand *strand = &graph->strands.items[location];
        if (!strand->has_records || realm_of(where) != REALM_CPU)
            continue;
        size_t count = efficiency->ranks.count;
        bool is_new = !count || efficiency->ranks.items[count - 1].rank != where->rank;
        if (is_new || strand->mpi_time > efficiency->ranks.items[count - 1].mpi) {
            size_t place = is_new ? count : count - 1;
            *array_at(&efficiency->ranks, place) =
                (struct rank_time){where->rank, useful_time(strand), strand->mpi_time};
            threads[place] = location;
        }
    }
    return threads;
}

/* From the first rank's start to the last one's end; without a common clock, as long as the longest. */
static struct evt_span measure_window(const struct wait_graph *graph, const uint32_t *threads,
                                      struct efficiency *efficiency)
{
    struct evt_span all = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT};
    for (size_t i = 0; i < efficiency->ranks.count; i++) {
        const struct strand *strand = &graph->strands.items[threads[i]];
        all =
            (struct evt_span){min_i64(all.start, strand->window.start), max_i64(all.end, strand->window.end)};
        efficiency->starts_at_init |= strand->has_init;
        efficiency->ends_at_finalize |= strand->has_finalize;
        efficiency->runtime = max_i64(efficiency->runtime, strand->window.end - strand->window.start);
    }
    if (!(graph->trace->flags & EVT_UNALIGNED))
        efficiency->runtime = max_i64(efficiency->runtime, all.end - all.start);
    return all;
}

static bool measure_timeline(struct feed *feed, bool whole_run, struct efficiency *efficiency,
                             struct fault *fault)
{
    struct wait_graph graph = {0};
    unsigned parts = GRAPH_DEPENDENCIES | GRAPH_USEFUL_TIME | (whole_run ? GRAPH_WHOLE_RUN : 0);
    bool done = graph_build(&graph, feed, parts, fault);
    if (done) {
        uint32_t *threads = choose_threads(&graph, efficiency);
        struct evt_span window = measure_window(&graph, threads, efficiency);
        efficiency->quality = graph.quality;
        if (quality_has_pairs(&graph.quality) && quality_is_sufficient(&graph.quality))
            done = replay_ideally(&graph, threads, window.start, efficiency, fault);
        free(threads);
    }
    graph_free(&graph);
    return done;
}

struct profile_reader {
    const struct evt_trace *trace;
    struct call_tree tree;
    struct roles roles;
    bool whole_run;
    struct efficiency *efficiency;
};

/* Profiles of main threads count. One that is merged over ranks says nothing about their balance. */
static bool add_profile(void *context, const struct location_profile *profile, struct fault *fault)
{
    (void)fault;
    struct profile_reader *reader = context;
    struct efficiency *efficiency = reader->efficiency;
    const struct evt_location *where = &reader->trace->locations.items[profile->location];
    if (where->thread != 0)
        return true;
    roles_update(&reader->roles, reader->trace);
    struct rank_time sums = {.rank = where->rank};
    for (size_t i = 0; i < profile->count; i++) {
        const struct tree_node *node = &reader->tree.nodes.items[profile->nodes[i]];
        unsigned roles = reader->roles.of.items[node->region];
        if (profile->costs[i].merged_ranks > 1)
            return true;
        if (node->form != profile->flat_form)
            continue;
        if (reader->whole_run || !(roles & (ROLE_INIT | ROLE_FINALIZE)))
            *(roles & ROLE_MPI ? &sums.mpi : &sums.useful) += profile->costs[i].exclusive;
        efficiency->starts_at_init |= !reader->whole_run && roles & ROLE_INIT;
        efficiency->ends_at_finalize |= !reader->whole_run && roles & ROLE_FINALIZE;
    }
    *array_push(&efficiency->ranks) = sums;
    efficiency->runtime = max_i64(efficiency->runtime, sums.useful + sums.mpi);
    return true;
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE(((const struct rank_time *)a)->rank, ((const struct rank_time *)b)->rank);
}

static bool measure_profile(struct feed *feed, bool whole_run, struct efficiency *efficiency,
                            struct fault *fault)
{
    struct profile_reader reader = {
        .trace = feed_trace(feed), .whole_run = whole_run, .efficiency = efficiency};
    bool done = profile_walk(feed, &reader.tree,
                             &(struct profile_visitor){.location = add_profile, .context = &reader}, fault);
    array_sort(&efficiency->ranks, by_rank);
    call_tree_free(&reader.tree);
    roles_free(&reader.roles);
    return done;
}

bool efficiency_measure(struct feed *feed, bool whole_run, struct efficiency *efficiency, struct fault *fault)
{
    bool done = feed_trace(feed)->flags & EVT_PROFILE ? measure_profile(feed, whole_run, efficiency, fault)
                                                      : measure_timeline(feed, whole_run, efficiency, fault);
    bool uses_mpi = false;
    for (size_t i = 0; i < efficiency->ranks.count; i++)
        uses_mpi |= efficiency->ranks.items[i].mpi > 0;
    if (!uses_mpi)
        efficiency->ranks.count = 0;
    return done;
}

void efficiency_free(struct efficiency *efficiency)
{
    array_free(&efficiency->ranks);
}

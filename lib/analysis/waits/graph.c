#include "analysis/waits/build.h"
#include "base/text/text.h"
#include "engine/parallel.h"
#include "engine/rank_claims.h"

/* With the limits in storage.c, these keep evt-report under 512 MiB on a few threads. */
enum { MESSAGES_MEMORY = 80 << 20, MEMBERS_MEMORY = 16 << 20 };

uint32_t graph_take_numbers(struct wait_graph *graph, uint32_t *counter, size_t count)
{
    if (count >= UINT32_MAX - *counter) {
        __atomic_store_n(&graph->is_too_large, true, __ATOMIC_RELAXED);
        return 0;
    }
    *counter += (uint32_t)count;
    return *counter - (uint32_t)count;
}

void quality_add(struct wait_quality *quality, const struct wait_quality *more)
{
    quality->messages += more->messages;
    quality->unmatched_sends += more->unmatched_sends;
    quality->unmatched_receives += more->unmatched_receives;
    quality->ambiguous_ends += more->ambiguous_ends;
    quality->guessed_messages += more->guessed_messages;
    tally_merge(&quality->early_receives, &more->early_receives);
    quality->unpaired_members += more->unpaired_members;
    quality->counted_across_gaps += more->counted_across_gaps;
    quality->bytes += more->bytes;
    quality->blocking_time += more->blocking_time;
    quality->paired_time += more->paired_time;
}

uint32_t graph_keep_unusual(struct wait_graph *graph, uint32_t index, struct unusual_operation unusual)
{
    pthread_mutex_lock(&graph->ends->items_lock);
    if (index == EVT_NONE)
        index = graph_take_numbers(graph, &graph->unusual_count, 1);
    *(struct unusual_operation *)paged_change(&graph->unusual_operations, index) = unusual;
    pthread_mutex_unlock(&graph->ends->items_lock);
    return index;
}

static bool waits_for_receiver(enum wait_pattern pattern)
{
    return pattern == WAIT_LATE_RECEIVER || pattern == WAIT_ABSENT_RECEIVER;
}

/* Whether a wait for `cause` replaces the one that an operation has. A wait for a receiver counts only in a
 * call that has no other. Ties are broken without looking at ids. */
static bool outweighs(struct wait_graph *graph, const struct stored_operation *held,
                      enum wait_pattern pattern, uint32_t cause)
{
    if (waits_for_receiver(pattern) != waits_for_receiver(held->pattern))
        return waits_for_receiver(held->pattern);
    struct operation late = graph_call(graph, cause), rival = graph_call(graph, held->cause);
    if (late.start != rival.start)
        return late.start > rival.start;
    if (pattern != held->pattern)
        return pattern < held->pattern;
    return evt_compare_locations(graph_location(graph, late.location),
                                 graph_location(graph, rival.location)) < 0;
}

void graph_offer_wait(struct wait_graph *graph, uint32_t waiter, enum wait_pattern pattern, uint32_t cause)
{
    struct operation call = graph_call(graph, waiter);
    int64_t until = min_i64(graph_call(graph, cause).start, call.end);
    if (until <= call.start || call.flags & OPERATION_NEVER_WAITS)
        return;
    struct stored_operation *stored = graph_change(graph, waiter);
    if (stored->pattern != WAIT_NONE && !outweighs(graph, stored, pattern, cause))
        return;
    stored->cause = cause;
    stored->pattern = (uint8_t)pattern;
    if (call.flags & OPERATION_IS_UNUSUAL)
        ((struct unusual_operation *)paged_change(&graph->unusual_operations, stored->length))->until = until;
    else
        stored->waited = (uint32_t)(until - call.start);
}

uint32_t graph_extend_list(struct wait_graph *graph, uint32_t list, enum need need, uint32_t source,
                           int64_t start)
{
    if (!(graph->parts & GRAPH_DEPENDENCIES))
        return 0;
    int64_t latest = list ? max_i64(start, graph_dependency(graph, list).latest) : start;
    uint32_t id = graph_take_numbers(graph, &graph->dependency_count, 1);
    *(struct dependency *)paged_change(&graph->dependencies, id) =
        (struct dependency){latest, source, list, (uint8_t)need};
    return id;
}

void graph_depend(struct wait_graph *graph, uint32_t id, enum need need, uint32_t source)
{
    if (!(graph->parts & GRAPH_DEPENDENCIES) || graph_depend_first(graph, id, need, source))
        return;
    struct stored_operation *stored = graph_change(graph, id);
    if (stored->need != NEED_LIST)
        stored->links->needed = graph_extend_list(graph, 0, stored->need, stored->links->needed,
                                                  graph_call(graph, stored->links->needed).start);
    stored->need = NEED_LIST;
    stored->links->needed =
        graph_extend_list(graph, stored->links->needed, need, source, graph_call(graph, source).start);
}

void graph_depend_on_list(struct wait_graph *graph, uint32_t id, uint32_t list)
{
    if (!list)
        return;
    struct stored_operation *stored = graph_change(graph, id);
    struct dependency own = {.source = stored->links->needed, .need = stored->need};
    stored->need = NEED_LIST;
    stored->links->needed = list;
    if (own.need == NEED_LIST)
        own.next = own.source;
    else if (own.need != NEED_NOTHING)
        graph_depend(graph, id, own.need, own.source);
    while (own.next) {
        own = graph_dependency(graph, own.next);
        graph_depend(graph, id, own.need, own.source);
    }
}

/* A worker's records begin only some time after it has been woken, so its first idle time is extended back to
 * the waking. */
void graph_wake(struct wait_graph *graph, uint32_t idle, enum need need, uint32_t source)
{
    int64_t woken = graph_operation(graph, source).start;
    struct operation operation = graph_operation(graph, idle);
    struct strand *strand = &graph->strands.items[operation.location];
    if (!operation.previous && operation.start == strand->span.start && woken < operation.start)
        strand->span.start = operation.start = woken;
    operation.until = min_i64(max_i64(woken, operation.start), operation.end);
    operation.cause = source;
    operation.pattern = WAIT_IDLE;
    graph_store(graph, &operation);
    graph_depend(graph, idle, need, source);
}

void graph_start(struct wait_graph *graph, unsigned parts)
{
    graph->parts = parts;
    graph->tree.keeps_regions = true;
    call_tree_plant(&graph->tree);
    graph->id_count = SEGMENT_OPERATIONS;
    graph->dependency_count = 1;
    graph_start_arrays(graph);
    graph->ends = memory_zeroed(1, sizeof *graph->ends);
    *graph->ends = (struct loose_ends){
        .messages = shared_pairing_new((struct pairing_options){sizeof(struct message_end), parallel_cpus(),
                                                                .by_receiver = true, MESSAGES_MEMORY}),
        .members = bundler_new(sizeof(struct member), MEMBERS_MEMORY),
        .team_events = sorter_new(TEAM_KEY_WORDS, MEMBERS_MEMORY),
        .gpu_links = sorter_new(GPU_KEY_WORDS, SORTER_USUAL_MEMORY / 2),
        .gpu_events = sorter_new(GPU_KEY_WORDS, SORTER_USUAL_MEMORY),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .items_lock = PTHREAD_MUTEX_INITIALIZER,
        .names_lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

static void free_loose_ends(struct wait_graph *graph)
{
    if (!graph->ends)
        return;
    shared_pairing_free(graph->ends->messages);
    bundler_free(graph->ends->members);
    sorter_free(graph->ends->team_events);
    sorter_free(graph->ends->gpu_links);
    sorter_free(graph->ends->gpu_events);
    interner_free(&graph->ends->source_lists);
    array_free(&graph->ends->guessed_counts);
    map_free(&graph->ends->mpi_ranks);
    free(graph->ends);
    graph->ends = NULL;
}

static int64_t mpi_time_in_window(const struct strand *strand)
{
    return strand->mpi_time - strand->mpi_time_outside;
}

static void choose_leaders(struct wait_graph *graph, const uint32_t *locations)
{
    struct strand *strands = graph->strands.items;
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t location = locations[i];
        if (!strands[location].first || realm_of(graph_location(graph, location)) != REALM_CPU)
            continue;
        uint32_t *last = graph->leaders.count ? &graph->leaders.items[graph->leaders.count - 1] : NULL;
        if (!last || graph_rank(graph, *last) != graph_rank(graph, location))
            *array_push(&graph->leaders) = location;
        else if (mpi_time_in_window(&strands[location]) > mpi_time_in_window(&strands[*last]))
            *last = location;
    }
    for (size_t i = 0; i < graph->leaders.count; i++)
        strands[graph->leaders.items[i]].is_leader = true;
}

/* Whether the stream says that it lacks ranks, which it may not be able to count. */
static bool tells_of_absent_ranks(const struct evt_trace *trace)
{
    for (size_t i = 0; i < trace->notes.count; i++)
        if (text_starts_with(trace->notes.items[i].what, MISSING_RANKS_NOTE) ||
            text_equals(trace->notes.items[i].what, EVT_MISSING_SHARDS_NOTE))
            return true;
    const char *shard = evt_find_metadata(trace, EVT_NONE, EVT_KEY_SHARD);
    return shard && !text_equals(shard, "0/1");
}

/* In a whole trace, a rank that never communicates is some other process, such as a launcher. In a trace that
 * was cut or damaged, its calls may be what is missing. */
static void find_mpi_ranks(struct wait_graph *graph)
{
    const struct evt_trace *trace = graph->trace;
    struct loose_ends *ends = graph->ends;
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (graph->strands.items[location].uses_mpi)
            map_number(&ends->mpi_ranks, graph_rank(graph, location));
    size_t present = ends->mpi_ranks.count;
    if (!(trace->flags & EVT_PARTIAL) && !evt_find_metadata(trace, EVT_NONE, EVT_KEY_WORLD_SIZE))
        free(evt_ranks(trace, &present));
    graph->quality.lacks_ranks = present < evt_world_size(trace) || tells_of_absent_ranks(trace);
}

bool graph_finish(struct wait_graph *graph, const struct evt_trace *trace, struct fault *fault)
{
    graph->trace = trace;
    array_extend(&graph->strands, trace->locations.count);
    graph_fit_arrays(graph);
    activities_complete(&graph->activities, trace, &graph->tree, graph->parts & GRAPH_ACTIVITY_PATHS);
    uint32_t *locations = evt_sorted_locations(trace);
    choose_leaders(graph, locations);
    free(locations);
    find_mpi_ranks(graph);
    bool done = graph_ok(graph, fault) && join_teams(graph, graph->ends->team_events, fault) &&
                join_gpus(graph, graph->ends, fault);
    if (done && !(trace->flags & EVT_UNALIGNED))
        done = join_collectives(graph, graph->ends, fault) && join_messages(graph, graph->ends, fault);
    free_loose_ends(graph);
    graph_freeze(graph);
    return done && graph_ok(graph, fault);
}

static bool any_rank_uses_mpi(const struct wait_graph *graph)
{
    return graph->quality.blocking_time || graph->quality.messages || graph->quality.instances;
}

bool graph_awaits(const struct wait_graph *graph, uint32_t location)
{
    const struct strand *strand = &graph->strands.items[location];
    if (strand->is_leader || (strand->has_gpu_work && !graph->quality.blocking_time))
        return true;
    return strand->first && !strand->is_bystander && !any_rank_uses_mpi(graph) && !strand->uses_openmp &&
           realm_of(graph_location(graph, location)) != REALM_ASIDE;
}

struct evt_span graph_window(const struct wait_graph *graph, bool whole_run)
{
    struct evt_span all = {EVT_TIME_LIMIT, -EVT_TIME_LIMIT};
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        struct evt_span own = whole_run ? strand->span : strand->window;
        if (graph_awaits(graph, location))
            all = (struct evt_span){min_i64(all.start, own.start), max_i64(all.end, own.end)};
    }
    return all.start <= all.end ? all : (struct evt_span){0};
}

int64_t graph_runtime(const struct wait_graph *graph, bool whole_run)
{
    int64_t longest = 0;
    bool has_pauses = false;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        const struct strand *strand = &graph->strands.items[location];
        if (!graph_awaits(graph, location))
            continue;
        struct evt_span own = whole_run ? strand->span : strand->window;
        int64_t unrecorded = strand->unrecorded - (whole_run ? 0 : strand->unrecorded_outside);
        longest = max_i64(longest, own.end - own.start - unrecorded);
        has_pauses |= unrecorded > 0;
    }
    struct evt_span all = graph_window(graph, whole_run);
    return has_pauses || graph->trace->flags & EVT_UNALIGNED ? longest : all.end - all.start;
}

void graph_free(struct wait_graph *graph)
{
    free_loose_ends(graph);
    call_tree_free(&graph->tree);
    activities_free(&graph->activities);
    array_free(&graph->strands);
    array_free(&graph->leaders);
    graph_free_arrays(graph);
}

#include "analysis/findings/parties.h"

#include <stdio.h>

#include "base/order.h"

/* A sentence names the GPUs of at most this many ranks. */
enum { MOST_NAMED_RANKS = 3 };

static uint64_t gpu_of(const struct wait_graph *graph, uint32_t stream)
{
    return map_pair(graph_rank(graph, stream), graph_location(graph, stream)->device);
}

/* Whether a location is a stream that runs collectives. */
static bool stream_meets(const struct wait_graph *graph, uint32_t location)
{
    return graph_is_stream(graph, location) && graph->strands.items[location].uses_mpi;
}

bool parties_have_meetings(const struct wait_graph *graph)
{
    for (uint32_t location = 0; location < graph->strands.count; location++)
        if (stream_meets(graph, location))
            return true;
    return false;
}

/* Puts each location in the party of its rank. If the rank takes part with several GPUs, a stream goes in the
 * party of its GPU instead. */
static void assign_locations(struct parties *parties, const struct wait_graph *graph)
{
    uint32_t *sorted = evt_sorted_locations(graph->trace);
    struct map first_streams = {0};   /* by GPU */
    ARRAY(uint32_t) gpu_counts = {0}; /* by rank */
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t location = sorted[i], rank = graph_rank(graph, location);
        if (rank >= parties->of_rank.count)
            *array_at(&parties->of_rank, rank) = location;
        array_extend(&gpu_counts, (size_t)rank + 1);
        if (stream_meets(graph, location) && map_get(&first_streams, gpu_of(graph, location)) == MAP_ABSENT) {
            map_put(&first_streams, gpu_of(graph, location), location);
            gpu_counts.items[rank]++;
        }
    }
    for (size_t i = 0; i < graph->strands.count; i++) {
        uint32_t location = sorted[i], rank = graph_rank(graph, location);
        bool is_stream = graph_is_stream(graph, location);
        uint32_t first = is_stream ? map_get(&first_streams, gpu_of(graph, location)) : MAP_ABSENT;
        bool is_apart = first != MAP_ABSENT && gpu_counts.items[rank] > 1;
        parties->of[location] = is_apart ? first : parties->of_rank.items[rank];
        parties->is_gpu[parties->of[location]] |= is_apart;
        if (first == location)
            *array_push(&parties->members) = parties->of[location];
    }
    array_free(&gpu_counts);
    map_free(&first_streams);
    free(sorted);
}

/* Moves each thread whose launches have held up only one GPU to that GPU's party. The rank's first location
 * stays, as its id stands for the rank. */
static void assign_drivers(struct parties *parties, struct wait_graph *graph)
{
    /* By thread: the party of the GPU that it drives, or its own if it drives several. */
    struct map driven = {0};
    for (uint32_t stream = 0; stream < graph->strands.count; stream++) {
        uint32_t party = parties->of[stream];
        bool is_apart = graph_is_stream(graph, stream) && parties->is_gpu[party];
        for (uint32_t id = is_apart ? graph->strands.items[stream].first : 0; id;) {
            struct operation operation = graph_operation(graph, id);
            id = operation.next;
            uint32_t source = operation.cause ? graph_operation(graph, operation.cause).location : stream;
            if (graph_location(graph, source)->kind != EVT_THREAD)
                continue;
            uint32_t known = map_get(&driven, source);
            map_put(&driven, source, known == MAP_ABSENT || known == party ? party : parties->of[source]);
        }
    }
    for (uint32_t thread = 0; thread < graph->strands.count; thread++)
        if (map_get(&driven, thread) != MAP_ABSENT && parties->of[thread] != thread)
            parties->of[thread] = map_get(&driven, thread);
    map_free(&driven);
}

/* A party starts when its rank's leader does. Without a leader, it starts with the first of its threads and
 * streams. */
static void find_starts(struct parties *parties, const struct wait_graph *graph)
{
    for (uint32_t party = 0; party < graph->strands.count; party++)
        parties->starts[party] = EVT_TIME_LIMIT;
    for (uint32_t location = 0; location < graph->strands.count; location++) {
        int64_t *start = &parties->starts[parties->of[location]];
        if (graph->strands.items[location].has_gpu_work)
            *start = min_i64(*start, graph->strands.items[location].span.start);
    }
    for (size_t i = 0; i < graph->leaders.count; i++) {
        uint32_t leader = graph->leaders.items[i];
        parties->starts[parties->of[leader]] = graph->strands.items[leader].span.start;
    }
}

void parties_find(struct parties *parties, struct wait_graph *graph)
{
    parties->of = memory_zeroed(graph->strands.count, sizeof *parties->of);
    parties->is_gpu = memory_zeroed(graph->strands.count, sizeof *parties->is_gpu);
    parties->starts = memory_zeroed(graph->strands.count, sizeof *parties->starts);
    assign_locations(parties, graph);
    assign_drivers(parties, graph);
    find_starts(parties, graph);
}

void parties_free(struct parties *parties)
{
    free(parties->of);
    free(parties->is_gpu);
    free(parties->starts);
    array_free(&parties->of_rank);
    array_free(&parties->members);
}

struct culprits parties_name_culprits(const struct parties *parties, const struct blame *blame,
                                      struct accusation *accusation)
{
    struct run_finding *finding = &accusation->finding;
    struct culprits culprits = {0};
    for (size_t i = 0; i < finding->ranks.count && finding->ranks.count <= MOST_NAMED_RANKS; i++) {
        ARRAY(uint32_t) devices = {0};
        for (size_t member = 0; member < parties->members.count; member++) {
            uint32_t party = parties->members.items[member];
            if (parties->is_gpu[party] && graph_rank(blame->graph, party) == finding->ranks.items[i] &&
                blame->by_location[party] > 0)
                *array_push(&devices) = graph_location(blame->graph, party)->device;
        }
        array_sort(&devices, compare_u32);
        size_t size = strlen(culprits.gpus);
        snprintf(culprits.gpus + size, sizeof culprits.gpus - size, "%s%s of rank %u", i ? " and " : "",
                 rank_text("GPU", devices.items, devices.count).text, finding->ranks.items[i]);
        culprits.count += max_size(devices.count, 1);
        culprits.are_gpus |= devices.count > 0;
        finding->device = devices.count ? devices.items[0] : 0;
        array_free(&devices);
    }
    culprits.count = max_size(culprits.count, finding->ranks.count);
    finding->has_device = culprits.are_gpus && culprits.count == 1;
    return culprits;
}

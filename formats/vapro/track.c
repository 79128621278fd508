#include "formats/vapro/track.h"

#include <inttypes.h>

#include "formats/vapro/functions.h"

enum { PAGE_BYTES = 4096 };

static const char *const counter_names[VAPRO_COUNTERS] = {
    "instructions",     "uops_not_delivered", "retire_slots",
    "uops_issued",      "recovery_cycles",    "cycles",
    "reference_cycles", "load_stall_cycles",  "l1d_stall_cycles",
    "l2_stall_cycles",  "voluntary_switches", "involuntary_switches",
    "major_faults",     "minor_faults",
};

struct vertex {
    char *label;
    uint32_t call; /* the region, or EVT_NONE */
};

struct rank_writer {
    struct import *import;
    const struct vapro_graph *graph;
    struct evt_track track;
    uint32_t count_name, peer_name;
    uint32_t counters[VAPRO_COUNTERS];
    uint64_t totals[VAPRO_COUNTERS];

    struct map vertex_numbers, page_offsets;
    ARRAY(struct vertex) vertices;
    uint32_t *computations; /* regions by edge, or EVT_NONE */

    int64_t now;
    bool has_started;
    bool awaits_call; /* `last` is computation, and the call that ended it has not been written */
    struct vapro_fragment last;
    uint64_t inferred, shortened;
};

/* On x86-64 the loader puts position-independent code in this range, at a different address on each rank. */
static bool is_movable_address(uint64_t vertex)
{
    return vertex >= UINT64_C(1) << 46 && vertex < UINT64_C(1) << 47;
}

/* A vertex is a function id, a return address or the hash of a call path. */
static char *label_vertex(struct rank_writer *writer, uint64_t vertex, int64_t function)
{
    if (vertex <= VAPRO_PROBE)
        return vapro_function_name((int64_t)vertex);
    if (!is_movable_address(vertex))
        return memory_printf("0x%" PRIx64, vertex);

    /* Only the offset in the page agrees between ranks. */
    uint32_t page_offset = (uint32_t)(vertex % PAGE_BYTES);
    uint64_t key = map_pair((uint32_t)function, page_offset);
    uint32_t earlier = map_get(&writer->page_offsets, key);
    map_put(&writer->page_offsets, key, earlier == MAP_ABSENT ? 1 : earlier + 1);
    return earlier == MAP_ABSENT ? memory_printf("0x...%03" PRIx32, page_offset)
                                 : memory_printf("0x...%03" PRIx32 " #%" PRIu32, page_offset, earlier + 1);
}

static struct vertex *find_vertex(struct rank_writer *writer, uint64_t vertex, int64_t function)
{
    uint32_t number = map_number(&writer->vertex_numbers, vertex);
    if (number == writer->vertices.count)
        *array_push(&writer->vertices) = (struct vertex){label_vertex(writer, vertex, function), EVT_NONE};
    return &writer->vertices.items[number];
}

/* Returns the call that a fragment is, or that ends it. */
static uint32_t call_region(struct rank_writer *writer, const struct vapro_fragment *fragment)
{
    struct vertex *vertex =
        find_vertex(writer, writer->graph->edges.items[fragment->edge].to, fragment->function);
    if (vertex->call == EVT_NONE) {
        char *name = vapro_function_name(fragment->function);
        vertex->call =
            import_region(writer->import, &(struct evt_region){.name = name, .site = vertex->label});
        free(name);
    }
    return vertex->call;
}

static uint32_t computation_region(struct rank_writer *writer, const struct vapro_fragment *fragment)
{
    uint32_t *region = &writer->computations[fragment->edge];
    if (*region == EVT_NONE) {
        const struct vapro_edge *edge = &writer->graph->edges.items[fragment->edge];
        const char *from = find_vertex(writer, edge->from, VAPRO_OTHER)->label;
        char *site =
            memory_printf("%s -> %s", from, find_vertex(writer, edge->to, fragment->function)->label);
        *region = import_region(writer->import, &(struct evt_region){.name = "computation", .site = site});
        free(site);
    }
    return *region;
}

/* Writes the totals after some growth, for every counter that the rank has. */
static void add_counters(struct rank_writer *writer, int64_t time, const uint64_t *growth)
{
    for (size_t i = 0; i < VAPRO_COUNTERS; i++) {
        if (!writer->graph->counts[i] || (writer->has_started && growth[i] == 0))
            continue;
        writer->totals[i] += growth[i];
        evt_add(&writer->track, time, EVT_COUNTER, writer->counters[i])->value =
            evt_integer((int64_t)writer->totals[i]);
    }
    writer->has_started = true;
}

static void enter_call(struct rank_writer *writer, int64_t time, uint32_t region,
                       const struct vapro_fragment *fragment)
{
    evt_enter(&writer->track, time, region);
    evt_add_number(&writer->track, writer->count_name, evt_integer(fragment->count));
    evt_add_number(&writer->track, writer->peer_name, evt_integer(fragment->peer));
    import_expect_ranks(writer->import, min_i64(fragment->peer, EVT_MAX_RANKS) + 1);
}

/* Vapro logs no fragment for waits, barriers and I/O: such a call fills the time between two computations. */
static void add_inferred_call(struct rank_writer *writer, int64_t end)
{
    uint32_t region = call_region(writer, &writer->last);
    enter_call(writer, writer->now, region, &writer->last);
    evt_leave(&writer->track, end, region);
    writer->inferred++;
}

static void add_fragment(struct rank_writer *writer, const struct vapro_fragment *fragment)
{
    static const uint64_t no_growth[VAPRO_COUNTERS];
    const struct vapro_edge *edge = &writer->graph->edges.items[fragment->edge];
    int64_t start = max_i64(writer->now, fragment->end - fragment->duration);
    writer->shortened += start > fragment->end - fragment->duration + 1; /* by more than rounding */
    if (!writer->has_started)
        add_counters(writer, start, no_growth);
    if (writer->awaits_call && !edge->is_call)
        add_inferred_call(writer, start);

    uint32_t region = edge->is_call ? call_region(writer, fragment) : computation_region(writer, fragment);
    if (edge->is_call) {
        enter_call(writer, start, region, fragment);
    } else {
        evt_enter(&writer->track, start, region);
        writer->last = *fragment;
    }
    add_counters(writer, fragment->end, fragment->counters);
    evt_leave(&writer->track, fragment->end, region);
    writer->now = fragment->end;
    writer->awaits_call = !edge->is_call;
}

static void start_writer(struct rank_writer *writer, uint32_t rank)
{
    struct evt_trace *trace = writer->import->trace;
    struct evt_location location = {.kind = EVT_THREAD, .rank = rank, .sole_messenger = true};
    evt_track_open(&writer->track, writer->import->writer, evt_define_location(trace, &location));
    writer->count_name = evt_define_name(trace, "count");
    writer->peer_name = evt_define_name(trace, "peer");
    for (size_t i = 0; i < VAPRO_COUNTERS; i++) {
        struct evt_counter counter = {.name = counter_names[i], .mode = EVT_TOTAL, .at_calls = true};
        if (writer->graph->counts[i])
            writer->counters[i] = evt_define_counter(trace, &counter);
    }
    writer->computations = memory_zeroed(writer->graph->edges.count + 1, sizeof *writer->computations);
    for (size_t i = 0; i < writer->graph->edges.count; i++)
        writer->computations[i] = EVT_NONE;
}

static void end_writer(struct rank_writer *writer)
{
    struct evt_trace *trace = writer->import->trace;
    evt_note(trace, EVT_REMARK, "calls inferred from the computation around them", writer->inferred);
    evt_note(trace, EVT_REPAIRED, "fragments that began before the previous one ended", writer->shortened);
    evt_track_close(&writer->track);
    for (size_t i = 0; i < writer->vertices.count; i++)
        free(writer->vertices.items[i].label);
    array_free(&writer->vertices);
    map_free(&writer->vertex_numbers);
    map_free(&writer->page_offsets);
    free(writer->computations);
}

bool vapro_write_rank(struct import *import, uint32_t rank, struct vapro_graph *graph, struct fault *fault)
{
    struct rank_writer writer = {.import = import, .graph = graph, .now = INT64_MIN};
    start_writer(&writer, rank);
    struct vapro_fragment fragment;
    enum step step;
    while ((step = vapro_next_fragment(graph, &fragment, fault)) == STEP_ITEM)
        add_fragment(&writer, &fragment);
    if (writer.awaits_call)
        add_inferred_call(&writer, writer.now);
    end_writer(&writer);
    return step == STEP_END;
}

#include "analysis/findings/suspects.h"

/* How many gaps before a late operation can have made it late. */
enum { LOOK_BACK = 8 };

/* A byte takes this long on a slow network of 100 MB/s. */
enum { SLOWEST_BYTE_NS = 10 };

static enum suspect suspect_of(const struct evt_trace *trace, const struct run_activity *activity)
{
    if (activity->kind == KIND_IO)
        return SUSPECT_IO;
    if ((activity->kind != KIND_MPI && activity->kind != KIND_WAITING) || activity->key.region == EVT_NONE)
        return SUSPECT_COUNT;
    const struct evt_region *region = &trace->regions.items[activity->key.region];
    unsigned roles = roles_of(region);
    if (activity->kind == KIND_WAITING)
        return roles & ROLE_OPENMP && !(roles & ROLE_OPENMP_BARRIER) && !strcasestr(region->name, "task") &&
                       !strcasestr(region->name, "idle")
                   ? SUSPECT_LOCKS
                   : SUSPECT_COUNT;
    if (roles & (ROLE_COLLECTIVE | ROLE_JOINT | ROLE_MAKES_COMMUNICATOR))
        return SUSPECT_COLLECTIVES;
    return roles & (ROLE_SENDS | ROLE_RECEIVES | ROLE_COMPLETES | ROLE_STARTS) ? SUSPECT_MESSAGES
                                                                               : SUSPECT_COUNT;
}

/* Blames what a location did between `since` and the start of an operation. That is its work and, with
 * `takes_transfers`, its transfers too. */
static void blame_lateness(struct wait_graph *graph, uint32_t id, int64_t since, bool takes_transfers,
                           struct blame *blame)
{
    struct operation late = graph_operation(graph, id);
    for (int steps = 0; steps < LOOK_BACK && late.start > since; steps++) {
        int64_t start = graph_gap_start(graph, late.id), length = late.start - start;
        double part = since <= start ? 1 : (double)(late.start - since) / (double)length;
        for (struct gap gap = gap_before(&late, length); gap_next(graph, &gap);)
            blame_add(blame, late.location, gap.activity, (int64_t)((double)gap.time * part));
        if (!late.previous || since >= start)
            break;
        late = graph_operation(graph, late.previous);
        if (takes_transfers)
            blame_add(blame, late.location, graph_activity(graph, &late),
                      late.end - max_i64(late.until, since));
    }
}

static void take_wait(struct wait_graph *graph, const struct operation *operation, struct suspects *suspects)
{
    enum wait_pattern pattern = operation->pattern;
    suspects->waiting[pattern] += operation->until - operation->start;
    bool for_sender =
        pattern == WAIT_LATE_SENDER || pattern == WAIT_LATE_BROADCAST || pattern == WAIT_EARLY_SCAN;
    if (for_sender || pattern == WAIT_LATE_RECEIVER || pattern == WAIT_ABSENT_RECEIVER ||
        pattern == WAIT_ABSENT_SENDER)
        blame_lateness(graph, operation->cause, operation->start, !for_sender,
                       &suspects->of[for_sender ? SUSPECT_LATE_SENDERS : SUSPECT_LATE_RECEIVERS]);
}

static void take_gap(struct wait_graph *graph, const struct operation *operation, int64_t length,
                     struct suspects *suspects)
{
    bool is_serial = suspects->team_sizes[operation->location] && !(operation->flags & OPERATION_IN_PARALLEL);
    for (struct gap gap = gap_before(operation, length); gap_next(graph, &gap);) {
        enum suspect suspect = suspects->of_activity[gap.activity];
        if (is_serial && graph->activities.list.items[gap.activity].kind == KIND_WORK)
            suspect = SUSPECT_SERIAL_CODE;
        if (suspect != SUSPECT_COUNT)
            blame_add(&suspects->of[suspect], operation->location, gap.activity, gap.time);
    }
}

static void take_transfer(const struct operation *operation, uint32_t activity, struct suspects *suspects)
{
    int64_t time = operation->end - operation->until;
    blame_add(&suspects->of[suspects->of_activity[activity]], operation->location, activity, time);
    struct transfers *transfers = &suspects->transfers[activity];
    transfers->count++;
    transfers->quick += time < QUICK_NS;
    transfers->stalled += time >= STALL_NS ? time : 0;
}

/* The network is not to blame if most of the time is in long calls, while the same calls are often quick, and
 * all the data of the run could have been moved meanwhile. */
static void set_stalls_apart(const struct wait_graph *graph, struct suspects *suspects, enum suspect suspect)
{
    struct blame *blame = &suspects->of[suspect], *stalls = &suspects->of[SUSPECT_STALLS];
    int64_t stalled = 0;
    for (size_t i = 0; i < graph->activities.list.count; i++) {
        const struct transfers *transfers = &suspects->transfers[i];
        if (suspects->of_activity[i] != suspect || transfers->quick <= transfers->count / 8)
            continue;
        /* A fence moves one-sided data, which the graph does not count. */
        if (!(roles_of(&graph->trace->regions.items[graph->activities.list.items[i].key.region]) &
              ROLE_FENCE))
            stalled += transfers->stalled;
    }
    if (stalled <= blame_total(blame) / 2 || (uint64_t)stalled / SLOWEST_BYTE_NS <= graph->quality.bytes)
        return;
    for (size_t i = 0; i < graph->activities.list.count; i++) {
        if (suspects->of_activity[i] == suspect)
            suspects->of_activity[i] = SUSPECT_STALLS;
        stalls->by_activity[i] += blame->by_activity[i];
    }
    for (size_t i = 0; i < graph->strands.count; i++)
        stalls->by_location[i] += blame->by_location[i];
    blame_free(blame);
    *blame = blame_new(graph);
}

/* Fetches what an operation waited for into the cache, with the operations before that. It never brings a
 * page into memory. */
static ALWAYS_INLINE void expect_cause(struct wait_graph *graph, uint32_t id)
{
    uint32_t cause =
        id / SEGMENT_OPERATIONS < graph->segments.in_place ? graph_operation(graph, id).cause : 0;
    if (!cause)
        return;
    for (uint32_t back = 0; back < 4; back++)
        graph_expect(graph, cause + 1 - back);
    graph_expect(graph, cause - cause % SEGMENT_OPERATIONS);
}

static void survey_strand(struct wait_graph *graph, const struct strand *strand, struct suspects *suspects)
{
    for (struct strand_cursor at = strand_cursor_from(graph, strand->first);
         strand_cursor_next(graph, &at);) {
        const struct operation *operation = &at.operation;
        expect_cause(graph, operation->id + 4 * GRAPH_LOOKAHEAD);
        if (!graph_in_window(graph, operation))
            continue;
        take_gap(graph, operation, at.gap_length, suspects);
        if (operation_waited(operation))
            take_wait(graph, operation, suspects);
        uint32_t activity = graph_activity(graph, operation);
        if (suspects->of_activity[activity] != SUSPECT_COUNT && operation->flags & OPERATION_COVERED &&
            operation->pattern != WAIT_IDLE)
            take_transfer(operation, activity, suspects);
        int64_t lead = graph_lead(graph, operation);
        if (lead < 0)
            blame_lateness(graph, operation->id, operation->start + lead, false,
                           &suspects->of[SUSPECT_LATE_THREADS]);
    }
}

void suspects_find(struct wait_graph *graph, struct suspects *suspects)
{
    suspects->of_activity = memory_zeroed(graph->activities.list.count, sizeof *suspects->of_activity);
    for (size_t i = 0; i < graph->activities.list.count; i++)
        suspects->of_activity[i] = (uint8_t)suspect_of(graph->trace, &graph->activities.list.items[i]);
    suspects->transfers = memory_zeroed(graph->activities.list.count, sizeof *suspects->transfers);
    for (size_t i = 0; i < SUSPECT_COUNT; i++)
        suspects->of[i] = blame_new(graph);
    for (size_t location = 0; location < graph->strands.count; location++)
        survey_strand(graph, &graph->strands.items[location], suspects);
    set_stalls_apart(graph, suspects, SUSPECT_MESSAGES);
    set_stalls_apart(graph, suspects, SUSPECT_COLLECTIVES);
}

void suspects_free(struct suspects *suspects)
{
    for (size_t i = 0; i < SUSPECT_COUNT; i++)
        blame_free(&suspects->of[i]);
    free(suspects->of_activity);
    free(suspects->transfers);
}

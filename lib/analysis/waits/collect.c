/* Follows each location's calls, and makes operations of those that can wait. */
#include "analysis/waits/collector.h"

static bool is_in_window(const struct collector *collector)
{
    return !collector->strand->has_finalize && !(collector->walker->call.roles & ROLE_INIT);
}

static void store_shares(struct collector *collector, uint32_t id)
{
    struct wait_graph *graph = collector->graph;
    struct ledger *ledger = collector->ledger;
    struct share_range *range = paged_change(&graph->share_ranges, id);
    *range = (struct share_range){graph->share_count & 0xffffffffff, ledger->used.count & 0xffffff};
    for (size_t i = 0; i < ledger->used.count; i++) {
        uint32_t slot = ledger->used.items[i];
        *(struct share *)paged_change(&graph->shares, graph->share_count++) = (struct share){
            .time = ledger->time.items[slot],
            .row = slot ? graph->trace->row_of.items[slot - 1] : EVT_NONE,
        };
    }
    ledger_clear(ledger);
}

static unsigned flags_of_call(const struct collector *collector)
{
    const struct mpi_call *call = &collector->walker->call;
    bool whole_run = collector->graph->parts & GRAPH_WHOLE_RUN;
    unsigned flags = whole_run || is_in_window(collector) ? 0 : OPERATION_OUTSIDE;
    if (!call->level)
        return flags | OPERATION_COVERED;
    if (call->roles & (ROLE_IMMEDIATE | ROLE_INIT))
        flags |= OPERATION_NEVER_WAITS;
    if (call->roles & (ROLE_IMMEDIATE | ROLE_INIT | ROLE_FINALIZE))
        flags |= OPERATION_COVERED;
    return flags;
}

static uint32_t add_operation(struct collector *collector, int64_t start, int64_t end, unsigned flags)
{
    struct wait_graph *graph = collector->graph;
    struct walker *walker = collector->walker;
    start = max_i64(start, walker->free_since);
    uint32_t id = graph_add_operation(
        graph, &(struct operation){
                   .start = start,
                   .end = end,
                   .until = start,
                   .location = collector->location,
                   .node = walker->call.level ? walker->call.node
                                              : frames_node(&walker->frames, &graph->tree, graph->trace),
                   .flags = (uint8_t)(flags | flags_of_call(collector)),
               });
    walker->free_since = end;
    if (collector->ledger)
        store_shares(collector, id);
    if (graph->parts & GRAPH_USEFUL_TIME)
        *(int64_t *)paged_change(&graph->useful_times, id) =
            (walker->call.level ? walker->call.start : start) - collector->strand->window.start -
            collector->strand->mpi_time;
    return id;
}

static void close_operation(struct collector *collector, int64_t end)
{
    struct walker *walker = collector->walker;
    ((struct operation *)paged_change(&collector->graph->operations, walker->open_operation))->end = end;
    walker->open_operation = 0;
    walker->free_since = end;
}

uint32_t current_operation(struct collector *collector, int64_t time)
{
    struct walker *walker = collector->walker;
    if (!walker->call.level)
        return add_operation(collector, time, time, OPERATION_OF_MPI);
    if (!walker->open_operation)
        walker->open_operation = add_operation(collector, walker->call.start, time, OPERATION_OF_MPI);
    return walker->open_operation;
}

uint32_t bounded_operation(struct collector *collector, int64_t start, int64_t end)
{
    struct walker *walker = collector->walker;
    uint32_t id = walker->open_operation;
    if (id) {
        close_operation(collector, end);
        return id;
    }
    return add_operation(collector, walker->call.level ? max_i64(start, walker->call.start) : start, end,
                         OPERATION_OF_MPI);
}

static void begin_mpi_call(struct collector *collector, const struct evt_record *record, unsigned roles)
{
    struct walker *walker = collector->walker;
    struct strand *strand = collector->strand;
    walker->call = (struct mpi_call){
        .level = walker->frames.depth,
        .region = record->subject,
        .node = frames_node(&walker->frames, &collector->graph->tree, collector->graph->trace),
        .roles = roles,
        .start = record->time,
    };
    if (roles & ROLE_FINALIZE && !strand->has_finalize && !(collector->graph->parts & GRAPH_WHOLE_RUN)) {
        strand->has_finalize = true;
        strand->window.end = record->time;
    }
}

/* A call that no operation stands for leaves its time among the shares. */
static void charge_mpi_call(struct collector *collector, int64_t end)
{
    struct walker *walker = collector->walker;
    struct strand *strand = collector->strand;
    const struct mpi_call *call = &walker->call;
    if (collector->ledger)
        ledger_add(collector->ledger, call->region + 1, end - max_i64(call->start, walker->free_since));
    if (!(call->roles & (ROLE_IMMEDIATE | ROLE_INIT | ROLE_FINALIZE | ROLE_IO)))
        collector->graph->quality.blocking_time += end - call->start;
    if (call->roles & ROLE_INIT && !strand->has_init && !(collector->graph->parts & GRAPH_WHOLE_RUN)) {
        strand->has_init = true;
        strand->window.start = end;
        strand->mpi_time = 0;
    } else if (!strand->has_finalize) {
        strand->mpi_time += end - call->start;
    }
}

static void end_mpi_call(struct collector *collector, const struct evt_record *record)
{
    struct walker *walker = collector->walker;
    if (walker->call.roles & (ROLE_COLLECTIVE | ROLE_FINALIZE) && !walker->call.has_collective)
        collect_bare_collective(collector, record->time);
    if (walker->open_operation)
        close_operation(collector, record->time);
    charge_mpi_call(collector, record->time);
    collector->strand->has_split |= (walker->call.roles & ROLE_SPLITS) != 0;
    walker->call = (struct mpi_call){0};
}

static void add_idle_time(struct collector *collector, int64_t start, int64_t end)
{
    uint32_t id = add_operation(collector, start, end, 0);
    struct operation *idle = paged_change(&collector->graph->operations, id);
    idle->pattern = WAIT_IDLE;
    idle->until = end;
}

/* A thread that runs tasks inside a barrier has arrived only when the last of them ends. */
static void add_barrier_stay(struct collector *collector, const struct evt_record *record, int64_t start)
{
    const struct evt_trace *trace = collector->graph->trace;
    uint32_t id = add_operation(collector, start, record->time, 0);
    *(struct barrier_stay *)sorter_add(collector->ends->stays, sizeof(struct barrier_stay)) =
        (struct barrier_stay){
            .place = (int64_t)map_pair(collector->rank, trace->row_of.items[record->subject]),
            .start = start,
            .end = record->time,
            .thread = trace->locations.items[collector->location].thread,
            .operation = id,
        };
}

/* The time since the last record becomes an operation, or else goes to the ledger. */
static void take_openmp_boundary(struct collector *collector, const struct evt_record *record, unsigned roles)
{
    struct walker *walker = collector->walker;
    bool opens = evt_opens(record->kind);
    bool is_worker = collector->graph->trace->locations.items[collector->location].thread != 0;
    if (opens && walker->openmp_depth == 0 && is_worker) {
        add_idle_time(collector, walker->frames.time, record->time);
        walker->frames.time = record->time;
    } else if (record->kind == EVT_LEAVE && roles & ROLE_OPENMP_BARRIER) {
        add_barrier_stay(collector, record, walker->frames.time);
        walker->frames.time = record->time;
    }
    walker->openmp_depth += opens ? 1 : UINT32_MAX;
}

/* Time inside an MPI call is charged when the call ends. */
static struct ledger *open_ledger(const struct collector *collector)
{
    return collector->walker->call.level ? NULL : collector->ledger;
}

static void take_boundary(struct collector *collector, const struct evt_record *record)
{
    struct walker *walker = collector->walker;
    unsigned roles = collector->roles.of.items[record->subject];
    if (roles & ROLE_OPENMP && collector->graph->parts & GRAPH_OPENMP && !walker->call.level)
        take_openmp_boundary(collector, record, roles);
    frames_take(&walker->frames, record, open_ledger(collector));
    if (walker->frames.depth < walker->call.level)
        end_mpi_call(collector, record);
    else if (roles & ROLE_MPI && !walker->call.level && evt_opens(record->kind))
        begin_mpi_call(collector, record, roles);
}

static bool is_communication(unsigned kind)
{
    return kind >= EVT_SEND && kind <= EVT_COLLECTIVE_POST;
}

static void walk_block(struct collector *collector, const struct evt_block *block)
{
    struct frames *frames = &collector->walker->frames;
    struct stops stops = {&collector->roles,
                          ROLE_MPI | (collector->graph->parts & GRAPH_OPENMP ? ROLE_OPENMP : 0)};
    size_t count = block->records.count;
    for (size_t i = 0; (i = frames_skip(frames, block, i, &stops, open_ledger(collector))) < count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (evt_opens(record->kind) || evt_closes(record->kind)) {
            take_boundary(collector, record);
        } else if (is_communication(record->kind)) {
            frames_advance(frames, record->time, open_ledger(collector));
            collect_record(collector, record, evt_fields(block, record));
        }
    }
}

static void resume_location(struct collector *collector, const struct evt_block *block)
{
    struct wait_graph *graph = collector->graph;
    collector->location = block->location;
    collector->rank = graph_rank(graph, block->location);
    struct walker *walker = collector->walker = array_at(&collector->walkers, block->location);
    struct strand *strand = collector->strand = array_at(&graph->strands, block->location);
    roles_update(&collector->roles, graph->trace);
    if (block->records.count) {
        if (!strand->has_records)
            strand->span.start = strand->window.start = walker->free_since = walker->frames.time =
                block->records.items[0].time;
        strand->has_records = true;
        strand->span.end = block->records.items[block->records.count - 1].time;
    }
    if (!collector->ledger)
        return;
    ledger_prepare(collector->ledger, graph->trace);
    for (size_t i = 0; i < walker->unspent.count; i++)
        ledger_add(collector->ledger, walker->unspent.items[i].row, walker->unspent.items[i].time);
    walker->unspent.count = 0;
}

static void free_walker(struct walker *walker)
{
    frames_free(&walker->frames);
    requests_free(&walker->requests);
    array_free(&walker->unspent);
}

static void suspend_location(struct collector *collector, bool for_good)
{
    struct ledger *ledger = collector->ledger;
    for (size_t i = 0; ledger && i < ledger->used.count; i++)
        *array_push(&collector->walker->unspent) =
            (struct share){ledger->time.items[ledger->used.items[i]], ledger->used.items[i]};
    if (ledger)
        ledger_clear(ledger);
    if (!for_good)
        return;
    if (!collector->strand->has_finalize)
        collector->strand->window.end = collector->strand->span.end;
    abandon_requests(collector);
    free_walker(collector->walker);
}

bool collect_operations(struct wait_graph *graph, struct feed *feed, struct loose_ends *ends,
                        struct fault *fault)
{
    struct ledger ledger = {0};
    struct collector collector = {
        .graph = graph, .ends = ends, .ledger = graph->parts & GRAPH_SHARES ? &ledger : NULL};
    const struct evt_block *block;
    while (feed_next(feed, &block)) {
        if (graph->trace->flags & EVT_PROFILE)
            continue;
        resume_location(&collector, block);
        walk_block(&collector, block);
        suspend_location(&collector, block->last);
    }
    array_extend(&graph->strands, graph->trace->locations.count);
    for (size_t i = 0; i < collector.walkers.count; i++)
        free_walker(&collector.walkers.items[i]);
    array_free(&collector.walkers);
    roles_free(&collector.roles);
    ledger_free(&ledger);
    return feed_ok(feed, fault);
}

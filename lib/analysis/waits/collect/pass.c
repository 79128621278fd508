/* Goes through each location's records, accounts for its time, and stops where it may wait. */
#include "analysis/waits/collect/collector.h"

static inline bool is_plain(const struct evt_record *record, const uint32_t *roles)
{
    return (record->kind == EVT_ENTER || record->kind == EVT_LEAVE) &&
           !(roles[record->subject] & (ROLE_MPI | ROLE_OPENMP));
}

/* Passes the enters and leaves of regions that belong to neither MPI nor OpenMP, which most do not. It works
 * on copies of the state, which the compiler can keep in registers. */
static ALWAYS_INLINE const struct evt_record *pass_plain_calls(struct collector *collector,
                                                               const struct evt_record *record,
                                                               const struct evt_record *end, bool accounts)
{
    const uint32_t *roles = collector->roles.of.items;
    const uint32_t *nodes = collector->parts & GRAPH_ACTIVITY_PATHS ? collector->visit->tags : NULL;
    struct time_ledger ledger = collector->stretch;
    struct call_cursor cursor = collector->cursor;
    int64_t time = collector->walker->time;
    for (; record < end && is_plain(record, roles); record++) {
        if (accounts)
            time_ledger_add(&ledger,
                            nodes ? nodes[cursor.innermost] : cursor.calls[cursor.innermost].region + 1,
                            record->time - time);
        time = record->time;
        call_cursor_pass(&cursor, record);
    }
    collector->stretch.used.count = ledger.used.count;
    collector->walker->time = time;
    collector->cursor = cursor;
    return record;
}

static ALWAYS_INLINE void take_boundary(struct collector *collector, const struct evt_record *record,
                                        bool opens)
{
    struct walker *walker = collector->walker;
    struct call_cursor *cursor = &collector->cursor;
    unsigned roles = collector->roles.of.items[record->subject];
    if (UNLIKELY(roles & ROLE_OPENMP))
        take_openmp_boundary(collector, record, roles);
    if (!walker->is_paused)
        account_until(collector, record->time);
    /* The kind of record is known here, so this costs less than call_cursor_pass. */
    cursor->innermost = opens ? cursor->next++ : cursor->calls[cursor->innermost].parent;
    if (!walker->call.roles) {
        if (opens && roles & ROLE_MPI)
            begin_mpi_call(collector, record, roles);
    } else if (opens) {
        walker->call.depth++;
    } else if (walker->call.depth) {
        walker->call.depth--;
    } else {
        end_mpi_call(collector, record->time);
    }
}

/* While recording is stopped, the walker's time stays where it stopped. */
static void take_gap(struct collector *collector, const struct evt_record *record, bool stops)
{
    struct walker *walker = collector->walker;
    if (stops == walker->is_paused)
        return;
    if (stops)
        account_until(collector, record->time);
    else if (!walker->call.roles)
        add_unrecorded_time(collector, record->time);
    walker->is_paused = stops;
}

static ALWAYS_INLINE void take_record(struct collector *collector, const struct evt_record *record)
{
    if (evt_opens(record->kind))
        take_boundary(collector, record, true);
    else if (evt_closes(record->kind))
        take_boundary(collector, record, false);
    else if (record->kind >= EVT_SEND && record->kind <= EVT_COLLECTIVE_POST)
        collect_record(collector, record);
    else if (record->kind == EVT_FORK)
        collector->walker->strand.nests_teams |= collector->walker->openmp_depth > 0;
    else if (record->kind == EVT_GAP)
        take_gap(collector, record, !evt_fields(collector->visit->block, record)->gap.ends);
}

static __attribute__((noinline)) const struct evt_record *
take_plain_calls(struct collector *collector, const struct evt_record *record, const struct evt_record *end)
{
    collector->walker->loop.is_plain = false;
    return is_accounting(collector) ? pass_plain_calls(collector, record, end, true)
                                    : pass_plain_calls(collector, record, end, false);
}

static void walk_records(struct collector *collector, const struct evt_block *block)
{
    struct walker *walker = collector->walker;
    const struct evt_record *record = block->records.items;
    for (const struct evt_record *end = block->records.count ? record + block->records.count : record;
         record != end;) {
        if (walker->call.roles || walker->is_paused || !is_plain(record, collector->roles.of.items))
            take_record(collector, record++);
        else
            record = take_plain_calls(collector, record, end);
    }
}

static void walk_gpu_records(struct collector *collector, const struct evt_block *block)
{
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (collector->walker->gpu.is_stream) {
            take_stream_record(collector, record);
            continue;
        }
        take_driver_record(collector, record);
        collector->walker->loop.is_plain &=
            !is_plain(record, collector->roles.of.items) || collector->walker->call.roles;
        take_record(collector, record);
    }
}

static void note_span(struct walker *walker, const struct evt_block *block)
{
    if (!block->records.count)
        return;
    if (!walker->requests.item_size) {
        begin_requests(walker);
        walker->boundary = EVT_NONE;
        walker->time = walker->free_since = block->records.items[0].time;
        walker->strand.span.start = walker->strand.window.start = walker->time;
    }
    walker->strand.span.end = block->records.items[block->records.count - 1].time;
}

static void end_location(struct collector *collector)
{
    struct walker *walker = collector->walker;
    if (walker->gpu.is_stream) /* annotations may outlast the work */
        walker->strand.span.end = walker->time;
    if (walker->gpu.is_driver)
        end_driver(collector);
    int64_t end = walker->strand.span.end;
    if (walker->is_paused)
        add_unrecorded_time(collector, end);
    else if (is_idle_worker(collector))
        add_idle_time(collector, end, 0);
    account_until(collector, end);
    end_poll_loop(collector);
    abandon_requests(collector);
    end_strand(collector);
}

static bool begin_location(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct collector *collector = visit->part;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    ((struct walker *)visit->location)->gpu =
        (struct gpu_walker){.is_stream = location->kind == EVT_GPU_STREAM,
                            .is_driver = realm_of(location) == REALM_CPU &&
                                         gpu_ranks_hold(&collector->gpu.ranks, visit->trace, location->rank)};
    return true;
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    (void)fault;
    struct collector *collector = visit->part;
    struct walker *walker = visit->location;
    if (visit->trace->flags & EVT_PROFILE)
        return true;
    collector->graph = visit->result;
    collector->parts = collector->graph->parts;
    collector->visit = visit;
    collector->walker = walker;
    collector->rank = visit->trace->locations.items[visit->block->location].rank;
    roles_update(&collector->roles, visit->trace);
    array_extend(&collector->recent_paths, visit->trace->regions.count);
    note_span(walker, visit->block);
    collector->tree.keeps_regions = true;
    call_paths_prepare(&collector->tree, visit);
    if (collector->parts & GRAPH_ACTIVITY_PATHS)
        for (uint32_t call = visit->calls->first_new; call < visit->calls->count; call++)
            call_path_of(&collector->tree, visit, call);
    collector->cursor = call_cursor_start(visit->calls);

    resume_strand(collector);
    (walker->gpu.is_stream || walker->gpu.is_driver ? walk_gpu_records : walk_records)(collector,
                                                                                       visit->block);
    if (visit->block->last &&
        (walker->gpu.is_stream ? walker->strand.has_gpu_work : walker->requests.item_size))
        end_location(collector);
    suspend_strand(collector);
    return true;
}

static bool combine(void *result, void *part, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace, (void)fault;
    struct wait_graph *graph = result;
    graph->jobs++;
    quality_add(&graph->quality, &((const struct collector *)part)->quality);
    return true;
}

static bool finish(void *result, const struct evt_trace *trace, struct fault *fault)
{
    return graph_finish(result, trace, fault);
}

static void free_walker(void *location)
{
    struct walker *walker = location;
    evt_requests_free(&walker->requests);
    map_free(&walker->guessed_groups);
    array_free(&walker->gap_before_doubtful);
    array_free(&walker->saved_stretch);
    array_free(&walker->saved_gap);
}

static void free_collector(void *part)
{
    struct collector *collector = part;
    roles_free(&collector->roles);
    call_tree_free(&collector->tree);
    array_free(&collector->shared_nodes);
    array_free(&collector->recent_activities);
    map_free(&collector->boundaries);
    map_free(&collector->activities);
    time_ledger_free(&collector->stretch);
    time_ledger_free(&collector->gap);
    array_free(&collector->recent_paths);
    array_free(&collector->segments);
    array_free(&collector->shares);
    found_ends_free(&collector->ends);
    array_free(&collector->members);
    array_free(&collector->team_events);
    map_free(&collector->gpu.ranks.known);
    array_free(&collector->gpu.traits);
    array_free(&collector->gpu.links);
    array_free(&collector->gpu.events);
}

struct pass graph_pass(struct wait_graph *graph, unsigned parts)
{
    graph_start(graph, parts);
    return (struct pass){.needs = PASS_CALLS | PASS_IDENTITIES,
                         .result = graph,
                         .part_size = sizeof(struct collector),
                         .location_size = sizeof(struct walker),
                         .begin_location = begin_location,
                         .take_block = take_block,
                         .combine = combine,
                         .finish = finish,
                         .free_location = free_walker,
                         .free_part = free_collector};
}

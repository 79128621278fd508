/* Makes operations where OpenMP's threads depend on each other: at forks, at barriers, and in between. */
#include "analysis/waits/collect/collector.h"

static uint32_t thread_of(const struct collector *collector)
{
    return collector->visit->trace->locations.items[collector->visit->block->location].thread;
}

static void add_team_event(struct collector *collector, uint32_t meeting, int64_t time, int64_t end)
{
    *array_push(&collector->team_events) = (struct team_event){
        .meeting = (int64_t)map_pair(collector->rank, meeting),
        .time = time,
        .thread = thread_of(collector),
        .end = end,
        .operation = collector->walker->strand.last,
    };
}

bool is_idle_worker(const struct collector *collector)
{
    const struct walker *walker = collector->walker;
    return walker->shows_parallel_regions && !walker->openmp_depth && thread_of(collector) != 0 &&
           !walker->strand.is_master;
}

uint32_t add_idle_time(struct collector *collector, int64_t until, uint32_t node)
{
    struct walker *walker = collector->walker;
    walker->loop.count = 0;
    time_ledger_clear(&collector->stretch);
    time_ledger_clear(&collector->gap);
    uint32_t id =
        add_operation(collector, (struct evt_span){walker->free_since, until}, node, OPERATION_COVERED);
    walker->last.pattern = WAIT_IDLE;
    walker->last.until = walker->time = until;
    return id;
}

void add_thread_operation(struct collector *collector, struct evt_span span, uint32_t region)
{
    account_until(collector, span.start);
    end_poll_loop(collector);
    end_stretch(collector, region);
    add_operation(collector, span, current_node(collector), OPERATION_COVERED);
    collector->walker->time = span.end;
}

/* A thread that has called MPI by itself leads its team, whatever its number. */
static void begin_parallel_region(struct collector *collector, const struct evt_record *record)
{
    struct walker *walker = collector->walker;
    walker->strand.is_master |= walker->strand.uses_mpi && !walker->strand.uses_openmp;
    walker->strand.uses_openmp = true;
    walker->shows_parallel_regions |=
        collector->visit->trace->regions.items[record->subject].category == EVT_CLASS_OPENMP_WORK;
    if (is_idle_worker(collector)) {
        add_idle_time(collector, record->time,
                      call_tree_child(&collector->tree, collector->visit->trace, current_node(collector),
                                      record->subject));
        walker->boundary = record->subject;
    } else {
        add_thread_operation(collector, (struct evt_span){record->time, record->time}, record->subject);
    }
    if (walker->shows_parallel_regions)
        add_team_event(collector, MEETING_AT_FORKS, record->time, record->time);
}

/* A thread that runs tasks inside a barrier has arrived only when the last of them ends. Where only the waits
 * are shown, a wait in a barrier cannot be told from a wait for the next parallel region, so none is paired.
 */
static void end_barrier(struct collector *collector, const struct evt_record *record)
{
    struct evt_span stay = {collector->walker->time, record->time};
    add_thread_operation(collector, stay, record->subject);
    if (collector->walker->shows_parallel_regions)
        add_team_event(collector, collector->visit->trace->row_of.items[record->subject], stay.start,
                       stay.end);
}

void take_openmp_boundary(struct collector *collector, const struct evt_record *record, unsigned roles)
{
    struct walker *walker = collector->walker;
    if (walker->call.roles || walker->is_paused) {
        walker->openmp_depth += evt_opens(record->kind) ? 1 : UINT32_MAX;
        return;
    }
    if (evt_opens(record->kind)) {
        if (!walker->openmp_depth)
            begin_parallel_region(collector, record);
        walker->openmp_depth++;
        return;
    }
    if (record->kind == EVT_LEAVE && roles & ROLE_OPENMP_BARRIER)
        end_barrier(collector, record);
    else if (walker->openmp_depth == 1)
        add_thread_operation(collector, (struct evt_span){record->time, record->time}, record->subject);
    walker->openmp_depth--;
}

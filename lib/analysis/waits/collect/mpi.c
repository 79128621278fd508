/* Makes operations of the MPI calls that can wait. A loop that polls becomes one operation. */
#include "analysis/waits/collect/collector.h"

/* A loop spins if the mean pause between its tests is this short, or if a quarter of it lies inside them. */
enum { SPIN_PAUSE = 2000, SPIN_PARTS = 4 };

/* With longer pauses, a loop may be sleeping or working. It then counts as waiting only if nothing but
 * success ends it. */
enum { SLOW_PAUSE = 2000000, FEWEST_SLOW_TESTS = 3 };

/* Two pauses are alike if neither is this many times the other. */
enum { LIKE_PAUSES = 4 };

/* A thread that loses its core for this long may still be in the same loop. */
enum { LONGEST_PAUSE = 25000000 };

static void count_mpi_time(struct collector *collector, int64_t time)
{
    struct strand *strand = &collector->walker->strand;
    strand->mpi_time += time;
    strand->mpi_time_outside += strand->has_finalize ? time : 0;
}

static int64_t pauses_of(const struct poll_loop *loop)
{
    return loop->end - loop->start - loop->inside;
}

static bool spins(const struct poll_loop *loop)
{
    return loop->count > 1 && (pauses_of(loop) <= (int64_t)loop->count * SPIN_PAUSE ||
                               pauses_of(loop) <= loop->inside * (SPIN_PARTS - 1));
}

/* Takes a loop that turns out not to have been waiting. Its tests and its pauses become ordinary parts of the
 * gap. */
static void add_loop_to_gap(struct collector *collector, const struct poll_loop *loop)
{
    add_call_to_gap(collector, loop->region, loop->node, loop->inside);
    if (collector->parts & GRAPH_ACTIVITIES && pauses_of(loop))
        time_ledger_add(&collector->gap, loop->pause, pauses_of(loop));
}

static void count_loop_as_blocking(struct collector *collector, const struct poll_loop *loop, int64_t sign)
{
    count_mpi_time(collector, sign * pauses_of(loop));
    collector->quality.blocking_time += sign * (loop->end - loop->start);
}

void end_poll_loop(struct collector *collector)
{
    struct walker *walker = collector->walker;
    struct poll_loop *loop = &walker->loop;
    if (!loop->count)
        return;
    if (spins(loop)) {
        uint32_t id = add_operation(collector, (struct evt_span){loop->start, loop->end}, loop->node,
                                    OPERATION_OF_MPI | OPERATION_PROGRESSES | OPERATION_LACKS_RECORDS);
        count_loop_as_blocking(collector, loop, 1);
        walker->probe = loop->probes ? id : walker->probe;
    } else {
        add_loop_to_gap(collector, loop);
    }
    loop->count = 0;
}

static int64_t mean_pause(const struct poll_loop *loop)
{
    return pauses_of(loop) / max_i64((int64_t)loop->count - 1, 1);
}

/* Whether the program goes on after a success as it did before, or later waits for what it has tested. Either
 * shows that the slow loop was work. */
static bool refutes_doubtful_loop(const struct walker *walker)
{
    const struct poll_loop *loop = &walker->doubtful;
    int64_t pause = walker->call.start - walker->last.end;
    if (!loop->count || pause < mean_pause(loop) / LIKE_PAUSES)
        return false;
    return walker->call.region == loop->region
               ? pause / LIKE_PAUSES <= mean_pause(loop)
               : !loop->probes && (walker->call.roles & (ROLE_COMPLETES | ROLE_TESTS)) == ROLE_COMPLETES;
}

static void revoke_doubtful_loop(struct collector *collector)
{
    struct walker *walker = collector->walker;
    restore_times(&collector->gap, &walker->gap_before_doubtful);
    add_loop_to_gap(collector, &walker->doubtful);
    walker->last.flags &= (uint16_t)~OPERATION_HAS_SHARES;
    end_gap(collector);
    count_loop_as_blocking(collector, &walker->doubtful, -1);
    walker->last.start = walker->last.until = walker->doubtful.end;
    walker->last.node = shared_node(collector, walker->doubtful.last_node);
    if (!walker->doubtful.probes) {
        collector->quality.blocking_time -= walker->last.end - walker->last.start;
        walker->last.flags |= OPERATION_NEVER_WAITS | OPERATION_COVERED;
    }
}

/* A slow loop of probes succeeds in the receive that follows it. */
static bool ends_slow_probing(const struct poll_loop *loop, const struct mpi_call *call)
{
    return loop->count >= FEWEST_SLOW_TESTS && loop->probes && !spins(loop) &&
           (call->roles & (ROLE_RECEIVES | ROLE_IMMEDIATE | ROLE_SENDS)) == ROLE_RECEIVES &&
           (call->start - loop->end) / LIKE_PAUSES <= mean_pause(loop);
}

/* Whether a call belongs to the loop before it. One long pause ends a loop that has been spinning. */
static bool continues_loop(const struct poll_loop *loop, const struct mpi_call *call)
{
    if (!(call->roles & ROLE_POLLS) || !(call->roles & ROLE_IMMEDIATE) || call->roles & ROLE_RECEIVES ||
        call->start - loop->end > LONGEST_PAUSE)
        return false;
    struct poll_loop longer = *loop;
    longer.count++;
    longer.end = call->start;
    if (spins(&longer))
        return true;
    bool was_busy = spins(loop) && loop->count > FEWEST_SLOW_TESTS;
    return !was_busy && loop->is_plain && call->region == loop->region &&
           pauses_of(&longer) <= (int64_t)loop->count * SLOW_PAUSE;
}

static void extend_loop(struct collector *collector, uint32_t caller_code)
{
    struct walker *walker = collector->walker;
    struct poll_loop *loop = &walker->loop;
    if (loop->count == 1 && collector->parts & GRAPH_ACTIVITIES)
        loop->pause = activity_of_code(collector, caller_code, walker->call.region);
    time_ledger_clear(&collector->stretch);
    loop->end = walker->call.start;
    loop->is_plain &= walker->call.region == loop->region;
    walker->call.node = loop->node;
    walker->boundary = walker->call.region;
}

/* A region is mostly called from where it was called last, which spares the search of the tree. */
static inline uint32_t node_of_new_call(struct collector *collector, uint32_t region)
{
    struct recent_path *recent = &collector->recent_paths.items[region];
    uint32_t caller = collector->cursor.calls[collector->cursor.innermost].parent;
    const uint32_t *tags = collector->visit->tags;
    if (!recent->node || recent->caller != tags[caller] || (caller && !tags[caller])) {
        recent->node = current_node(collector);
        recent->caller = tags[caller];
    }
    return recent->node;
}

/* Settles what the call that has just begun means for the tests before it. Returns whether it is one of their
 * loop. */
static __attribute__((noinline)) bool joins_loop(struct collector *collector)
{
    struct walker *walker = collector->walker;
    if (walker->loop.count &&
        (continues_loop(&walker->loop, &walker->call) || ends_slow_probing(&walker->loop, &walker->call))) {
        extend_loop(collector,
                    code_of(collector, collector->cursor.calls[collector->cursor.innermost].parent));
        return true;
    }
    if (refutes_doubtful_loop(walker))
        revoke_doubtful_loop(collector);
    walker->doubtful.count = 0;
    end_poll_loop(collector);
    return false;
}

void begin_mpi_call(struct collector *collector, const struct evt_record *record, unsigned roles)
{
    struct walker *walker = collector->walker;
    if (walker->is_paused)
        add_unrecorded_time(collector, record->time);
    walker->call = (struct mpi_call){.roles = roles, .region = record->subject, .start = record->time};
    if ((walker->loop.count || walker->doubtful.count) && joins_loop(collector))
        return;
    end_stretch(collector, record->subject);
    walker->call.node = node_of_new_call(collector, record->subject);
}

static unsigned flags_of_roles(unsigned roles)
{
    unsigned flags = OPERATION_OF_MPI;
    if (roles & (ROLE_IMMEDIATE | ROLE_INIT))
        flags |= OPERATION_NEVER_WAITS;
    if (roles & (ROLE_IMMEDIATE | ROLE_INIT | ROLE_FINALIZE))
        flags |= OPERATION_COVERED;
    if (!(roles & ROLE_IMMEDIATE) || roles & ROLE_TESTS)
        flags |= OPERATION_PROGRESSES;
    return flags | (roles & ROLE_INIT ? OPERATION_INITIALISES : 0);
}

/* Makes the operation of a test that succeeds, which takes in the loop that it ends. */
static __attribute__((noinline)) uint32_t end_loop_in_success(struct collector *collector,
                                                              struct evt_span span, unsigned flags)
{
    struct walker *walker = collector->walker;
    struct poll_loop loop = walker->loop;
    loop.count++;
    walker->loop.count = 0;
    bool is_slow = !spins(&loop);
    if (is_slow && loop.count <= FEWEST_SLOW_TESTS) {
        add_loop_to_gap(collector, &loop);
        return add_operation(collector, span, walker->call.node, flags);
    }
    if (is_slow)
        save_times(&walker->gap_before_doubtful, &collector->gap);
    uint32_t id = add_operation(collector, (struct evt_span){loop.start, span.end}, loop.node,
                                OPERATION_OF_MPI | OPERATION_PROGRESSES);
    count_loop_as_blocking(collector, &loop, 1);
    walker->call.roles &= ~(unsigned)ROLE_IMMEDIATE;
    if (is_slow) {
        walker->doubtful = loop;
        walker->doubtful.last_node = current_node(collector);
    }
    return id;
}

static inline uint32_t open_operation(struct collector *collector, struct evt_span span)
{
    struct walker *walker = collector->walker;
    unsigned flags = flags_of_roles(walker->call.roles);
    walker->call.has_operation = walker->is_last_open = true;
    return UNLIKELY(walker->loop.count) ? end_loop_in_success(collector, span, flags)
                                        : add_operation(collector, span, walker->call.node, flags);
}

static void close_operation(struct walker *walker, int64_t end)
{
    walker->last.end = walker->free_since = end;
    walker->is_last_open = false;
}

static __attribute__((noinline)) uint32_t operation_outside_mpi(struct collector *collector,
                                                                struct evt_span span)
{
    struct walker *walker = collector->walker;
    if (walker->is_paused)
        add_unrecorded_time(collector, span.end);
    span.start = max_i64(span.start, walker->time);
    account_until(collector, span.start);
    end_poll_loop(collector);
    end_stretch(collector, collector->cursor.calls[collector->cursor.innermost].region);
    walker->time = span.end;
    return add_operation(collector, span, current_node(collector), OPERATION_OF_MPI | OPERATION_COVERED);
}

uint32_t current_operation(struct collector *collector, int64_t time)
{
    struct walker *walker = collector->walker;
    if (walker->is_last_open)
        return walker->strand.last;
    if (!walker->call.roles)
        return operation_outside_mpi(collector, (struct evt_span){time, time});
    return open_operation(collector, (struct evt_span){walker->call.start, time});
}

uint32_t bounded_operation(struct collector *collector, struct evt_span span)
{
    struct walker *walker = collector->walker;
    if (!walker->call.roles)
        return operation_outside_mpi(collector, span);
    if (!walker->is_last_open) {
        int64_t accounted = max_i64(walker->call.start, walker->free_since);
        span.start = walker->loop.count ? accounted : max_i64(span.start, accounted);
        add_call_to_gap(collector, walker->call.region, walker->call.node, span.start - accounted);
        open_operation(collector, span);
    }
    close_operation(walker, span.end);
    return walker->strand.last;
}

static void count_test(struct walker *walker, int64_t end)
{
    struct poll_loop *loop = &walker->loop;
    const struct mpi_call *call = &walker->call;
    if (!loop->count)
        *loop = (struct poll_loop){
            .start = call->start, .region = call->region, .node = call->node, .is_plain = true};
    loop->count++;
    loop->end = end;
    loop->inside += end - call->start;
    loop->probes |= (call->roles & ROLE_PROBES) != 0;
}

/* Some calls matter even though the trace has no record of what they did. */
static void take_call_without_records(struct collector *collector, int64_t end)
{
    struct walker *walker = collector->walker;
    unsigned roles = walker->call.roles;
    if (roles & ROLE_TESTS || walker->loop.count) {
        count_test(walker, end);
    } else if (roles & (ROLE_COMPLETES | ROLE_PROBES | ROLE_RECEIVES) &&
               !(roles & (ROLE_IMMEDIATE | ROLE_SENDS))) {
        current_operation(collector, end);
        walker->last.flags |= OPERATION_LACKS_RECORDS;
        if (roles & ROLE_COMPLETES_ALL && roles & ROLE_TAKES_MANY)
            walker->last.flags |= OPERATION_COMPLETES_ALL;
    } else if ((roles & (ROLE_SENDS | ROLE_RECEIVES | ROLE_IMMEDIATE)) == (ROLE_SENDS | ROLE_RECEIVES)) {
        collect_bare_collective(collector, end);
    } else if (roles & (ROLE_INIT | ROLE_FINALIZE) || (roles & ROLE_SENDS && !(roles & ROLE_IMMEDIATE))) {
        current_operation(collector, end);
    }
}

static void note_setup(struct walker *walker, int64_t end)
{
    struct strand *strand = &walker->strand;
    if (walker->call.roles & ROLE_INIT && !strand->has_init && !strand->has_finalize) {
        strand->has_init = true;
        strand->window.start = end;
        strand->mpi_time_outside = strand->mpi_time;
        strand->unrecorded_outside = strand->unrecorded;
    } else if (walker->call.roles & ROLE_FINALIZE && !strand->has_finalize) {
        strand->has_finalize = true;
        strand->window.end = walker->call.start;
        strand->closing = strand->last;
        strand->mpi_time_outside += end - walker->call.start;
    }
}

void end_mpi_call(struct collector *collector, int64_t time)
{
    struct walker *walker = collector->walker;
    struct mpi_call *call = &walker->call;
    if (call->roles & (ROLE_COLLECTIVE | ROLE_JOINT | ROLE_MAKES_COMMUNICATOR | ROLE_FINALIZE) &&
        !call->has_collective)
        collect_bare_collective(collector, time);
    if (!call->has_operation)
        take_call_without_records(collector, time);
    else if (call->roles & ROLE_SENDS && call->roles & ROLE_RECEIVES)
        walker->strand.records_exchanges = true;
    if (walker->is_last_open)
        close_operation(walker, time);
    else if (!walker->loop.count)
        add_call_to_gap(collector, call->region, call->node, time - max_i64(call->start, walker->free_since));
    if (call->roles & ROLE_PROBES && call->has_operation)
        walker->probe = walker->strand.last;

    bool can_wait = !(call->roles & (ROLE_IMMEDIATE | ROLE_INIT | ROLE_FINALIZE)) &&
                    (!(call->roles & ROLE_IO) || call->has_operation);
    collector->quality.blocking_time += can_wait ? time - call->start : 0;
    count_mpi_time(collector, time - call->start);
    if (call->roles & (ROLE_INIT | ROLE_FINALIZE))
        note_setup(walker, time);
    walker->strand.uses_mpi = true;
    walker->strand.has_split |= (call->roles & ROLE_SPLITS) != 0;
    walker->time = time;
    call->roles = 0;
}

void add_unrecorded_time(struct collector *collector, int64_t until)
{
    struct walker *walker = collector->walker;
    struct strand *strand = &walker->strand;
    end_poll_loop(collector);
    end_stretch(collector, EVT_NONE);
    add_operation(collector, (struct evt_span){walker->time, until}, 0,
                  OPERATION_UNRECORDED | OPERATION_COVERED | OPERATION_NEVER_WAITS);
    strand->unrecorded += until - walker->time;
    strand->unrecorded_outside += strand->has_finalize ? until - walker->time : 0;
    walker->time = until;
    walker->probe = 0;
}

#include "formats/mpitrace/rank.h"

/* mpitrace stops recording, without a mark, when its buffer is full. */
enum { DEFAULT_BUFFER_CALLS = 100000 };

/* A call, and the times at which the thread's own track can take its operations. */
struct timed_call {
    const struct mpitrace_record *record;
    const struct mpitrace_routine *routine;
    struct evt_track *thread;
    int64_t start, end;
    int64_t bytes;
    bool has_source; /* a rank or a wildcard, and not MPI_PROC_NULL */
};

void mpitrace_rank_open(struct mpitrace_rank *rank, struct evt_trace *trace, struct evt_writer *writer,
                        uint32_t number)
{
    struct evt_location location = {.kind = EVT_THREAD, .rank = number, .sole_messenger = true};
    struct evt_communicator any = {.name = "(not recorded)", .hidden = true};
    *rank = (struct mpitrace_rank){.trace = trace, .writer = writer, .number = number};
    rank->location = evt_define_location(trace, &location);
    rank->communicator = evt_define_communicator(trace, &any);
    rank->bytes_name = evt_define_name(trace, "bytes");
    rank->peer_name = evt_define_name(trace, "peer");
}

/* Threads are not recorded, but calls that overlap must be on different ones. Returns NULL if none is
 * free. */
static struct mpitrace_thread *find_free_thread(struct mpitrace_rank *rank, int64_t start)
{
    for (size_t i = 0; i < rank->thread_count; i++)
        if (rank->threads[i].free_from <= start)
            return &rank->threads[i];
    if (rank->thread_count == MPITRACE_MAX_THREADS)
        return NULL;
    struct evt_location other = {
        .rank = rank->number, .thread = (uint32_t)rank->thread_count, .name = "overlapping calls"};
    uint32_t location = rank->thread_count ? evt_define_location(rank->trace, &other) : rank->location;
    struct mpitrace_thread *thread = &rank->threads[rank->thread_count++];
    evt_track_open(&thread->track, rank->writer, location);
    return thread;
}

static void add_send(struct mpitrace_rank *rank, const struct timed_call *call, int64_t bytes)
{
    if (call->record->destination >= 0)
        evt_add(call->thread, call->start, EVT_SEND, rank->communicator)->message =
            (struct evt_message){.peer = call->record->destination, .tag = EVT_UNKNOWN, .bytes = bytes};
}

/* Adds a receive that takes an unknown message. Its post is never completed, so that later receives are not
 * paired with the wrong sends. */
static void add_post(const struct timed_call *call)
{
    if (call->has_source)
        evt_add(call->thread, call->start, EVT_POST, EVT_NONE);
}

/* Starting a persistent send leaves no record, so later sends cannot be paired with receives by counting. */
static void hide_sends(struct mpitrace_rank *rank, const struct timed_call *call)
{
    if (rank->hides_sends || call->record->destination < 0)
        return;
    evt_add(call->thread, call->start, EVT_GAP, EVT_NONE)->gap.ends = 0;
    evt_add(call->thread, call->start, EVT_GAP, EVT_NONE)->gap.ends = 1;
    rank->hides_sends = true;
}

static void add_receive(struct mpitrace_rank *rank, const struct timed_call *call, int64_t bytes)
{
    if (call->record->source < 0)
        add_post(call);
    else
        evt_add(call->thread, call->end, EVT_RECEIVE, rank->communicator)->message =
            (struct evt_message){.peer = call->record->source, .tag = EVT_UNKNOWN, .bytes = bytes};
}

static void add_exchange(struct mpitrace_rank *rank, const struct timed_call *call)
{
    bool goes_both_ways = call->record->destination >= 0 && call->has_source;
    int64_t bytes = goes_both_ways && call->bytes > 0 ? call->bytes / 2 : call->bytes;
    rank->halved += goes_both_ways;
    add_send(rank, call, bytes);
    add_receive(rank, call, bytes);
}

/* The recorded size is that of one contribution or one block, so it is the total that was sent or received
 * only for some operations. */
static void add_collective(struct mpitrace_rank *rank, const struct timed_call *call)
{
    int operation = call->routine->operation;
    bool reduces_to_all = operation == EVT_ALLREDUCE || operation == EVT_SCAN;
    bool sends_it = reduces_to_all || operation == EVT_REDUCE || operation == EVT_GATHER ||
                    operation == EVT_ALLGATHER || operation == EVT_REDUCE_SCATTER;
    bool receives_it = reduces_to_all || operation == EVT_BROADCAST || operation == EVT_SCATTER;
    int64_t otherwise = operation == EVT_BARRIER ? 0 : EVT_UNKNOWN;
    evt_add(call->thread, call->end, EVT_COLLECTIVE, rank->communicator)->collective =
        (struct evt_collective){
            .operation = operation,
            .root = max_i64(EVT_UNKNOWN, max_i64(call->record->source, call->record->destination)),
            .sent = sends_it ? call->bytes : otherwise,
            .received = receives_it ? call->bytes : otherwise,
            .duration = call->end - call->start,
        };
}

static void add_transfer(struct mpitrace_rank *rank, const struct timed_call *call)
{
    if (call->record->destination >= 0)
        evt_add(call->thread, call->start, EVT_TRANSFER, rank->communicator)->transfer =
            (struct evt_transfer){.operation = call->routine->operation,
                                  .peer = call->record->destination,
                                  .bytes = call->bytes};
}

static void add_file_operation(const struct timed_call *call)
{
    evt_add(call->thread, call->end, EVT_IO, EVT_NONE)->io =
        (struct evt_io){.operation = call->routine->operation,
                        .bytes = call->bytes,
                        .offset = call->record->offset,
                        .duration = call->end - call->start};
}

static void add_operation(struct mpitrace_rank *rank, const struct timed_call *call)
{
    switch (call->routine->role) {
    case MPITRACE_SEND:
        add_send(rank, call, call->bytes);
        break;
    case MPITRACE_RECEIVE:
        add_receive(rank, call, call->bytes);
        break;
    case MPITRACE_EXCHANGE:
        add_exchange(rank, call);
        break;
    case MPITRACE_POST:
        add_post(call);
        break;
    case MPITRACE_PERSISTENT_SEND:
        hide_sends(rank, call);
        break;
    case MPITRACE_COLLECTIVE:
        add_collective(rank, call);
        break;
    case MPITRACE_TRANSFER:
        add_transfer(rank, call);
        break;
    case MPITRACE_FILE:
        add_file_operation(call);
        break;
    case MPITRACE_PLAIN:
        break;
    }
}

/* The peer is an attribute only where no message or operation carries it. */
static void add_attributes(struct mpitrace_rank *rank, struct evt_track *track,
                           const struct mpitrace_record *record)
{
    enum mpitrace_role role = mpitrace_routine(record->routine)->role;
    int64_t peer = max_i64(record->source, record->destination);
    if (record->bytes != EVT_UNKNOWN)
        evt_add_number(track, rank->bytes_name, evt_integer(record->bytes));
    if (peer >= 0 && (role == MPITRACE_PLAIN || role == MPITRACE_POST || role == MPITRACE_PERSISTENT_SEND))
        evt_add_number(track, rank->peer_name, evt_integer(peer));
}

bool mpitrace_rank_add(struct mpitrace_rank *rank, const struct mpitrace_record *record, uint32_t region,
                       int32_t null_peer)
{
    struct mpitrace_thread *first = &rank->threads[0], *thread = find_free_thread(rank, record->start);
    if (!thread)
        return false;
    int64_t end = max_i64(record->start, record->end);
    rank->reversed += record->end < record->start;
    rank->calls++;
    thread->free_from = end;

    /* Operations stay on the first thread, in the order of the file, even if their call is on another. */
    struct timed_call call = {
        .record = record,
        .routine = mpitrace_routine(record->routine),
        .thread = &first->track,
        .start = thread == first ? record->start : first->free_from,
        .end = first->free_from,
        .bytes = record->bytes == EVT_UNKNOWN ? EVT_UNKNOWN : (int64_t)(uint32_t)record->bytes,
        .has_source = record->source >= 0 || record->source != null_peer,
    };
    evt_enter(&thread->track, record->start, region);
    add_attributes(rank, &thread->track, record);
    add_operation(rank, &call);
    evt_leave(&thread->track, end, region);
    return true;
}

void mpitrace_rank_close(struct mpitrace_rank *rank)
{
    if (!rank->trace)
        return;
    for (size_t i = 0; i < rank->thread_count; i++)
        evt_track_close(&rank->threads[i].track);
    evt_note(rank->trace, EVT_REMARK, "MPI_Sendrecv sizes taken as half of the recorded sum", rank->halved);
    evt_note(rank->trace, EVT_REPAIRED, "calls that end before they begin", rank->reversed);
    evt_note(rank->trace, EVT_DROPPED,
             "the later calls of ranks that filled mpitrace's buffer (TRACE_BUFFER_SIZE)",
             rank->calls == DEFAULT_BUFFER_CALLS);
    rank->trace = NULL;
}

#include "formats/paraver/write/collect.h"

#include <math.h>

#include "engine/roles.h"
#include "evt/requests.h"
#include "formats/paraver/extrae.h"

enum { MOST_OPEN_POSTS = 1 << 20 };

struct open_call {
    int64_t start;
    enum extrae_state state;
    enum entry_kind kind; /* of its enter */
    bool is_in_mpi;       /* it is an MPI call, or lies inside one */
};

/* One for each location. */
struct thread_state {
    bool has_begun, is_paused;
    int64_t last_time, state_start;
    enum extrae_state state;
    ARRAY(struct open_call) open;
    struct evt_requests posts; /* their times */
    struct map total_numbers;
    ARRAY(int64_t) totals; /* the latest values of running totals */
};

/* One for each of our threads. */
struct collector {
    struct time_batch *entries;
    struct found_ends ends;
    struct roles roles;
    ARRAY(uint8_t) uses; /* by region */
    uint64_t rounded, left_out[EVT_KIND_COUNT];
};

static void *add_item(const struct visit *visit, int64_t time, enum entry_kind kind, uint32_t subject,
                      size_t extra_size)
{
    return time_batch_add(((struct collector *)visit->part)->entries,
                          timed_item(time, visit->block->location, kind, subject), extra_size);
}

static void add_entry(const struct visit *visit, int64_t time, enum entry_kind kind, uint32_t subject,
                      int64_t value)
{
    *(int64_t *)add_item(visit, time, kind, subject, sizeof value) = value;
}

static enum extrae_state state_in_mpi(unsigned roles, enum evt_operation operation)
{
    bool is_immediate = roles & ROLE_IMMEDIATE;
    if (roles & (ROLE_TESTS | ROLE_PROBES))
        return STATE_TEST;
    if (roles & ROLE_COMPLETES)
        return STATE_WAIT;
    if (roles & ROLE_SENDS)
        return roles & ROLE_RECEIVES ? STATE_SEND_RECEIVE : is_immediate ? STATE_IMMEDIATE_SEND : STATE_SEND;
    if (roles & ROLE_RECEIVES)
        return is_immediate ? STATE_IMMEDIATE_RECEIVE : STATE_RECEIVE;
    if (operation != EVT_OPERATION_OTHER)
        return operation == EVT_BARRIER ? STATE_SYNCHRONISATION : STATE_COLLECTIVE;
    return roles & ROLE_IO ? STATE_IO : STATE_OTHER;
}

static enum extrae_state state_in_class(enum evt_class category)
{
    switch (category) {
    case EVT_CLASS_OPENMP_WAIT:
        return STATE_SYNCHRONISATION;
    case EVT_CLASS_GPU_COMMUNICATION:
        return STATE_COLLECTIVE;
    case EVT_CLASS_IO:
        return STATE_IO;
    case EVT_CLASS_IDLE:
    case EVT_CLASS_SUMMARY:
        return STATE_IDLE;
    case EVT_CLASS_GPU_API:
    case EVT_CLASS_COPY:
        return STATE_OTHER;
    default:
        return STATE_RUNNING;
    }
}

/* Between its calls a thread computes, and any other location is idle. */
static enum extrae_state current_state(const struct visit *visit)
{
    const struct thread_state *thread = visit->location;
    const struct evt_location *location = &visit->trace->locations.items[visit->block->location];
    if (thread->is_paused)
        return STATE_NOT_TRACED;
    if (location->lane && location->kind == EVT_THREAD) /* Asynchronous intervals are no work of their own. */
        return STATE_IDLE;
    if (thread->open.count)
        return thread->open.items[thread->open.count - 1].state;
    return location->kind == EVT_THREAD ? STATE_RUNNING : STATE_IDLE;
}

static void change_state(const struct visit *visit, int64_t time, enum extrae_state state)
{
    struct thread_state *thread = visit->location;
    if (state == thread->state)
        return;
    if (time > thread->state_start)
        add_entry(visit, thread->state_start, ENTRY_STATE, thread->state, time);
    thread->state = state;
    thread->state_start = time;
}

/* Paraver's MPI events do not nest, so an MPI call inside another is written as a function. */
static void open_call(const struct visit *visit, const struct evt_record *record)
{
    const struct collector *collector = visit->part;
    struct thread_state *thread = visit->location;
    unsigned roles = collector->roles.of.items[record->subject];
    const struct open_call *parent = thread->open.count ? &thread->open.items[thread->open.count - 1] : NULL;
    struct open_call call = {record->time, .kind = ENTRY_FUNCTION};
    if (parent && parent->is_in_mpi)
        call = (struct open_call){record->time, parent->state, ENTRY_FUNCTION, true};
    else if (roles & ROLE_MPI)
        call = (struct open_call){record->time,
                                  state_in_mpi(roles, collector->roles.operations.items[record->subject]),
                                  ENTRY_MPI, true};
    else
        call.state = state_in_class(visit->trace->regions.items[record->subject].category);
    array_reserve(&thread->open, thread->open.count + 1);
    thread->open.items[thread->open.count++] = call;
    collector->uses.items[record->subject] |= call.kind == ENTRY_MPI ? USED_AS_MPI : USED_AS_FUNCTION;
    add_item(visit, record->time, call.kind, record->subject, 0);
}

static void close_call(const struct visit *visit, const struct evt_record *record)
{
    struct thread_state *thread = visit->location;
    bool is_mpi = thread->open.items[--thread->open.count].kind == ENTRY_MPI;
    add_item(visit, record->time, is_mpi ? ENTRY_MPI_LEAVE : ENTRY_FUNCTION,
             is_mpi ? record->subject : EVT_NONE, 0);
}

/* Returns the start of the MPI call that the record lies in. Outside MPI it returns the record's own time. */
static int64_t mpi_call_start(const struct thread_state *thread, const struct evt_record *record)
{
    const struct open_call *call = thread->open.count ? &thread->open.items[thread->open.count - 1] : NULL;
    return call && call->is_in_mpi ? call->start : record->time;
}

static void take_message(const struct visit *visit, const struct evt_record *record,
                         const struct evt_message *message)
{
    struct collection *collection = visit->result;
    struct collector *collector = visit->part;
    struct thread_state *thread = visit->location;
    const int64_t *posted = record->kind == EVT_RECEIVE && message->nonblocking
                                ? evt_requests_end(&thread->posts, message->request)
                                : NULL;
    struct message_end end = {record->time, posted ? *posted : mpi_call_start(thread, record), message->bytes,
                              visit->block->location};
    uint32_t rank = visit->trace->locations.items[visit->block->location].rank;
    *(struct message_end *)shared_pairing_add(collection->pairing, &collector->ends, rank, record,
                                              &evt_fields(visit->block, record)->message) = end;
}

/* The details of a collective are written with the enter of its MPI call. False if it has no such call. */
static bool take_collective(const struct visit *visit, const struct evt_record *record,
                            const struct evt_collective *collective)
{
    const struct thread_state *thread = visit->location;
    const struct open_call *call = thread->open.count ? &thread->open.items[thread->open.count - 1] : NULL;
    if (!call || call->kind != ENTRY_MPI || collective->nonblocking)
        return false;
    if (call->state != STATE_COLLECTIVE && call->state != STATE_SYNCHRONISATION)
        return collective->operation == EVT_HANDLE_MANAGEMENT; /* The call alone says as much. */
    if (collective->sent >= 0)
        add_entry(visit, call->start, ENTRY_EVENT, TYPE_BYTES_SENT, collective->sent);
    if (collective->received >= 0)
        add_entry(visit, call->start, ENTRY_EVENT, TYPE_BYTES_RECEIVED, collective->received);
    if (record->subject != EVT_NONE && !visit->trace->communicators.items[record->subject].hidden)
        add_item(visit, call->start, ENTRY_COMMUNICATOR, record->subject, 0);
    if (collective->root == visit->trace->locations.items[visit->block->location].rank)
        add_entry(visit, call->start, ENTRY_EVENT, TYPE_IS_ROOT, 1);
    return true;
}

/* False for a value that cannot be rounded to an integer. */
static bool take_counter(const struct visit *visit, const struct evt_record *record, struct evt_value value)
{
    struct thread_state *thread = visit->location;
    int64_t number = value.bits;
    if (value.type == EVT_REAL) {
        if (!(fabs(evt_number(value)) < (double)INT64_MAX))
            return false;
        number = llround(evt_number(value));
        ((struct collector *)visit->part)->rounded += (double)number != evt_number(value);
    }
    const struct evt_counter *counter = &visit->trace->counters.items[record->subject];
    if (is_written_as_growth(counter) && counter->mode == EVT_TOTAL) {
        uint32_t index = map_number(&thread->total_numbers, record->subject);
        int64_t previous = index < thread->totals.count ? thread->totals.items[index] : number;
        *array_at(&thread->totals, index) = number;
        number = (int64_t)((uint64_t)number - (uint64_t)previous);
    }
    add_entry(visit, record->time, ENTRY_COUNTER, record->subject, number);
    return true;
}

/* False if Paraver has no place for it. */
static bool take_other(const struct visit *visit, const struct evt_record *record,
                       const union evt_fields *fields)
{
    struct thread_state *thread = visit->location;
    switch (record->kind) {
    case EVT_SEND:
    case EVT_RECEIVE:
        take_message(visit, record, &fields->message);
        return true;
    case EVT_POST:
        if (evt_requests_count(&thread->posts) >= MOST_OPEN_POSTS)
            evt_requests_free(&thread->posts);
        *(int64_t *)evt_requests_begin(&thread->posts, fields->request.id) = record->time;
        return true;
    case EVT_COLLECTIVE:
        return take_collective(visit, record, &fields->collective);
    case EVT_COUNTER:
        return take_counter(visit, record, fields->value);
    case EVT_GAP:
        thread->is_paused = !fields->gap.ends;
        add_entry(visit, record->time, ENTRY_EVENT, TYPE_TRACING, !thread->is_paused);
        return true;
    default:
        return false;
    }
}

static void begin_thread(const struct visit *visit, int64_t time)
{
    struct thread_state *thread = visit->location;
    *thread =
        (struct thread_state){.has_begun = true, .state_start = time, .posts.item_size = sizeof(int64_t)};
    thread->state = current_state(visit);
    add_entry(visit, time, ENTRY_EVENT, TYPE_APPLICATION, 1);
}

static bool take_block(const struct visit *visit, struct fault *fault)
{
    const struct evt_block *block = visit->block;
    struct collector *collector = visit->part;
    struct thread_state *thread = visit->location;
    if (!collector->entries && block->records.count)
        collector->entries = time_batch_new(visit->trace);
    array_extend(&collector->uses, visit->trace->regions.count);
    roles_update(&collector->roles, visit->trace);
    for (size_t i = 0; i < block->records.count; i++) {
        const struct evt_record *record = &block->records.items[i];
        if (!thread->has_begun)
            begin_thread(visit, record->time);
        if (evt_opens(record->kind))
            open_call(visit, record);
        else if (evt_closes(record->kind) && thread->open.count)
            close_call(visit, record);
        else if (!evt_has_fields(record->kind) || !take_other(visit, record, evt_fields(block, record)))
            collector->left_out[record->kind]++;
        change_state(visit, thread->last_time = record->time, current_state(visit));
    }
    if (block->last && thread->has_begun) {
        change_state(visit, thread->last_time, STATE_NOT_CREATED);
        add_entry(visit, thread->last_time, ENTRY_EVENT, TYPE_APPLICATION, 0);
    }
    shared_pairing_end_block(((struct collection *)visit->result)->pairing, &collector->ends,
                             visit->trace->locations.items[block->location].rank);
    return !collector->entries || time_batch_ok(collector->entries, fault);
}

static bool combine(void *result, void *part, const struct evt_trace *shown, struct fault *fault)
{
    (void)shown, (void)fault;
    struct collection *collection = result;
    struct collector *collector = part;
    time_order_take(&collection->entries, &collector->entries);
    uint8_t *row_uses = array_extend(&collection->row_uses, collection->trace->rows.count);
    for (size_t region = 0; region < collector->uses.count; region++)
        row_uses[collection->trace->row_of.items[region]] |= collector->uses.items[region];
    evt_note(collection->trace, EVT_REPAIRED, "values of counters that were rounded to whole numbers",
             collector->rounded);
    for (unsigned kind = EVT_INSTANT; kind < EVT_KIND_COUNT; kind++) {
        if (!collector->left_out[kind])
            continue;
        char *what = memory_printf("%s records, which Paraver has no place for", evt_kinds[kind].name);
        evt_note(collection->trace, EVT_DROPPED, what, collector->left_out[kind]);
        free(what);
    }
    return true;
}

/* All messages of a sender are in one share, so their order does not depend on the number of shares. */
static void add_message(void *context, size_t share, const struct message_pair *pair)
{
    struct collection *collection = context;
    const struct message_end *send = pair->send, *receive = pair->receive;
    if (!send || !receive) {
        collection->lone_ends++;
        return;
    }
    if (!collection->messages[share])
        collection->messages[share] = time_batch_new(collection->trace);
    struct timed_item item = timed_item(send->time, send->location, ENTRY_MESSAGE, EVT_NONE);
    struct message_entry *message = time_batch_add(collection->messages[share], item, sizeof *message);
    *message = (struct message_entry){pair->tag, *receive};
    message->receive.bytes = max_i64(send->bytes >= 0 ? send->bytes : receive->bytes, 0);
}

static bool join_messages(void *result, const struct evt_trace *trace, struct fault *fault)
{
    (void)trace;
    struct collection *collection = result;
    bool done = shared_pairing_join(collection->pairing, add_message, collection, fault);
    for (size_t share = 0; share < PAIRING_MOST_SHARES; share++)
        time_order_take(&collection->entries, &collection->messages[share]);
    evt_note(collection->trace, EVT_DROPPED, "sends and receives without a partner", collection->lone_ends);
    return done;
}

static void free_thread(void *location)
{
    struct thread_state *thread = location;
    array_free(&thread->open);
    evt_requests_free(&thread->posts);
    map_free(&thread->total_numbers);
    array_free(&thread->totals);
}

static void free_collector(void *part)
{
    struct collector *collector = part;
    time_batch_free(collector->entries);
    found_ends_free(&collector->ends);
    array_free(&collector->uses);
    roles_free(&collector->roles);
}

bool collect_entries(struct collection *collection, struct feed *feed, struct fault *fault)
{
    *collection = (struct collection){
        .trace = feed_trace(feed),
        .pairing = shared_pairing_new((struct pairing_options){sizeof(struct message_end), feed_jobs(feed)})};
    const struct pass pass = {.needs = PASS_IDENTITIES,
                              .result = collection,
                              .part_size = sizeof(struct collector),
                              .location_size = sizeof(struct thread_state),
                              .take_block = take_block,
                              .combine = combine,
                              .finish = join_messages,
                              .free_location = free_thread,
                              .free_part = free_collector};
    return driver_run(feed, &pass, 1, fault);
}

void collection_free(struct collection *collection)
{
    time_order_free(&collection->entries);
    array_free(&collection->row_uses);
    shared_pairing_free(collection->pairing);
}

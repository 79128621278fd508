/* Writes records as OTF2 events. */
#include "formats/otf2/export.h"

/* An event with its attributes must fit into a chunk. */
enum { MAX_ATTRIBUTES = 1000 };

enum { MAX_KNOWN_BYTES = 1 << 20, BYTES_PER_KNOWN_ID = 64 };

/* The record that is being written. */
struct event {
    struct otf_export *export;
    struct otf_export_thread *thread;
    struct otf_sink *sink;
    const struct evt_block *block;
    const struct evt_record *record;
    const union evt_fields *fields;
    OTF2_TimeStamp ticks;
};

/* The first arguments of the library's calls that write an event. */
#define AT(event) (event)->sink->writer, (event)->thread->attributes, (event)->ticks

static OTF2_ErrorCode drop(const struct event *event, const char *what)
{
    evt_note(event->export->trace, EVT_DROPPED, what, 1);
    return OTF2_AttributeList_RemoveAllAttributes(event->thread->attributes);
}

/* Returns where the thread keeps the id for a key. If that holds EVT_NONE, the lock has been taken, and the
 * caller must define the id and pass it to learn_id. */
static uint32_t *known_id(struct otf_export_thread *thread, enum otf_id_kind kind, const void *key,
                          size_t size)
{
    struct otf_known_ids *known = &thread->known[kind];
    if (known->bytes > MAX_KNOWN_BYTES) {
        interner_free(&known->keys);
        known->ids.count = known->bytes = 0;
    }
    uint32_t number = interner_add(&known->keys, key, size);
    if (number == known->ids.count) {
        known->bytes += size + BYTES_PER_KNOWN_ID;
        uint32_t id = otf_export_lock(thread) ? EVT_NONE : 0;
        *array_push(&known->ids) = id;
    }
    return &known->ids.items[number];
}

static uint32_t learn_id(struct otf_export_thread *thread, uint32_t *known, uint32_t id)
{
    otf_export_unlock(thread);
    return *known = id;
}

static OTF2_StringRef string_id(const struct event *event, const char *text)
{
    uint32_t *id = known_id(event->thread, OTF_STRING_IDS, text, strlen(text));
    return *id != EVT_NONE ? *id : learn_id(event->thread, id, otf_export_string(event->export, text));
}

static OTF2_AttributeRef attribute_id(const struct event *event, uint32_t name, OTF2_Type type)
{
    uint32_t *id = known_id(event->thread, OTF_ATTRIBUTE_IDS, (uint32_t[]){name, type}, 2 * sizeof name);
    return *id != EVT_NONE ? *id
                           : learn_id(event->thread, id, otf_export_attribute(event->export, name, type));
}

static OTF2_RmaWinRef window_id(const struct event *event, uint32_t communicator)
{
    uint32_t *id = known_id(event->thread, OTF_WINDOW_IDS, &communicator, sizeof communicator);
    return *id != EVT_NONE
               ? *id
               : learn_id(event->thread, id, map_number(&event->export->window_ids, communicator));
}

static OTF2_IoHandleRef handle_id(const struct event *event, uint32_t file, bool is_opened)
{
    uint32_t rank = event->export->trace->locations.items[event->block->location].rank;
    uint32_t *id = known_id(event->thread, OTF_HANDLE_IDS, (uint32_t[]){rank, file}, 2 * sizeof rank);
    return *id != EVT_NONE
               ? *id
               : learn_id(event->thread, id, otf_export_handle(event->export, rank, file, is_opened));
}

static void add_attribute(const struct event *event, const struct evt_record *record)
{
    OTF2_AttributeList *attributes = event->thread->attributes;
    struct evt_value value = evt_fields(event->block, record)->value;
    OTF2_Type type = otf_export_type(value);
    OTF2_AttributeRef id = attribute_id(event, record->subject, type);
    if (OTF2_AttributeList_TestAttributeByID(attributes, id) ||
        OTF2_AttributeList_GetNumberOfElements(attributes) >= MAX_ATTRIBUTES) {
        evt_note(event->export->trace, EVT_DROPPED,
                 "attributes that repeat a name, or past 1000 on one record", 1);
        return;
    }
    OTF2_AttributeValue converted = {.int64 = value.bits};
    if (type == OTF2_TYPE_STRING)
        converted.stringRef = string_id(event, evt_text(event->block, value));
    OTF2_AttributeList_AddAttribute(attributes, id, type, converted);
}

static void add_own(const struct event *event, enum otf_own_attribute which, int64_t value)
{
    OTF2_AttributeList_AddInt64(event->thread->attributes, which, value);
}

static uint32_t position_among(const struct evt_communicator *communicator, uint32_t rank)
{
    for (uint32_t i = 0, position = 0; i < communicator->size; i++) {
        if (communicator->members[i] == rank)
            return position;
        position += communicator->members[i] < OTF_MAX_WRITTEN_RANKS;
    }
    return OTF2_UNDEFINED_UINT32;
}

/* Returns how many of the first members stand at their own number, as all do in MPI_COMM_WORLD. Searching for
 * each of those would take quadratic time. */
static uint32_t ranks_in_place(struct otf_export_thread *thread, uint32_t id,
                               const struct evt_communicator *communicator)
{
    uint32_t *count = array_at(&thread->ranks_in_place, id);
    while (*count < communicator->size && communicator->members[*count] == *count)
        ++*count;
    return *count;
}

/* OTF2 names peers and roots by their number in the record's communicator. That is undefined for a rank which
 * is no member. */
static uint32_t local_rank(const struct event *event, int64_t world_rank)
{
    if (world_rank < 0 || world_rank >= OTF_MAX_WRITTEN_RANKS)
        return OTF2_UNDEFINED_UINT32;
    struct otf_export_thread *thread = event->thread;
    const struct evt_communicator *communicator =
        &event->export->trace->communicators.items[event->record->subject];
    uint32_t rank = (uint32_t)world_rank;
    if (communicator->size == 0) {
        thread->rank_count = (uint32_t)max_i64(thread->rank_count, world_rank + 1);
        return rank;
    }
    if (rank < ranks_in_place(thread, event->record->subject, communicator))
        return rank;
    uint64_t key = map_pair(event->record->subject, rank);
    uint32_t position = map_get(&thread->local_ranks, key);
    if (position == MAP_ABSENT && (position = position_among(communicator, rank)) != OTF2_UNDEFINED_UINT32)
        map_put(&thread->local_ranks, key, position);
    return position;
}

/* EVT_UNKNOWN becomes OTF2's undefined value. */
static uint64_t amount(int64_t bytes)
{
    return bytes < 0 ? OTF2_UNDEFINED_UINT64 : (uint64_t)bytes;
}

static OTF2_ErrorCode write_message(const struct event *event)
{
    const struct evt_message *message = &event->fields->message;
    uint32_t peer = local_rank(event, message->peer);
    if (peer == OTF2_UNDEFINED_UINT32)
        return drop(event, "messages without a valid peer");
    uint32_t tag = (uint32_t)message->tag, communicator = event->record->subject;
    bool sends = event->record->kind == EVT_SEND;
    if (message->nonblocking)
        return (sends ? OTF2_EvtWriter_MpiIsend : OTF2_EvtWriter_MpiIrecv)(
            AT(event), peer, communicator, tag, amount(message->bytes), (uint64_t)message->request);
    return (sends ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(AT(event), peer, communicator, tag,
                                                                     amount(message->bytes));
}

/* Returns when an operation began. A location's time cannot go back, so that is no earlier than its last
 * event. */
static OTF2_TimeStamp start_of(const struct event *event, int64_t duration)
{
    uint64_t room = event->ticks - event->sink->last, length = (uint64_t)max_i64(duration, 0);
    if (length <= room)
        return event->ticks - length;
    evt_note(event->export->trace, EVT_REPAIRED,
             "starts of collectives and I/O, moved up to the event before", 1);
    return event->sink->last;
}

static bool lists_rank_twice(const struct evt_communicator *communicator)
{
    for (uint32_t i = 1; i < communicator->size; i++)
        if (communicator->members[i] == communicator->members[i - 1])
            return true;
    return false;
}

/* Some collectives are written as a parameter with attributes. OTF2 lacks those among neighbours, and
 * Scalasca 2.5 aborts on those that make or free a handle. OTF2 also cannot say which kernels on the GPUs of
 * one process belong together, so these keep their sequence number. */
static OTF2_ErrorCode write_unnamed_collective(const struct event *event, bool has_sequence)
{
    for (unsigned i = 0; i < (has_sequence ? OTF_COLLECTIVE_FIELDS : OTF_COLLECTIVE_FIELDS - 1); i++)
        add_own(event, OTF_OWN_FIELDS + i, event->fields->all[i]);
    return OTF2_EvtWriter_ParameterUnsignedInt(AT(event), OTF_OWN_COLLECTIVE, event->record->subject);
}

static OTF2_ErrorCode write_collective(const struct event *event)
{
    static const OTF2_CollectiveOp operations[EVT_OPERATION_COUNT] = {
        [EVT_BARRIER] = OTF2_COLLECTIVE_OP_BARRIER,
        [EVT_BROADCAST] = OTF2_COLLECTIVE_OP_BCAST,
        [EVT_GATHER] = OTF2_COLLECTIVE_OP_GATHER,
        [EVT_SCATTER] = OTF2_COLLECTIVE_OP_SCATTER,
        [EVT_ALLGATHER] = OTF2_COLLECTIVE_OP_ALLGATHER,
        [EVT_ALLTOALL] = OTF2_COLLECTIVE_OP_ALLTOALL,
        [EVT_ALLREDUCE] = OTF2_COLLECTIVE_OP_ALLREDUCE,
        [EVT_REDUCE] = OTF2_COLLECTIVE_OP_REDUCE,
        [EVT_REDUCE_SCATTER] = OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
        [EVT_SCAN] = OTF2_COLLECTIVE_OP_SCAN,
    };
    const struct evt_collective *collective = &event->fields->collective;
    const struct evt_trace *trace = event->export->trace;
    bool is_within_process = trace->locations.items[event->block->location].kind == EVT_GPU_STREAM &&
                             lists_rank_twice(&trace->communicators.items[event->record->subject]);
    if (is_within_process || collective->operation == EVT_OPERATION_OTHER || collective->operation > EVT_SCAN)
        return write_unnamed_collective(event, is_within_process);
    OTF2_CollectiveOp operation = operations[collective->operation];
    uint32_t root = local_rank(event, collective->root);
    uint64_t sent = amount(collective->sent), received = amount(collective->received);
    if (collective->nonblocking)
        return OTF2_EvtWriter_NonBlockingCollectiveComplete(AT(event), operation, event->record->subject,
                                                            root, sent, received,
                                                            (uint64_t)collective->request);
    OTF2_ErrorCode code =
        OTF2_EvtWriter_MpiCollectiveBegin(event->sink->writer, NULL, start_of(event, collective->duration));
    return code ? code
                : OTF2_EvtWriter_MpiCollectiveEnd(AT(event), operation, event->record->subject, root, sent,
                                                  received);
}

static OTF2_ErrorCode write_transfer(const struct event *event)
{
    const struct evt_transfer *transfer = &event->fields->transfer;
    uint32_t peer = local_rank(event, transfer->peer);
    if (peer == OTF2_UNDEFINED_UINT32)
        return drop(event, "one-sided transfers without a valid peer");
    OTF2_RmaWinRef window = window_id(event, event->record->subject);
    uint64_t bytes = amount(transfer->bytes), matching = event->sink->operations++;
    OTF2_ErrorCode code = transfer->operation == EVT_ACCUMULATE
                              ? OTF2_EvtWriter_RmaAtomic(AT(event), window, peer,
                                                         OTF2_RMA_ATOMIC_TYPE_ACCUMULATE, bytes, 0, matching)
                              : (transfer->operation == EVT_PUT
                                     ? OTF2_EvtWriter_RmaPut
                                     : OTF2_EvtWriter_RmaGet)(AT(event), window, peer, bytes, matching);
    return code ? code : OTF2_EvtWriter_RmaOpCompleteBlocking(AT(event), window, matching);
}

static OTF2_ErrorCode write_io_operation(const struct event *event, OTF2_IoHandleRef handle,
                                         OTF2_IoOperationMode mode)
{
    const struct evt_io *io = &event->fields->io;
    uint64_t matching = event->sink->operations++;
    if (io->offset >= 0)
        OTF2_AttributeList_AddUint64(event->thread->begin_attributes, OTF_OWN_OFFSET, (uint64_t)io->offset);
    OTF2_ErrorCode code = OTF2_EvtWriter_IoOperationBegin(
        event->sink->writer, event->thread->begin_attributes, start_of(event, io->duration), handle, mode,
        OTF2_IO_OPERATION_FLAG_NONE, amount(io->bytes), matching);
    return code ? code : OTF2_EvtWriter_IoOperationComplete(AT(event), handle, amount(io->bytes), matching);
}

static OTF2_ErrorCode write_io(const struct event *event)
{
    const struct evt_io *io = &event->fields->io;
    OTF2_IoHandleRef handle = handle_id(event, event->record->subject, io->operation == EVT_OPEN);
    switch (io->operation) {
    case EVT_READ:
        return write_io_operation(event, handle, OTF2_IO_OPERATION_MODE_READ);
    case EVT_WRITE:
        return write_io_operation(event, handle, OTF2_IO_OPERATION_MODE_WRITE);
    case EVT_FLUSH:
        return write_io_operation(event, handle, OTF2_IO_OPERATION_MODE_FLUSH);
    case EVT_OPEN:
        return OTF2_EvtWriter_IoCreateHandle(AT(event), handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
                                             OTF2_IO_CREATION_FLAG_NONE, OTF2_IO_STATUS_FLAG_NONE);
    case EVT_CLOSE:
        return OTF2_EvtWriter_IoDestroyHandle(AT(event), handle);
    case EVT_SEEK:
        return OTF2_EvtWriter_IoSeek(AT(event), handle, max_i64(io->offset, 0), OTF2_IO_SEEK_FROM_START,
                                     amount(io->offset));
    default:
        return OTF2_EvtWriter_IoChangeStatusFlags(AT(event), handle, OTF2_IO_STATUS_FLAG_NONE);
    }
}

static OTF2_ErrorCode write_lock(const struct event *event)
{
    const struct evt_lock *lock = &event->fields->lock;
    return (lock->releases ? OTF2_EvtWriter_ThreadReleaseLock : OTF2_EvtWriter_ThreadAcquireLock)(
        AT(event), OTF2_PARADIGM_OPENMP, (uint32_t)(lock->id ^ lock->id >> 32 << 24), (uint32_t)lock->order);
}

static OTF2_ErrorCode write_with_fields(const struct event *event)
{
    const union evt_fields *fields = event->fields;
    uint32_t subject = event->record->subject;
    switch (event->record->kind) {
    case EVT_RESUME:
        add_own(event, OTF_OWN_RESUMED, fields->resume.elapsed);
        return OTF2_EvtWriter_Enter(AT(event), subject);
    case EVT_CUT:
        add_own(event, OTF_OWN_CUT, fields->cut.reason);
        add_own(event, OTF_OWN_REPAIRS, fields->cut.repairs);
        add_own(event, OTF_OWN_REMAINING, fields->cut.remaining);
        return OTF2_EvtWriter_Leave(AT(event), subject);
    case EVT_SEND:
    case EVT_RECEIVE:
        return write_message(event);
    case EVT_SEND_DONE:
        return OTF2_EvtWriter_MpiIsendComplete(AT(event), (uint64_t)fields->request.id);
    case EVT_POST:
        return OTF2_EvtWriter_MpiIrecvRequest(AT(event), (uint64_t)fields->request.id);
    case EVT_CANCEL:
        return OTF2_EvtWriter_MpiRequestCancelled(AT(event), (uint64_t)fields->request.id);
    case EVT_COLLECTIVE_POST:
        return OTF2_EvtWriter_NonBlockingCollectiveRequest(AT(event), (uint64_t)fields->request.id);
    case EVT_COLLECTIVE:
        return write_collective(event);
    case EVT_TRANSFER:
        return write_transfer(event);
    case EVT_IO:
        return write_io(event);
    case EVT_FORK:
        return OTF2_EvtWriter_ThreadFork(AT(event), OTF2_PARADIGM_OPENMP, (uint32_t)fields->team.threads);
    case EVT_JOIN:
        return OTF2_EvtWriter_ThreadJoin(AT(event), OTF2_PARADIGM_OPENMP);
    case EVT_LOCK:
        return write_lock(event);
    case EVT_TASK_SWITCH:
        return OTF2_EvtWriter_ThreadTaskSwitch(AT(event), OTF2_UNDEFINED_COMM,
                                               (uint32_t)(fields->task.id >> 32), (uint32_t)fields->task.id);
    case EVT_SAMPLE:
        add_own(event, OTF_OWN_PERIOD, fields->sample.period);
        return OTF2_EvtWriter_CallingContextSample(AT(event), subject, 1, OTF_SAMPLER);
    case EVT_GAP:
        return OTF2_EvtWriter_MeasurementOnOff(AT(event),
                                               fields->gap.ends ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    case EVT_LINK:
        return drop(event, "ends of launch and flow arrows");
    case EVT_ITERATION:
        return drop(event, "marks of loop iterations");
    default:
        return drop(event, "records of a kind that OTF2 lacks");
    }
}

static bool is_at_calls(const struct event *event, const struct evt_record *record)
{
    return record->kind == EVT_COUNTER && event->export->trace->counters.items[record->subject].at_calls;
}

/* Returns how many counter records, from this one on, belong to one reading. Viewers expect all the counters
 * that were read at a call to be in one event. */
static uint8_t counters_in_reading(const struct event *event)
{
    const struct evt_record *first = event->record,
                            *end = event->block->records.items + event->block->records.count;
    uint8_t count = 1;
    while (count < UINT8_MAX && is_at_calls(event, first) && first + count < end &&
           is_at_calls(event, first + count) && first[count].time == first->time &&
           first[count].subject != first->subject &&
           (first + count + 1 == end || first[count + 1].kind != EVT_ATTRIBUTE))
        count++;
    return count;
}

static OTF2_MetricRef metric_id(const struct event *event, const OTF2_Type *types, uint8_t count)
{
    uint64_t key[UINT8_MAX];
    key[0] = 0;
    for (uint8_t i = 0; i < count; i++)
        key[i] = map_pair(types[i], event->record[i].subject);
    uint32_t *id = known_id(event->thread, OTF_METRIC_IDS, key, count * sizeof *key);
    if (*id != EVT_NONE)
        return *id;
    OTF2_MetricMemberRef members[UINT8_MAX];
    for (uint8_t i = 0; i < count; i++)
        members[i] = otf_export_member(event->export, event->record[i].subject, types[i]);
    return learn_id(event->thread, id,
                    otf_export_metric(event->export, members, count, is_at_calls(event, event->record)));
}

static OTF2_ErrorCode write_counters(const struct event *event, uint8_t count)
{
    OTF2_Type types[UINT8_MAX];
    OTF2_MetricValue values[UINT8_MAX];
    for (uint8_t i = 0; i < count; i++) {
        struct evt_value value = evt_fields(event->block, event->record + i)->value;
        types[i] = otf_export_type(value);
        values[i].signed_int = value.bits;
    }
    return OTF2_EvtWriter_Metric(AT(event), metric_id(event, types, count), count, types, values);
}

static OTF2_ErrorCode write_bare(const struct event *event)
{
    const struct evt_record *record = event->record;
    if (record->kind == EVT_ENTER || record->kind == EVT_LEAVE)
        return (record->kind == EVT_ENTER ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(AT(event),
                                                                                         record->subject);
    if (record->kind != EVT_INSTANT)
        return drop(event, "records of a kind that OTF2 lacks");
    return OTF2_EvtWriter_ParameterString(
        AT(event), OTF_OWN_INSTANT,
        string_id(event, event->export->trace->regions.items[record->subject].name));
}

/* Writes the record at `*index` with its attributes, and moves past them. */
static OTF2_ErrorCode write_next(struct event *event, size_t *index)
{
    const struct evt_block *block = event->block;
    const struct evt_record *record = event->record = &block->records.items[*index];
    size_t first_attribute = *index + 1;
    event->ticks = (uint64_t)record->time + event->export->origin;
    *index = evt_attributes_end(block, *index);
    for (size_t i = first_attribute; i < *index; i++)
        add_attribute(event, &block->records.items[i]);
    if (!evt_has_fields(record->kind))
        return write_bare(event);
    event->fields = evt_fields(block, record);
    if (record->kind != EVT_COUNTER)
        return write_with_fields(event);
    uint8_t count = counters_in_reading(event);
    *index += count - 1U;
    return write_counters(event, count);
}

static OTF2_ErrorCode write_range(struct event *event, size_t *index, size_t end)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;
    while (*index < end && code == OTF2_SUCCESS) {
        code = write_next(event, index);
        event->sink->last = event->ticks;
    }
    return code;
}

/* Extrae reads its counters at the end of a collective, and just before it records the collective. Written in
 * that order, they would leave no room for the collective's start, so the collective goes first. */
static OTF2_ErrorCode write_counter_run(struct event *event, size_t *index)
{
    const struct evt_record *records = event->block->records.items;
    size_t end = *index, count = event->block->records.count;
    int64_t time = records[*index].time;
    while (end < count && records[end].kind == EVT_COUNTER && records[end].time == time)
        end++;
    size_t next = end;
    bool ends_collective = end < count && records[end].kind == EVT_COLLECTIVE && records[end].time == time;
    OTF2_ErrorCode code = write_range(event, &next, end + ends_collective);
    if (code == OTF2_SUCCESS)
        code = write_range(event, index, end);
    *index = max_size(*index, next);
    return code;
}

bool otf_export_block(struct otf_export_thread *thread, struct otf_sink *sink, const struct evt_block *block,
                      struct fault *fault)
{
    struct event event = {.export = thread->export, .thread = thread, .sink = sink, .block = block};
    OTF2_ErrorCode code = OTF2_SUCCESS;
    for (size_t index = 0; index < block->records.count && code == OTF2_SUCCESS;)
        code = block->records.items[index].kind == EVT_COUNTER ? write_counter_run(&event, &index)
                                                               : write_range(&event, &index, index + 1);
    return otf_check(code, thread->export->name, fault);
}

void otf_export_thread_free(struct otf_export_thread *thread)
{
    if (!thread->export)
        return;
    OTF2_AttributeList_Delete(thread->attributes);
    OTF2_AttributeList_Delete(thread->begin_attributes);
    for (size_t kind = 0; kind < OTF_ID_KINDS; kind++) {
        interner_free(&thread->known[kind].keys);
        array_free(&thread->known[kind].ids);
    }
    map_free(&thread->local_ranks);
    array_free(&thread->ranks_in_place);
}

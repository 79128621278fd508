#include "formats/tau/trace_file.h"

#include <inttypes.h>

#include "formats/common/import/unrecorded.h"

/* No adjustment of a clock explains a longer step back than this, which is an hour. */
#define LONGEST_STEP_BACK (INT64_C(3600) * 1000 * 1000 * 1000)

enum { MESSAGE_SIZE_MASK = (1 << 26) - 1 };

struct record {
    uint32_t event;
    uint16_t node, thread;
    int64_t parameter;
    uint64_t microseconds;
};

enum sample_stage { NO_SAMPLE, AFTER_ZERO, AFTER_VALUE };

struct thread {
    struct evt_track track;
    bool is_taken; /* by this shard */
    int64_t now;
    bool in_completion; /* of a nonblocking operation */
    bool has_received;  /* since the last entry or exit */
    int64_t sent_size;
    enum sample_stage stage;
    struct tau_event *sampled;
};

struct reader {
    const struct tau_trace_file *file;
    struct import *import;
    struct input *input;
    struct tau_edf edf;
    uint64_t origin;
    bool is_swapped;
    uint32_t communicator;
    struct map thread_numbers;
    ARRAY(struct thread) threads;
    uint64_t steps_back, repeated, transfer_ids;
};

static struct record decode(const char *bytes, bool is_swapped)
{
    uint32_t event = load_le32(bytes), node_and_thread = load_le32(bytes + 4);
    uint64_t parameter = load_le64(bytes + 8), time = load_le64(bytes + 16);
    if (!is_swapped)
        return (struct record){event, (uint16_t)node_and_thread, (uint16_t)(node_and_thread >> 16),
                               (int64_t)parameter, time};
    node_and_thread = __builtin_bswap32(node_and_thread);
    return (struct record){__builtin_bswap32(event), (uint16_t)(node_and_thread >> 16),
                           (uint16_t)node_and_thread, (int64_t)__builtin_bswap64(parameter),
                           __builtin_bswap64(time)};
}

static bool starts_swapped(const char *head)
{
    return load_le32(head) != TAU_FIRST_EVENT;
}

bool tau_starts_trace(const char *head, size_t size, uint64_t *microseconds)
{
    if (size < TAU_RECORD_SIZE)
        return false;
    struct record first = decode(head, starts_swapped(head));
    *microseconds = first.microseconds;
    return first.event == TAU_FIRST_EVENT && first.parameter == TAU_FIRST_PARAMETER;
}

static struct thread *thread_of(struct reader *reader, const struct record *record)
{
    const struct tau_trace_file *file = reader->file;
    uint32_t number =
        file->is_merged ? map_number(&reader->thread_numbers, map_pair(record->node, record->thread)) : 0;
    if (number == reader->threads.count) {
        struct tau_thread named = {.node = record->node, .thread = record->thread};
        struct thread *thread = array_push(&reader->threads);
        thread->is_taken = !file->is_merged || import_takes_rank(reader->import, record->node);
        evt_track_open(&thread->track, reader->import->writer,
                       file->is_merged ? tau_define_location(reader->import->trace, &named,
                                                             (struct evt_location){.thread = record->thread})
                                       : file->location);
    }
    return &reader->threads.items[number];
}

static uint32_t region_of(struct reader *reader, struct tau_event *event)
{
    if (UNLIKELY(event->subject == EVT_NONE))
        event->subject = tau_define_region(reader->import, event->name, event->detail);
    return event->subject;
}

static void add_value(struct reader *reader, struct thread *thread, struct tau_event *event, int64_t value)
{
    if (event->kind == TAU_SENT_SIZE) {
        thread->sent_size = value;
    } else if (event->kind == TAU_REPEATED) {
        reader->repeated++;
    } else {
        enum evt_counter_mode mode = event->kind == TAU_GROWING ? EVT_TOTAL : EVT_GAUGE;
        if (event->subject == EVT_NONE)
            event->subject = tau_define_user_event(reader->import->trace, event->name, mode);
        evt_add(&thread->track, thread->now, EVT_COUNTER, event->subject)->value = evt_integer(value);
    }
}

/* A sampled event is written as a zero, the value and a zero. A first zero that no value follows was itself
 * the value. */
static void end_sample(struct reader *reader, struct thread *thread)
{
    if (thread->stage == AFTER_ZERO)
        add_value(reader, thread, thread->sampled, 0);
    thread->stage = NO_SAMPLE;
}

static void add_sample(struct reader *reader, struct thread *thread, struct tau_event *event, int64_t value)
{
    thread->sampled = event;
    if (value == 0 && thread->stage != AFTER_ZERO) {
        thread->stage = thread->stage == NO_SAMPLE ? AFTER_ZERO : NO_SAMPLE;
    } else {
        thread->stage = thread->stage == AFTER_ZERO ? AFTER_VALUE : NO_SAMPLE;
        add_value(reader, thread, event, value);
    }
}

static int64_t bits(int64_t parameter, unsigned shift, unsigned count)
{
    return (int64_t)((uint64_t)parameter >> shift & ((UINT64_C(1) << count) - 1));
}

static void add_message(struct reader *reader, struct thread *thread, enum evt_kind kind, int64_t parameter)
{
    struct evt_message message = {.bytes = bits(parameter, 0, 16) | bits(parameter, 32, 10) << 16,
                                  .tag = bits(parameter, 16, 8) | bits(parameter, 48, 8) << 8,
                                  .peer = bits(parameter, 24, 8) | bits(parameter, 56, 8) << 8};
    if (kind == EVT_SEND && (thread->sent_size & MESSAGE_SIZE_MASK) == message.bytes)
        message.bytes = thread->sent_size; /* the record's own size wraps at 64 MiB */
    if (kind == EVT_RECEIVE && thread->in_completion)
        message.bytes = EVT_UNKNOWN;   /* the record holds the size of the buffer */
    if (message.peer < UINT16_MAX - 1) /* the last two are what is left of MPI's null and wildcard ranks */
        import_expect_ranks(reader->import, message.peer + 1);
    thread->sent_size = 0;
    thread->has_received |= kind == EVT_RECEIVE;
    if (reader->communicator == EVT_NONE)
        reader->communicator = tau_define_communicator(reader->import->trace);
    evt_add(&thread->track, thread->now, kind, reader->communicator)->message = message;
}

static void add_event(struct reader *reader, struct thread *thread, struct tau_event *event,
                      int64_t parameter)
{
    switch (event->kind) {
    case TAU_TIMER:
        if (UNLIKELY(event->is_matched_receive) && parameter < 0 && !thread->has_received)
            evt_add(&thread->track, thread->now, EVT_POST, EVT_NONE)->request.id = UNRECORDED_RECEIVE_REQUEST;
        thread->has_received = false;
        evt_add_bare(&thread->track, thread->now, parameter > 0 ? EVT_ENTER : EVT_LEAVE,
                     region_of(reader, event));
        thread->in_completion = parameter > 0 && event->completes_requests;
        break;
    case TAU_SAMPLED:
    case TAU_SENT_SIZE:
    case TAU_REPEATED:
        add_sample(reader, thread, event, parameter);
        break;
    case TAU_GROWING:
        add_value(reader, thread, event, parameter);
        break;
    case TAU_SEND:
    case TAU_RECEIVE:
        add_message(reader, thread, event->kind == TAU_SEND ? EVT_SEND : EVT_RECEIVE, parameter);
        break;
    case TAU_FLUSH: /* This is not made a call, because TAU's own profile counts its time for the caller. */
        if (parameter > 0)
            evt_add_bare(&thread->track, thread->now, EVT_INSTANT, region_of(reader, event));
        break;
    case TAU_TRANSFER_ID:
        reader->transfer_ids++;
        break;
    case TAU_METADATA:
    case TAU_BOOKKEEPING:
        break;
    }
}

#define fail_here(reader, fault, ...)                                                                        \
    fail_at_byte(fault, (reader)->input->name, input_offset((reader)->input, (reader)->input->at),           \
                 __VA_ARGS__)

static bool advance_clock(struct reader *reader, struct thread *thread, uint64_t microseconds,
                          struct fault *fault)
{
    int128 time = ((int128)microseconds - reader->origin) * 1000;
    if (UNLIKELY(time >= EVT_TIME_LIMIT || time < thread->now - LONGEST_STEP_BACK))
        return fail_here(reader, fault, "the time %" PRIu64 " us is far from those before it", microseconds);
    reader->steps_back += time < thread->now;
    thread->now = max_i64(thread->now, (int64_t)time);
    return true;
}

static bool read_record(struct reader *reader, const struct record *record, struct fault *fault)
{
    uint32_t number = map_get(&reader->edf.by_id, record->event);
    if (UNLIKELY(number == MAP_ABSENT))
        return fail_here(reader, fault, "event %" PRIu32 " is not defined in %s", record->event,
                         reader->file->edf_path);
    struct tau_event *event = &reader->edf.events.items[number];
    struct thread *thread = thread_of(reader, record);
    if (!thread->is_taken || event->kind == TAU_METADATA || event->kind == TAU_BOOKKEEPING)
        return true;
    if (UNLIKELY(event->kind == TAU_TIMER && record->parameter != 1 && record->parameter != -1))
        return fail_here(reader, fault, "a timer's record is neither an entry nor an exit");
    /* A full buffer is flushed wherever it falls, even between the records of one sample. */
    if (thread->stage != NO_SAMPLE && event != thread->sampled && event->kind != TAU_FLUSH)
        end_sample(reader, thread);
    if (!advance_clock(reader, thread, record->microseconds, fault))
        return false;
    add_event(reader, thread, event, record->parameter);
    return true;
}

static bool read_records(struct reader *reader, struct fault *fault)
{
    struct input *input = reader->input;
    enum step step;
    while ((step = input_need(input, TAU_RECORD_SIZE, fault)) == STEP_ITEM) {
        if (!reader->threads.count)
            reader->is_swapped = starts_swapped(input->at);
        for (; input->end - input->at >= TAU_RECORD_SIZE; input->at += TAU_RECORD_SIZE) {
            struct record record = decode(input->at, reader->is_swapped);
            if (!read_record(reader, &record, fault))
                return false;
        }
        if (!evt_writer_ok(reader->import->writer, fault))
            return false;
    }
    return step == STEP_END &&
           (input->at == input->end || fail_here(reader, fault, "the file is cut inside a record"));
}

static void finish(struct reader *reader)
{
    for (size_t i = 0; i < reader->threads.count; i++) {
        end_sample(reader, &reader->threads.items[i]);
        evt_track_close(&reader->threads.items[i].track);
    }
    struct evt_trace *trace = reader->import->trace;
    evt_note(trace, EVT_REPAIRED, "times that ran backwards", reader->steps_back);
    evt_note(trace, EVT_REMARK, "user events left out as repeating a message or another event",
             reader->repeated);
    evt_note(trace, EVT_DROPPED, "ids of one-sided transfers", reader->transfer_ids);
    array_free(&reader->threads);
    map_free(&reader->thread_numbers);
    tau_edf_free(&reader->edf);
    input_close(reader->input);
}

bool tau_trace_file_read(const struct tau_trace_file *file, struct import *import, uint64_t origin,
                         struct fault *fault)
{
    struct reader reader = {.file = file, .import = import, .origin = origin, .communicator = EVT_NONE};
    bool ok = tau_edf_read(&reader.edf, import, file->edf_path, fault) &&
              (reader.input = import_open(import, file->path, fault)) && read_records(&reader, fault);
    finish(&reader);
    return ok;
}

#include "formats/projections/pe.h"

#include <inttypes.h>

/* How many fields come before the CPU time, at the least. */
enum { FIELDS_BEFORE_BEGIN_TOTALS = 8, FIELDS_BEFORE_END_TOTALS = 6 };

void pe_open(struct pe_writer *pe, struct run_names *names, const struct deliveries *deliveries, size_t log,
             uint32_t number)
{
    struct evt_trace *trace = names->import->trace;
    char *process = memory_printf("PE %" PRIu32, number);
    struct evt_location location = {
        .kind = EVT_THREAD, .rank = number, .process = process, .sole_messenger = true};
    window_start(&pe->window, names->import, evt_define_location(trace, &location));
    free(process);
    pe->names = names;
    pe->user = (struct user_events){.names = names, .window = &pe->window};
    pe->communicator = evt_define_communicator(trace, &(struct evt_communicator){.name = "Charm++"});
    for (size_t i = 0; i < COUNT_OF(pe->totals); i++)
        pe->totals[i] = EVT_UNKNOWN;
    delivery_cursor_open(&pe->delivered, deliveries, log, DELIVERED);
    delivery_cursor_open(&pe->repeated, deliveries, log, REPEATED);
}

static void add_instant(struct pe_writer *pe, enum activity activity)
{
    window_add(&pe->window, pe->now, EVT_INSTANT, activity_region(pe->names, activity));
}

static void add_attribute(struct pe_writer *pe, size_t attribute, int64_t value)
{
    window_add(&pe->window, pe->now, EVT_ATTRIBUTE, attribute_name(pe->names, attribute))->value =
        evt_integer(value);
}

static void add_message(struct pe_writer *pe, enum evt_kind kind, const struct log_record *record,
                        int64_t peer)
{
    struct held_record *held = window_add(&pe->window, pe->now, kind, pe->communicator);
    held->message.peer = (int32_t)peer;
    held->message.event = (int32_t)log_field(record, FIELD_EVENT);
    held->message.bytes = log_field(record, FIELD_BYTES);
}

/* Adds a send for each PE that got the message. Event numbers rise through a log. */
static void add_creation(struct pe_writer *pe, const struct log_record *record)
{
    struct delivery_cursor *delivered = &pe->delivered;
    int64_t event = log_field(record, FIELD_EVENT);
    bool has_receiver = false;
    for (; delivered->value != DELIVERY_END && (int64_t)(delivered->value >> 32) <= event;
         delivery_cursor_advance(delivered)) {
        if ((int64_t)(delivered->value >> 32) == event) {
            add_message(pe, EVT_SEND, record, (uint32_t)delivered->value);
            has_receiver = true;
        }
    }
    if (has_receiver)
        return;
    add_instant(pe, ACTIVITY_CREATION);
    add_attribute(pe, ATTRIBUTE_BYTES, log_field(record, FIELD_BYTES));
    pe->undelivered++;
}

/* Adds the CPU time and the PAPI counters. They are the last fields, and are found from the right, because
 * the number of indices before them varies. */
static void add_totals(struct pe_writer *pe, const struct log_record *record, size_t fields_before)
{
    const struct sts *sts = pe->names->sts;
    size_t count = 1 + (size_t)sts->papi_counters;
    if (sts->version < VERSION_WITH_CPU_TIME || record->fields.count < fields_before + count)
        return;
    const int64_t *totals = record->fields.items + record->fields.count - count;
    for (size_t i = 0; i < count; i++) {
        if (totals[i] <= pe->totals[i]) /* a resumed thread logs its CPU time as 0 */
            continue;
        pe->totals[i] = totals[i];
        uint32_t counter = i == 0 ? own_counter_id(pe->names, COUNTER_CPU_TIME)
                                  : listed_id(pe->names, STS_PAPI, (int64_t)i - 1);
        window_add(&pe->window, pe->now, EVT_COUNTER, counter)->value =
            evt_integer(i == 0 ? totals[i] * NANOSECONDS_PER_TICK : totals[i]);
    }
}

static void cut_innermost(struct pe_writer *pe)
{
    window_add(&pe->window, pe->now, EVT_CUT, pe->open[--pe->depth].region)->cut =
        (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1};
}

/* Every log ends inside the entry method that shuts tracing down. */
static void cut_all(struct pe_writer *pe)
{
    while (pe->depth > 0)
        cut_innermost(pe);
}

static void begin(struct pe_writer *pe, uint32_t region, enum log_type ended_by)
{
    if (pe->depth == MAX_OPEN_CALLS)
        cut_all(pe);
    pe->open[pe->depth++] = (struct open_activity){ended_by, region};
    window_add(&pe->window, pe->now, EVT_ENTER, region);
}

/* An end that crosses other calls is written as it is, for the matcher to repair. */
static void end(struct pe_writer *pe, enum log_type type)
{
    for (size_t i = pe->depth; i-- > 0;) {
        if (pe->open[i].ended_by == type) {
            window_add(&pe->window, pe->now, EVT_LEAVE, pe->open[i].region);
            memmove(pe->open + i, pe->open + i + 1, (--pe->depth - i) * sizeof *pe->open);
            return;
        }
    }
    pe->unbegun++;
}

static bool is_repeated(struct pe_writer *pe, uint64_t line)
{
    while (pe->repeated.value < line)
        delivery_cursor_advance(&pe->repeated);
    return pe->repeated.value == line;
}

static void begin_processing(struct pe_writer *pe, const struct log_record *record, uint64_t line)
{
    int64_t entry = log_field(record, FIELD_ENTRY);
    add_totals(pe, record, FIELDS_BEFORE_BEGIN_TOTALS);
    begin(pe, listed_id(pe->names, STS_ENTRY, entry), LOG_END_PROCESSING);
    size_t dimensions = min_size(sts_dimensions(pe->names->sts, entry), MAX_DIMENSIONS);
    for (size_t i = 0; i < dimensions && FIELD_INDICES + i < record->fields.count; i++)
        add_attribute(pe, ATTRIBUTE_INDEX + i, log_field(record, FIELD_INDICES + i));
    if (names_message(record, pe->names->sts) && !is_repeated(pe, line))
        add_message(pe, EVT_RECEIVE, record, log_field(record, FIELD_SOURCE));
}

static void switch_tracing(struct pe_writer *pe, bool pauses)
{
    if (pauses == pe->is_paused)
        return;
    cut_all(pe);
    window_add(&pe->window, pe->now, EVT_GAP, EVT_NONE)->gap.ends = !pauses;
    pe->is_paused = pauses;
}

/* Each of these activities is ended by the record whose type is one higher. */
static void begin_activity(struct pe_writer *pe, const struct log_record *record)
{
    static const enum activity activities[LOG_TYPE_COUNT] = {
        [LOG_BEGIN_IDLE] = ACTIVITY_IDLE,
        [LOG_BEGIN_PACK] = ACTIVITY_PACK,
        [LOG_BEGIN_UNPACK] = ACTIVITY_UNPACK,
        [LOG_BEGIN_INTERRUPT] = ACTIVITY_INTERRUPT,
    };
    uint32_t region = record->type == LOG_BEGIN_FUNCTION
                          ? listed_id(pe->names, STS_FUNCTION, log_field(record, FIELD_FUNCTION))
                          : activity_region(pe->names, activities[record->type]);
    begin(pe, region, record->type + 1);
}

static void add_landmark(struct pe_writer *pe, const struct log_record *record)
{
    static const enum activity activities[LOG_TYPE_COUNT] = {
        [LOG_ENQUEUE] = ACTIVITY_ENQUEUE,      [LOG_DEQUEUE] = ACTIVITY_DEQUEUE,
        [LOG_MESSAGE_RECV] = ACTIVITY_ARRIVAL, [LOG_BEGIN_COMPUTATION] = ACTIVITY_BEGIN,
        [LOG_END_COMPUTATION] = ACTIVITY_END,  [LOG_END_PHASE] = ACTIVITY_END_PHASE,
    };
    if (record->type == LOG_END_COMPUTATION) {
        cut_all(pe);
        pe->has_ended = true;
    }
    add_instant(pe, activities[record->type]);
    if (record->type == LOG_END_PHASE)
        add_attribute(pe, ATTRIBUTE_PHASE, log_field(record, 0));
}

const char *pe_add(struct pe_writer *pe, const struct log_record *record, uint64_t line)
{
    if (record->type != LOG_UNKNOWN && !is_logged_late(record->type)) {
        pe->early += record->time < pe->now;
        pe->now = max_i64(pe->now, record->time);
    }
    switch (record->type) {
    case LOG_CREATION:
    case LOG_BROADCAST:
    case LOG_MULTICAST:
        add_creation(pe, record);
        break;
    case LOG_BEGIN_PROCESSING:
        begin_processing(pe, record, line);
        break;
    case LOG_END_PROCESSING:
        add_totals(pe, record, FIELDS_BEFORE_END_TOTALS);
        end(pe, record->type);
        break;
    case LOG_BEGIN_IDLE:
    case LOG_BEGIN_PACK:
    case LOG_BEGIN_UNPACK:
    case LOG_BEGIN_INTERRUPT:
    case LOG_BEGIN_FUNCTION:
        begin_activity(pe, record);
        break;
    case LOG_END_IDLE:
    case LOG_END_PACK:
    case LOG_END_UNPACK:
    case LOG_END_INTERRUPT:
    case LOG_END_FUNCTION:
        end(pe, record->type);
        break;
    case LOG_BEGIN_TRACE:
    case LOG_END_TRACE:
        switch_tracing(pe, record->type == LOG_END_TRACE);
        break;
    case LOG_ENQUEUE:
    case LOG_DEQUEUE:
    case LOG_MESSAGE_RECV:
    case LOG_BEGIN_COMPUTATION:
    case LOG_END_COMPUTATION:
    case LOG_END_PHASE:
        add_landmark(pe, record);
        break;
    case LOG_UNKNOWN:
        pe->unknown++;
        break;
    default:
        return user_events_add(&pe->user, record, &pe->now);
    }
    return NULL;
}

bool pe_close(struct pe_writer *pe, struct fault *fault)
{
    struct evt_trace *trace = pe->names->import->trace;
    cut_all(pe);
    user_events_close(&pe->user, pe->now);
    evt_note(trace, EVT_DROPPED, "records of unknown types", pe->unknown);
    evt_note(trace, EVT_DROPPED, "ends without a begin", pe->unbegun);
    evt_note(trace, EVT_REPAIRED, "times that ran backwards", pe->early);
    evt_note(trace, EVT_REMARK, "created messages whose receiver no log shows", pe->undelivered);
    window_finish(&pe->window);
    return fault_forward(fault, &pe->delivered.fault) && fault_forward(fault, &pe->repeated.fault);
}

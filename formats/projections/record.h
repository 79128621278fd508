/* Parses one line of a PE's log, which has the record's type, then numbers, and for a few types some text.
 *
 *     2 4 158 63048 45 0 112 0 0 1 24450
 *
 * This line begins entry method 158 at 63048 microseconds, for the message of 112 bytes that was event 45 of
 * PE 0. */
#ifndef EVT_FORMATS_PROJECTIONS_RECORD_H
#define EVT_FORMATS_PROJECTIONS_RECORD_H

#include "base/memory.h"
#include "evt/record.h"

enum log_type {
    LOG_UNKNOWN = 0,
    LOG_CREATION = 1,
    LOG_BEGIN_PROCESSING = 2,
    LOG_END_PROCESSING = 3,
    LOG_ENQUEUE = 4,
    LOG_DEQUEUE = 5,
    LOG_BEGIN_COMPUTATION = 6,
    LOG_END_COMPUTATION = 7,
    LOG_BEGIN_INTERRUPT = 8,
    LOG_END_INTERRUPT = 9,
    LOG_MESSAGE_RECV = 10,
    LOG_BEGIN_TRACE = 11,
    LOG_END_TRACE = 12,
    LOG_USER_EVENT = 13,
    LOG_BEGIN_IDLE = 14,
    LOG_END_IDLE = 15,
    LOG_BEGIN_PACK = 16,
    LOG_END_PACK = 17,
    LOG_BEGIN_UNPACK = 18,
    LOG_END_UNPACK = 19,
    LOG_BROADCAST = 20,
    LOG_MULTICAST = 21,
    LOG_BEGIN_FUNCTION = 22,
    LOG_END_FUNCTION = 23,
    LOG_USER_VALUE = 26,
    LOG_MEMORY_USAGE = 27,
    LOG_NOTE = 28,
    LOG_BRACKETED_NOTE = 29,
    LOG_END_PHASE = 30,
    LOG_USER_STAT = 32,
    LOG_BEGIN_USER_PAIR = 98,
    LOG_END_USER_PAIR = 99,
    LOG_USER_PAIR = 100,
    LOG_TYPE_COUNT
};

/* Fields of the records that create and process messages. */
enum {
    FIELD_ENTRY = 1,
    FIELD_EVENT = 3,
    FIELD_SOURCE = 4,
    FIELD_BYTES = 5,
    FIELD_INDICES = 7,
    FIELD_PE_COUNT = 7
};

/* Fields of user events, and of notes and functions. */
enum { FIELD_USER_ID = 0, FIELD_USER_EVENT = 2, FIELD_NESTED_ID = 4 };
enum { FIELD_NOTE_END = 1, FIELD_NOTE_ID = 2, FIELD_FUNCTION = 1 };

enum { NANOSECONDS_PER_TICK = 1000 };

/* It is ready when zeroed, and can be used again for each line. */
struct log_record {
    enum log_type type;
    int64_t time; /* nanoseconds */
    ARRAY(int64_t) fields;
    const char *rest; /* what follows the numbers, in the line */
};

/* Returns NULL, or the reason why the line is not a record. */
const char *log_parse(struct log_record *record, const char *line, size_t length);

/* Returns EVT_UNKNOWN for a field that the record lacks, as it may in some versions. */
static inline int64_t log_field(const struct log_record *record, size_t index)
{
    return index < record->fields.count ? record->fields.items[index] : EVT_UNKNOWN;
}

static inline bool log_is_time(int64_t ticks)
{
    return ticks >= 0 && ticks < EVT_TIME_LIMIT / NANOSECONDS_PER_TICK;
}

/* Returns the text of a note, or NULL if its length does not fit. */
const char *log_note_text(const struct log_record *record);

#endif

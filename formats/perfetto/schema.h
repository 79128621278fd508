/* The field numbers of the messages that we read and write, from Perfetto's trace schema. */
#ifndef EVT_FORMATS_PERFETTO_SCHEMA_H
#define EVT_FORMATS_PERFETTO_SCHEMA_H

enum { TRACE_PACKET = 1 };

enum {
    PACKET_CLOCK_SNAPSHOT = 6,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_STATE_CLEARED = 41,
    PACKET_PREVIOUS_DROPPED = 42,
    PACKET_COMPRESSED_PACKETS = 50,
    PACKET_CLOCK = 58,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_ZSTD_PACKETS = 133,
};

enum { PACKET_KERNEL_EVENTS = 1, PACKET_PROFILER_SAMPLE = 66 };
enum { SEQUENCE_STARTS_ANEW = 1, SEQUENCE_NEEDS_STATE = 2 };

enum {
    DESCRIPTOR_UUID = 1,
    DESCRIPTOR_NAME = 2,
    DESCRIPTOR_PROCESS = 3,
    DESCRIPTOR_THREAD = 4,
    DESCRIPTOR_PARENT_UUID = 5,
    DESCRIPTOR_CHROME_PROCESS = 6,
    DESCRIPTOR_CHROME_THREAD = 7,
    DESCRIPTOR_COUNTER = 8,
    DESCRIPTOR_STATIC_NAME = 10,
};

enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum {
    COUNTER_TYPE = 1,
    COUNTER_UNIT = 3,
    COUNTER_MULTIPLIER = 4,
    COUNTER_IS_INCREMENTAL = 5,
    COUNTER_UNIT_NAME = 6
};
enum { COUNTS_THREAD_TIME = 1, COUNTS_INSTRUCTIONS = 2 };
enum { UNIT_NANOSECONDS = 1, UNIT_BYTES = 3 };

enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_TRACE_CLOCK = 2 };
enum { CLOCK_ID = 1, CLOCK_TIMESTAMP = 2, CLOCK_IS_INCREMENTAL = 3, CLOCK_UNIT = 4 };
enum { WALL_CLOCK = 1, TRACE_CLOCK = 6, FIRST_CLOCK_OF_SEQUENCE = 64, LAST_CLOCK_OF_SEQUENCE = 127 };
enum { DEFAULTS_CLOCK = 58, DEFAULTS_OF_EVENTS = 11, DEFAULTS_TRACK_UUID = 11 };

enum {
    INTERNED_CATEGORIES = 1,
    INTERNED_EVENT_NAMES = 2,
    INTERNED_ANNOTATION_NAMES = 3,
    INTERNED_ANNOTATION_TEXTS = 29
};
enum { INTERNED_IID = 1, INTERNED_TEXT = 2 };

/* The defaults of events give the tracks of extra values in the same fields. */
enum {
    EVENT_CATEGORY_IID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_LEGACY = 6,
    EVENT_TYPE = 9,
    EVENT_NAME_IID = 10,
    EVENT_TRACK_UUID = 11,
    EVENT_EXTRA_VALUE = 12,
    EVENT_CATEGORY = 22,
    EVENT_NAME = 23,
    EVENT_COUNTER_VALUE = 30,
    EVENT_EXTRA_TRACK = 31,
    EVENT_OLD_FLOW = 36,
    EVENT_OLD_ENDING_FLOW = 42,
    EVENT_REAL_COUNTER_VALUE = 44,
    EVENT_EXTRA_REAL_TRACK = 45,
    EVENT_EXTRA_REAL_VALUE = 46,
    EVENT_FLOW = 47,
    EVENT_ENDING_FLOW = 48,
};

enum event_type { TYPE_UNSPECIFIED, TYPE_SLICE_BEGIN, TYPE_SLICE_END, TYPE_INSTANT, TYPE_COUNTER };

enum {
    LEGACY_PHASE = 2,
    LEGACY_DURATION_US = 3,
    LEGACY_ID = 6,
    LEGACY_BIND_ID = 8,
    LEGACY_LOCAL_ID = 10,
    LEGACY_GLOBAL_ID = 11,
    LEGACY_BIND_TO_ENCLOSING = 12,
    LEGACY_FLOW_DIRECTION = 13,
    LEGACY_PID_OVERRIDE = 18,
    LEGACY_TID_OVERRIDE = 19
};

enum { LEGACY_FLOW_IN = 1, LEGACY_FLOW_OUT = 2 }; /* bits */

enum {
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_BOOLEAN = 2,
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_REAL = 5,
    ANNOTATION_TEXT = 6,
    ANNOTATION_POINTER = 7,
    ANNOTATION_JSON = 9,
    ANNOTATION_NAME = 10,
    ANNOTATION_MEMBER = 11,
    ANNOTATION_ELEMENT = 12,
    ANNOTATION_TEXT_IID = 17,
};

/* What evt2perfetto adds so that trace2evt gets the stream back. Perfetto passes over these fields. */
#define OWN_MARK "evtools 2"

enum {
    PACKET_OWN_MARK = 1900,       /* OWN_MARK, in the first packet */
    PACKET_OWN_ZERO = 1901,       /* in the same packet: what was added to all times */
    PACKET_OWN_DEFINITION = 1902, /* as in a stream's definition block */
    PACKET_OWN_LOCATION = 1903,   /* the location of the events that follow */
    PACKET_OWN_EVENT = 1904,      /* a track event that viewers should not show */
    PACKET_OWN_END = 1905,        /* in the last packet */
    /* This stands beside an event, and holds varints: the kind, the subject plus one, and the fields. Each
     * field is the zigzagged difference from that of the previous record of its kind since
     * PACKET_OWN_LOCATION. A collective's duration is first XORed with the time since the latest enter after
     * that packet, or since 0. The two are usually equal, and a constant deflates faster. */
    PACKET_OWN_RECORD = 1906,
    ANNOTATION_OWN_IS_JSON = 1900,
};

#endif

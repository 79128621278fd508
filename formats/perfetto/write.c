/* The trace is one sequence of packets: track descriptors, interned names, then a packet for each begin, end,
 * instant, counter value and end of an arrow. Runs of packets are deflated into `compressed_packets`.
 * A process's or thread's track has its pid or tid as its uuid, and counter tracks follow those.
 *
 * The events of a thread leave out their track, and give their time as the step from the event before. That
 * makes them a third shorter and more alike, and deflating them is most of the work.
 *
 * Whatever track events cannot say goes into fields of our own, which schema.h lists and replay.c reads. */
#include "formats/perfetto/write.h"

#include "base/files/deflate.h"
#include "engine/chapters.h"
#include "evt/entries.h"
#include "formats/common/protobuf/protobuf.h"
#include "formats/common/viewer/labels.h"
#include "formats/perfetto/schema.h"

enum { SEQUENCE = 1, EVENT_ROOM = 16 * PROTOBUF_FIELD_ROOM, MOST_SIDE_TRACKS = 256 };

/* Perfetto asks for packets under 512 KiB. A run of this size also stays in the cache. */
enum { RUN_SIZE = 256 << 10, CHAPTER_RECORDS = 60000 };

/* One thread's. */
struct writing {
    const struct viewer *viewer;
    const bool *has_category; /* by region */
    struct drawing drawing;
    struct output run, *chapter; /* The run is in memory, and goes to the chapter once it is deflated. */
    struct deflater *deflater;
    uint64_t omitted[EVT_KIND_COUNT];

    /* These belong to the track at hand. They start anew in each chapter. */
    uint32_t tid;                   /* 0 before the chapter's first track */
    int64_t clock;                  /* the time from which the next event counts */
    struct map described_counters;  /* by id */
    ARRAY(int64_t) pending_ends;    /* of the whole calls that are open, innermost last */
    ARRAY(int64_t) side_track_ends; /* of the last slice on each; see write_cut */
    union evt_fields previous_fields[EVT_KIND_COUNT];
    int64_t latest_enter;
};

static void pack_run(struct writing *writing)
{
    if (writing->run.buffer.count == 0)
        return;
    if (!writing->deflater)
        writing->deflater = deflater_new();
    output_room(writing->chapter, RUN_SIZE); /* This empties a chapter that has grown too large. */
    struct bytes *to = &writing->chapter->buffer;
    size_t packet = protobuf_open(to, TRACE_PACKET);
    size_t content = protobuf_open(to, PACKET_COMPRESSED_PACKETS);
    deflate_zlib(writing->deflater, &writing->run.buffer, to);
    protobuf_close(to, content);
    protobuf_close(to, packet);
    writing->run.buffer.count = 0;
}

static inline void pack_if_full(struct writing *writing)
{
    if (UNLIKELY(writing->run.buffer.count >= RUN_SIZE))
        pack_run(writing);
}

/* Where a packet and the message in it began. */
struct packet {
    size_t start, content;
};

static struct packet open_packet(struct bytes *to, unsigned field)
{
    size_t start = protobuf_open(to, TRACE_PACKET);
    protobuf_number(to, PACKET_SEQUENCE, SEQUENCE);
    return (struct packet){start, protobuf_open(to, field)};
}

static inline void close_packet(struct writing *writing, struct packet packet)
{
    protobuf_close(&writing->run.buffer, packet.content);
    protobuf_close(&writing->run.buffer, packet.start);
    pack_if_full(writing);
}

/* An event is begun through a pointer, which is faster than through the run. It has room for EVENT_ROOM
 * bytes. */
struct event {
    uint8_t *start, *content, *at;
};

static ALWAYS_INLINE struct event begin_timed_packet(struct writing *writing, int64_t time, unsigned field)
{
    int64_t clock = writing->clock;
    writing->clock = max_i64(clock, time);
    uint8_t *start = protobuf_put_short(bytes_room(&writing->run.buffer, EVENT_ROOM), TRACE_PACKET),
            *at = NULL;
    if (LIKELY(time >= clock)) {
        at = protobuf_put_number(start, PACKET_TIMESTAMP, (uint64_t)(time - clock));
    } else { /* Time goes back around an arrow whose ends were moved. */
        at = protobuf_put_number(start, PACKET_TIMESTAMP, (uint64_t)(time - writing->viewer->zero));
        at = protobuf_put_number(at, PACKET_CLOCK, TRACE_CLOCK);
    }
    at = protobuf_put_short(protobuf_put_number(at, PACKET_SEQUENCE, SEQUENCE), field);
    return (struct event){start, at, at};
}

/* The event is on the thread's own track. */
static ALWAYS_INLINE struct event begin_event(struct writing *writing, int64_t time, enum event_type type)
{
    struct event event = begin_timed_packet(writing, time, PACKET_TRACK_EVENT);
    event.at = protobuf_put_number(event.at, EVENT_TYPE, type);
    return event;
}

/* For an event that goes on with fields of any size. */
static ALWAYS_INLINE struct packet continue_in_run(struct writing *writing, struct event event)
{
    struct bytes *to = &writing->run.buffer;
    bytes_end_at(to, event.at);
    return (struct packet){(size_t)(event.start - to->items), (size_t)(event.content - to->items)};
}

/* For an event of a few numbers. */
static ALWAYS_INLINE void end_short_event(struct writing *writing, struct event event)
{
    bytes_end_at(&writing->run.buffer,
                 protobuf_end_short(event.start, protobuf_end_short(event.content, event.at)));
    pack_if_full(writing);
}

static struct packet open_event_on(struct writing *writing, uint64_t track, int64_t time,
                                   enum event_type type)
{
    struct event event = begin_event(writing, time, type);
    event.at = protobuf_put_number(event.at, EVENT_TRACK_UUID, track);
    return continue_in_run(writing, event);
}

static void write_own_number(struct bytes *to, unsigned field, uint64_t number)
{
    size_t start = protobuf_open(to, TRACE_PACKET);
    protobuf_number(to, PACKET_SEQUENCE, SEQUENCE);
    protobuf_number(to, field, number);
    protobuf_close(to, start);
}

/* Closes an event that stands for a record with fields, and puts those beside it; see PACKET_OWN_RECORD. */
static void close_with_record(struct writing *writing, struct packet packet, const struct evt_block *block,
                              const struct evt_record *record)
{
    struct bytes *to = &writing->run.buffer;
    protobuf_close(to, packet.content);
    union evt_fields fields = *evt_fields(block, record);
    if (record->kind == EVT_COLLECTIVE)
        fields.collective.duration ^= record->time - writing->latest_enter;
    int64_t *previous = writing->previous_fields[record->kind].all;
    size_t count = evt_kinds[record->kind].field_count;
    uint8_t *content = protobuf_put_short(bytes_room(to, EVENT_ROOM), PACKET_OWN_RECORD);
    uint8_t *at = store_varint(store_varint(content, record->kind), (uint32_t)(record->subject + 1));
    for (size_t i = 0; i < count; i++) {
        int64_t field = fields.all[i];
        at = store_varint(at, zigzag((int64_t)((uint64_t)field - (uint64_t)previous[i])));
        previous[i] = field;
    }
    bytes_end_at(to, protobuf_end_short(content, at));
    protobuf_close(to, packet.start);
    pack_if_full(writing);
}

static void describe_track(struct writing *writing, const struct evt_location *location,
                           struct viewer_track track, bool is_thread)
{
    struct bytes *to = &writing->run.buffer;
    struct packet packet = open_packet(to, PACKET_TRACK_DESCRIPTOR);
    protobuf_number(to, DESCRIPTOR_UUID, is_thread ? track.tid : track.pid);
    size_t owner = protobuf_open(to, is_thread ? DESCRIPTOR_THREAD : DESCRIPTOR_PROCESS);
    protobuf_number(to, is_thread ? THREAD_PID : PROCESS_PID, track.pid);
    if (is_thread)
        protobuf_number(to, THREAD_TID, track.tid);
    char *label = is_thread ? label_track(location) : label_process(location);
    protobuf_text(&writing->run, is_thread ? THREAD_NAME : PROCESS_NAME, label);
    free(label);
    protobuf_close(to, owner);
    close_packet(writing, packet);
}

static void describe_tracks(struct writing *writing)
{
    const struct viewer *viewer = writing->viewer;
    uint32_t pid = 0;
    for (size_t i = 0; i < viewer->track_count; i++) {
        const struct evt_location *location = &viewer->trace->locations.items[viewer->sorted_locations[i]];
        struct viewer_track track = viewer->tracks[viewer->sorted_locations[i]];
        if (track.pid != pid)
            describe_track(writing, location, track, false);
        pid = track.pid;
        describe_track(writing, location, track, true);
    }
}

/* Perfetto's ids are ours plus one, because 0 means none there. */
static void intern(struct writing *writing, unsigned table, size_t id, const char *text)
{
    struct bytes *to = &writing->run.buffer;
    struct packet packet = open_packet(to, PACKET_INTERNED_DATA);
    size_t entry = protobuf_open(to, table);
    protobuf_number(to, INTERNED_IID, id + 1);
    protobuf_text(&writing->run, INTERNED_TEXT, text);
    protobuf_close(to, entry);
    close_packet(writing, packet);
}

/* The stream's list of earlier programs is left out, as it is by the other converters. */
static void write_definitions(struct writing *writing)
{
    const struct interner *entries = &writing->viewer->trace->entries;
    for (size_t i = 0; i < entries->keys.count; i++) {
        struct interned entry = entries->keys.items[i];
        if (entry.bytes[0] == ENTRY_STAGE)
            continue;
        struct packet packet = open_packet(&writing->run.buffer, PACKET_OWN_DEFINITION);
        entries_write(&writing->run.buffer, entry.bytes, entry.size);
        close_packet(writing, packet);
    }
}

/* The name of a kind of activity. Those of its fields follow it. */
static size_t activity_name_id(const struct evt_trace *trace, enum evt_kind kind)
{
    return trace->names.count + (size_t)kind * (1 + LABEL_MAX_FIELDS);
}

/* The texts of activities are numbered in turns: a communicator, a file, and then a choice of each kind. */
static size_t activity_text_id(enum evt_kind kind, const struct label_field *field)
{
    enum { TURN = 2 + EVT_KIND_COUNT };
    size_t source = field->key != LABEL_SUBJECT ? 2 + kind : evt_kinds[kind].table == EVT_NAMES;
    return (size_t)field->number * TURN + source;
}

static void intern_activity_text(struct writing *writing, enum evt_kind kind, struct label_field field)
{
    intern(writing, INTERNED_ANNOTATION_TEXTS, activity_text_id(kind, &field), field.text);
}

/* Only the first field of an activity can have choices. */
static void intern_activity_texts(struct writing *writing)
{
    const struct evt_trace *trace = writing->viewer->trace;
    for (uint32_t id = 0; id < trace->communicators.count; id++)
        intern_activity_text(writing, EVT_SEND,
                             (struct label_field){LABEL_SUBJECT, trace->communicators.items[id].name, id});
    for (uint32_t id = 0; id < trace->names.count; id++)
        intern_activity_text(writing, EVT_IO,
                             (struct label_field){LABEL_SUBJECT, trace->names.items[id], id});
    for (enum evt_kind kind = 0; kind < EVT_KIND_COUNT; kind++) {
        if (!viewer_is_activity(kind))
            continue;
        const struct evt_field_info *first = evt_kinds[kind].fields;
        for (uint32_t choice = 0; choice < first->choice_count; choice++)
            intern_activity_text(writing, kind, (struct label_field){0, first->choices[choice], choice});
        size_t id = activity_name_id(trace, kind);
        intern(writing, INTERNED_ANNOTATION_NAMES, id, evt_kinds[kind].name);
        for (unsigned key = 0; key < LABEL_MAX_FIELDS; key++)
            if (label_field_name(kind, key))
                intern(writing, INTERNED_ANNOTATION_NAMES, id + 1 + key, label_field_name(kind, key));
    }
}

static void write_head(struct writing *writing)
{
    const struct evt_trace *trace = writing->viewer->trace;
    struct bytes *to = &writing->run.buffer;
    size_t first = protobuf_open(to, TRACE_PACKET);
    protobuf_number(to, PACKET_SEQUENCE, SEQUENCE);
    protobuf_number(to, PACKET_SEQUENCE_FLAGS, SEQUENCE_STARTS_ANEW);
    protobuf_text(&writing->run, PACKET_OWN_MARK, OWN_MARK);
    protobuf_number(to, PACKET_OWN_ZERO, (uint64_t)-writing->viewer->zero);
    protobuf_close(to, first);
    write_definitions(writing);
    describe_tracks(writing);
    for (size_t id = 0; id < trace->regions.count; id++) {
        const char *category = label_category(&trace->regions.items[id]);
        intern(writing, INTERNED_EVENT_NAMES, id, trace->regions.items[id].name);
        if (*category)
            intern(writing, INTERNED_CATEGORIES, id, category);
    }
    for (size_t id = 0; id < trace->names.count; id++)
        intern(writing, INTERNED_ANNOTATION_NAMES, id, trace->names.items[id]);
    intern(writing, INTERNED_EVENT_NAMES, trace->regions.count, VIEWER_MESSAGE_ARROW);
    intern(writing, INTERNED_CATEGORIES, trace->regions.count, "arrow");
    intern_activity_texts(writing);
}

static void annotate(struct writing *writing, const struct evt_block *block, const struct evt_record *record)
{
    struct bytes *to = &writing->run.buffer;
    while (evt_has_attributes(block, record)) {
        struct evt_value value = evt_fields(block, ++record)->value;
        size_t annotation = protobuf_open(to, EVENT_ANNOTATION);
        protobuf_number(to, ANNOTATION_NAME_IID, record->subject + 1);
        if (!evt_is_number(value))
            protobuf_text(&writing->run, ANNOTATION_TEXT, evt_text(block, value));
        else if (value.type == EVT_REAL)
            protobuf_real(to, ANNOTATION_REAL, evt_number(value));
        else
            protobuf_number(to, value.type == EVT_INTEGER ? ANNOTATION_INTEGER : ANNOTATION_UNSIGNED,
                            (uint64_t)value.bits);
        if (value.type == EVT_JSON)
            protobuf_number(to, ANNOTATION_OWN_IS_JSON, true);
        protobuf_close(to, annotation);
    }
}

static void annotate_activity(struct writing *writing, const struct evt_block *block,
                              const struct viewer_call *call)
{
    const struct evt_trace *trace = writing->viewer->trace;
    struct bytes *to = &writing->run.buffer;
    struct label_field fields[LABEL_MAX_FIELDS];
    enum evt_kind kind = call->activity->kind;
    size_t count = label_activity(trace, block, call, fields), kind_iid = activity_name_id(trace, kind) + 1;
    size_t annotation = protobuf_open(to, EVENT_ANNOTATION);
    uint8_t *at = bytes_room(to, (1 + 3 * count) * PROTOBUF_FIELD_ROOM);
    at = protobuf_put_number(at, ANNOTATION_NAME_IID, kind_iid);
    for (const struct label_field *field = fields; field < fields + count; field++) {
        uint8_t *member = protobuf_put_short(at, ANNOTATION_MEMBER);
        at = protobuf_put_number(member, ANNOTATION_NAME_IID, kind_iid + 1 + field->key);
        at = field->text ? protobuf_put_number(at, ANNOTATION_TEXT_IID, activity_text_id(kind, field) + 1)
                         : protobuf_put_number(at, ANNOTATION_INTEGER, (uint64_t)field->number);
        protobuf_end_short(member, at);
    }
    bytes_end_at(to, at);
    protobuf_close(to, annotation);
}

/* Track events have no duration, so the end of a whole call is written once the time has reached it. */
static ALWAYS_INLINE void end_calls_until(struct writing *writing, int64_t time)
{
    const int64_t *ends = writing->pending_ends.items;
    size_t count = writing->pending_ends.count;
    while (count && ends[count - 1] <= time)
        end_short_event(writing, begin_event(writing, ends[--count], TYPE_SLICE_END));
    writing->pending_ends.count = count;
}

static void end_detailed_slice(struct writing *writing, struct packet packet, const struct evt_block *block,
                               const struct viewer_call *call)
{
    if (evt_has_attributes(block, call->opener))
        annotate(writing, block, call->opener);
    if (call->activity)
        annotate_activity(writing, block, call);
    if (UNLIKELY(call->opener->kind == EVT_RESUME))
        close_with_record(writing, packet, block, call->opener);
    else
        close_packet(writing, packet);
}

static ALWAYS_INLINE void write_slice(struct writing *writing, const struct evt_block *block,
                                      const struct viewer_call *call, enum event_type type)
{
    const struct evt_record record = *call->opener;
    bool is_bare = !call->activity && !evt_has_attributes(block, call->opener) && record.kind != EVT_RESUME;
    end_calls_until(writing, record.time);
    if (record.kind == EVT_ENTER)
        writing->latest_enter = record.time;
    struct event event = begin_event(writing, record.time, type);
    event.at = protobuf_put_number(event.at, EVENT_NAME_IID, record.subject + 1);
    if (writing->has_category[record.subject])
        event.at = protobuf_put_number(event.at, EVENT_CATEGORY_IID, record.subject + 1);
    if (is_bare)
        end_short_event(writing, event);
    else
        end_detailed_slice(writing, continue_in_run(writing, event), block, call);
}

static void paint_open_call(void *context, const struct evt_block *block, const struct viewer_call *call)
{
    write_slice(context, block, call, TYPE_SLICE_BEGIN);
}

static void paint_whole_call(void *context, const struct evt_block *block, const struct viewer_call *call,
                             int64_t end)
{
    struct writing *writing = context;
    write_slice(writing, block, call, TYPE_SLICE_BEGIN);
    array_reserve(&writing->pending_ends, writing->pending_ends.count + 1);
    writing->pending_ends.items[writing->pending_ends.count++] = end;
}

/* Returns the uuid of a side track that is free at `start`, or 0 if they are all taken. */
static uint64_t take_side_track(struct writing *writing, uint32_t location, int64_t start, int64_t end)
{
    size_t number = 0;
    while (number < writing->side_track_ends.count && writing->side_track_ends.items[number] > start)
        number++;
    if (number == MOST_SIDE_TRACKS)
        return 0;
    uint64_t uuid = UINT64_C(1) << 63 | map_pair(location, (uint32_t)number);
    if (number == writing->side_track_ends.count) {
        struct packet packet = open_packet(&writing->run.buffer, PACKET_TRACK_DESCRIPTOR);
        protobuf_number(&writing->run.buffer, DESCRIPTOR_UUID, uuid);
        protobuf_number(&writing->run.buffer, DESCRIPTOR_PARENT_UUID, writing->tid);
        protobuf_text(&writing->run, DESCRIPTOR_NAME, "overlapping calls");
        close_packet(writing, packet);
    }
    *array_at(&writing->side_track_ends, number) = end;
    return uuid;
}

/* The slices of a track must nest. So where a call's true end is not that of its slice, the slice says so,
 * and any later part is drawn below the thread. */
static void write_cut(struct writing *writing, const struct evt_block *block, const struct evt_record *cut,
                      struct packet packet)
{
    struct bytes *to = &writing->run.buffer;
    int64_t remaining = evt_remaining(block, cut);
    if (remaining) {
        size_t annotation = protobuf_open(to, EVENT_ANNOTATION);
        protobuf_text(&writing->run, ANNOTATION_NAME, "true end, in ns from here");
        protobuf_number(to, ANNOTATION_INTEGER, (uint64_t)remaining);
        protobuf_close(to, annotation);
    }
    close_with_record(writing, packet, block, cut);
    if (remaining <= 0 || (int128)cut->time - writing->viewer->zero + remaining >= EVT_TIME_LIMIT)
        return;
    uint64_t track = take_side_track(writing, block->location, cut->time, cut->time + remaining);
    if (!track)
        return;
    packet = open_event_on(writing, track, cut->time, TYPE_SLICE_BEGIN);
    protobuf_number(to, EVENT_NAME_IID, cut->subject + 1);
    close_packet(writing, packet);
    close_packet(writing, open_event_on(writing, track, cut->time + remaining, TYPE_SLICE_END));
}

static void paint_close_call(void *context, const struct evt_block *block, const struct evt_record *closer)
{
    struct writing *writing = context;
    end_calls_until(writing, closer->time);
    struct packet packet = continue_in_run(writing, begin_event(writing, closer->time, TYPE_SLICE_END));
    if (evt_has_attributes(block, closer))
        annotate(writing, block, closer);
    if (closer->kind == EVT_CUT)
        write_cut(writing, block, closer, packet);
    else
        close_packet(writing, packet);
}

static void describe_counter(struct writing *writing, uint64_t uuid, uint32_t location, uint32_t id)
{
    const struct evt_trace *trace = writing->viewer->trace;
    struct bytes *to = &writing->run.buffer;
    char *name = label_counter(&trace->counters.items[id]);
    char *owner = label_counter_owner(&trace->locations.items[location]);
    char *label = memory_printf("%s%s%s", name, owner ? " " : "", owner ? owner : "");
    struct packet packet = open_packet(to, PACKET_TRACK_DESCRIPTOR);
    protobuf_number(to, DESCRIPTOR_UUID, uuid);
    protobuf_number(to, DESCRIPTOR_PARENT_UUID, writing->viewer->tracks[location].pid);
    protobuf_text(&writing->run, DESCRIPTOR_NAME, label);
    size_t counter = protobuf_open(to, DESCRIPTOR_COUNTER);
    protobuf_text(&writing->run, COUNTER_UNIT_NAME, trace->counters.items[id].unit);
    protobuf_close(to, counter);
    close_packet(writing, packet);
    free(label);
    free(owner);
    free(name);
}

static void write_counter(struct writing *writing, const struct evt_block *block,
                          const struct evt_record *record)
{
    size_t known = writing->described_counters.count;
    uint64_t number = (uint64_t)record->subject * writing->viewer->track_count + block->location;
    uint64_t uuid = (uint64_t)EVT_MAX_RANKS + EVT_MAX_LOCATIONS + 1 + number;
    if (map_number(&writing->described_counters, record->subject) == known)
        describe_counter(writing, uuid, block->location, record->subject);
    struct evt_value value = evt_fields(block, record)->value;
    struct packet packet = open_event_on(writing, uuid, record->time, TYPE_COUNTER);
    if (value.type == EVT_INTEGER)
        protobuf_number(&writing->run.buffer, EVENT_COUNTER_VALUE, (uint64_t)value.bits);
    else
        protobuf_real(&writing->run.buffer, EVENT_REAL_COUNTER_VALUE, evt_number(value));
    annotate(writing, block, record);
    close_with_record(writing, packet, block, record);
}

static void write_unshown(struct writing *writing, const struct evt_block *block,
                          const struct evt_record *record)
{
    struct packet packet =
        continue_in_run(writing, begin_timed_packet(writing, record->time, PACKET_OWN_EVENT));
    if (evt_has_attributes(block, record))
        annotate(writing, block, record);
    close_with_record(writing, packet, block, record);
    writing->omitted[record->kind]++;
}

static void paint_point(void *context, const struct evt_block *block, const struct evt_record *record)
{
    struct writing *writing = context;
    end_calls_until(writing, record->time);
    if (record->kind == EVT_INSTANT)
        write_slice(writing, block, &(struct viewer_call){record}, TYPE_INSTANT);
    else if (record->kind == EVT_COUNTER)
        write_counter(writing, block, record);
    else
        write_unshown(writing, block, record);
}

/* An arrow is a pair of flow events, which have times of their own. Flow ids on slices would be joined in the
 * order in which the slices begin, and that would turn the arrow of a late sender round. */
static void paint_arrow(void *context, const struct arrow_tip *tip, const char *name)
{
    struct writing *writing = context;
    size_t arrow_iid = writing->viewer->trace->regions.count + 1;
    struct event event = begin_timed_packet(writing, tip->time, PACKET_TRACK_EVENT);
    event.at = protobuf_put_number(event.at, EVENT_CATEGORY_IID, arrow_iid);
    uint8_t *flow = protobuf_put_short(event.at, EVENT_LEGACY);
    event.at = protobuf_put_number(flow, LEGACY_PHASE, tip->is_head ? 'f' : 's');
    event.at = protobuf_put_number(event.at, LEGACY_BIND_TO_ENCLOSING, true);
    event.at = protobuf_end_short(flow, protobuf_put_number(event.at, LEGACY_ID, tip->id));
    if (name == VIEWER_MESSAGE_ARROW) {
        event.at = protobuf_put_number(event.at, EVENT_NAME_IID, arrow_iid);
        end_short_event(writing, event);
    } else {
        struct packet packet = continue_in_run(writing, event);
        protobuf_text(&writing->run, EVENT_NAME, name);
        close_packet(writing, packet);
    }
}

/* Makes the track the default one, and makes the next event count its time from the trace's zero. */
static void begin_track(struct writing *writing, uint32_t location)
{
    struct viewer_track track = writing->viewer->tracks[location];
    struct bytes *to = &writing->run.buffer;
    writing->tid = track.tid;
    writing->side_track_ends.count = 0;
    writing->latest_enter = 0;
    memset(writing->previous_fields, 0, sizeof writing->previous_fields);
    map_free(&writing->described_counters);
    writing->clock = writing->viewer->zero;
    write_own_number(to, PACKET_OWN_LOCATION, location);

    struct packet packet = open_packet(to, PACKET_CLOCK_SNAPSHOT);
    for (int is_incremental = 0; is_incremental <= 1; is_incremental++) {
        size_t clock = protobuf_open(to, SNAPSHOT_CLOCK);
        protobuf_number(to, CLOCK_ID, is_incremental ? FIRST_CLOCK_OF_SEQUENCE : TRACE_CLOCK);
        protobuf_number(to, CLOCK_TIMESTAMP, 0);
        protobuf_number(to, CLOCK_IS_INCREMENTAL, (uint64_t)is_incremental);
        protobuf_close(to, clock);
    }
    close_packet(writing, packet);

    packet = open_packet(to, PACKET_DEFAULTS);
    protobuf_number(to, DEFAULTS_CLOCK, FIRST_CLOCK_OF_SEQUENCE);
    size_t events = protobuf_open(to, DEFAULTS_OF_EVENTS);
    protobuf_number(to, DEFAULTS_TRACK_UUID, track.tid);
    protobuf_close(to, events);
    close_packet(writing, packet);
}

static bool select_location(void *context, size_t window, const struct evt_block *block, struct fault *fault)
{
    (void)window;
    struct writing *writing = context;
    end_calls_until(writing, INT64_MAX);
    if (writing->tid != writing->viewer->tracks[block->location].tid)
        begin_track(writing, block->location);
    return output_ok(writing->chapter, fault);
}

/* The chapters are the head, those of the viewer's blocks, and the mark of the end. */
static bool make_chapter(void *context, size_t chapter, unsigned worker, struct output *text,
                         struct fault *fault)
{
    struct writing *writing = (struct writing *)context + worker;
    writing->chapter = text;
    writing->tid = 0;
    if (chapter == 0)
        write_head(writing);
    else if (chapter > block_store_chapters(&writing->viewer->blocks))
        write_own_number(&writing->run.buffer, PACKET_OWN_END, true);
    else if (!viewer_draw(&writing->drawing, chapter - 1, fault))
        return false;
    end_calls_until(writing, INT64_MAX);
    pack_run(writing);
    return true;
}

static void free_writing(struct writing *writing)
{
    drawing_free(&writing->drawing);
    output_discard(&writing->run);
    free(writing->deflater);
    map_free(&writing->described_counters);
    array_free(&writing->pending_ends);
    array_free(&writing->side_track_ends);
}

/* Messages, collectives, transfers, I/O and links show as args or arrows, and requests only serve to match
 * those. So only the other kinds count as dropped. */
static void note_omissions(const struct writing *writing)
{
    static const enum evt_kind without_picture[] = {EVT_ITERATION,   EVT_FORK,   EVT_JOIN, EVT_LOCK,
                                                    EVT_TASK_SWITCH, EVT_SAMPLE, EVT_GAP,  EVT_CANCEL};
    for (enum evt_kind kind = 0; kind < EVT_KIND_COUNT; kind++) {
        enum evt_note_kind note = EVT_REMARK;
        for (size_t i = 0; i < COUNT_OF(without_picture); i++)
            note = kind == without_picture[i] ? EVT_DROPPED : note;
        if (!writing->omitted[kind])
            continue;
        char *what = memory_printf("%s records%s", evt_kinds[kind].name,
                                   note == EVT_REMARK ? " that show only as args or arrows, if at all"
                                                      : " from the picture");
        evt_note(writing->viewer->trace, note, what, writing->omitted[kind]);
        free(what);
    }
}

static bool write_trace(const struct viewer *viewer, struct output *output, struct fault *fault)
{
    static const struct painter painter = {paint_whole_call, paint_open_call, paint_close_call,
                                           paint_point,      paint_arrow,     select_location};
    bool *has_category = memory_zeroed(viewer->trace->regions.count, sizeof *has_category);
    for (size_t id = 0; id < viewer->trace->regions.count; id++)
        has_category[id] = *label_category(&viewer->trace->regions.items[id]) != '\0';
    unsigned jobs = feed_jobs(viewer->feed);
    struct writing *writings = memory_zeroed(jobs, sizeof *writings);
    for (unsigned i = 0; i < jobs; i++) {
        writings[i] = (struct writing){viewer, has_category, {viewer, &painter, &writings[i]}};
        output_to_memory(&writings[i].run);
    }
    struct chapters chapters = {block_store_chapters(&viewer->blocks) + 2, jobs, make_chapter, writings};
    bool done = chapters_write(&chapters, output, fault);
    for (unsigned i = 0; i < jobs; i++) {
        note_omissions(&writings[i]);
        free_writing(&writings[i]);
    }
    viewer_note_omissions(viewer);
    free(writings);
    free(has_category);
    return done;
}

bool perfetto_write(struct feed *feed, struct output *output, struct fault *fault)
{
    struct viewer viewer = {feed, {.chapter_records = CHAPTER_RECORDS, .joins_overlaps = true}};
    bool done = viewer_survey(&viewer, NULL, fault) && write_trace(&viewer, output, fault);
    viewer_free(&viewer);
    return done;
}

#include "formats/perfetto/replay.h"

#include "evt/entries.h"
#include "formats/perfetto/annotations.h"

struct replay {
    struct import *import;
    int64_t zero;
    struct evt_trace *source; /* the file's definitions, under its own ids */
    struct entry_reader entries;
    ARRAY(uint32_t) ids[EVT_TABLE_COUNT]; /* the ids in the new trace, by the file's ids */
    ARRAY(bool) is_begun;                 /* by location; locations keep their ids */
    bool has_adopted, has_ended;
    struct annotations annotations;

    /* The location at hand. */
    struct evt_track track;
    ARRAY(uint32_t) open_regions;
    int64_t time;
    union evt_fields previous_fields[EVT_KIND_COUNT];
    int64_t latest_enter;
};

static const char edited[] =
    "evt2perfetto wrote this file, but never writes what stands here; was it edited, or joined to another?";

bool perfetto_is_own(const struct packet *first)
{
    struct message mark = message_find(first->rest, SIZED_TAG(PACKET_OWN_MARK)).content;
    return message_size(mark) == strlen(OWN_MARK) && memcmp(mark.at, OWN_MARK, strlen(OWN_MARK)) == 0;
}

static void adopt_definitions(struct replay *replay)
{
    const struct evt_trace *source = replay->source;
    struct evt_trace *trace = replay->import->trace;
    replay->has_adopted = true;
    evt_set_flags(trace, (source->flags & EVT_EXPORTED_FLAGS) | EVT_MATCHED);
    for (size_t i = 0; i < source->metadata.count; i++)
        evt_add_metadata(trace, source->metadata.items[i].rank, source->metadata.items[i].key,
                         source->metadata.items[i].value);
    for (size_t i = 0; i < source->locations.count; i++) {
        const struct evt_location *location = &source->locations.items[i];
        uint32_t id =
            location->lane ? evt_define_lane(trace, location->base) : evt_define_location(trace, location);
        *array_at(&replay->is_begun, id) = false;
    }
    for (size_t i = 0; i < source->regions.count; i++)
        *array_push(&replay->ids[EVT_REGIONS]) = import_region(replay->import, &source->regions.items[i]);
    for (size_t i = 0; i < source->names.count; i++)
        *array_push(&replay->ids[EVT_NAMES]) = evt_define_name(trace, source->names.items[i]);
    for (size_t i = 0; i < source->counters.count; i++)
        *array_push(&replay->ids[EVT_COUNTERS]) = evt_define_counter(trace, &source->counters.items[i]);
    for (size_t i = 0; i < source->communicators.count; i++)
        *array_push(&replay->ids[EVT_COMMUNICATORS]) =
            evt_define_communicator(trace, &source->communicators.items[i]);
    for (size_t i = 0; i < source->paths.count; i++) {
        struct evt_path path = source->paths.items[i];
        uint32_t parent =
            path.parent == EVT_NONE ? EVT_NONE : *array_at(&replay->ids[EVT_PATHS], path.parent);
        uint32_t region = *array_at(&replay->ids[EVT_REGIONS], path.region);
        *array_push(&replay->ids[EVT_PATHS]) = evt_define_path(trace, parent, region);
    }
}

/* Calls are still open only in a file that is being salvaged. */
static void close_location(struct replay *replay)
{
    evt_note(replay->import->trace, EVT_REPAIRED, "intervals without an end", replay->open_regions.count);
    while (replay->open_regions.count)
        evt_add(&replay->track, replay->time, EVT_CUT,
                replay->open_regions.items[--replay->open_regions.count])
            ->cut = (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1};
    evt_track_close(&replay->track);
}

static bool select_location(struct replay *replay, uint64_t location)
{
    memset(replay->previous_fields, 0, sizeof replay->previous_fields);
    replay->latest_enter = 0;
    if (replay->track.writer && replay->track.block.location == location)
        return true;
    if (location >= replay->is_begun.count || replay->is_begun.items[location] || replay->open_regions.count)
        return false;
    close_location(replay);
    replay->is_begun.items[location] = true;
    replay->time = 1 - EVT_TIME_LIMIT;
    evt_track_open(&replay->track, replay->import->writer, (uint32_t)location);
    return true;
}

static bool read_own_fields(struct replay *replay, struct message packet)
{
    for (struct field field; message_next(&packet, &field);) {
        if (field.tag == SIZED_TAG(PACKET_OWN_DEFINITION))
            return !replay->has_adopted &&
                   !entries_read(&replay->entries, replay->source,
                                 (struct cursor){field.content.at, field.content.end});
        if (field.tag != NUMBER_TAG(PACKET_OWN_LOCATION) && field.tag != NUMBER_TAG(PACKET_OWN_END))
            continue;
        if (!replay->has_adopted)
            adopt_definitions(replay);
        replay->has_ended = field.tag == NUMBER_TAG(PACKET_OWN_END);
        return replay->has_ended || select_location(replay, field.number);
    }
    return true;
}

static bool read_record(struct replay *replay, struct message packed, uint64_t *kind, uint64_t *subject,
                        union evt_fields *fields)
{
    if (!message_varint(&packed, kind) || !message_varint(&packed, subject) || *kind < EVT_RESUME ||
        *kind == EVT_ATTRIBUTE || *kind >= EVT_KIND_COUNT || (*kind >= EVT_ROW && *kind <= EVT_STATISTIC))
        return false;
    const struct evt_kind_info *info = &evt_kinds[*kind];
    *fields = replay->previous_fields[*kind];
    for (size_t i = 0; i < info->field_count; i++) {
        uint64_t number;
        if (!message_varint(&packed, &number))
            return false;
        fields->all[i] = (int64_t)((uint64_t)fields->all[i] + (uint64_t)unzigzag(number));
        if (info->fields[i].choices && (uint64_t)fields->all[i] >= info->fields[i].choice_count)
            return false;
    }
    replay->previous_fields[*kind] = *fields;
    return *kind != EVT_COUNTER || evt_is_number(fields->value);
}

/* `stored_subject` is the file's id plus one. */
static inline bool add_record(struct replay *replay, int64_t time, enum evt_kind kind,
                              uint64_t stored_subject, union evt_fields *fields)
{
    const struct evt_kind_info *info = &evt_kinds[kind];
    uint32_t subject = EVT_NONE;
    if (!replay->track.writer || time < replay->time)
        return false;
    if (evt_closes(kind) && replay->open_regions.count)
        subject = replay->open_regions.items[--replay->open_regions.count];
    else if (!evt_closes(kind) && stored_subject - 1 < replay->ids[info->table].count)
        subject = replay->ids[info->table].items[stored_subject - 1];
    else if (evt_closes(kind) || stored_subject || !info->subject_optional)
        return false;
    if (evt_opens(kind))
        *array_push(&replay->open_regions) = subject;
    replay->time = time;
    if (kind == EVT_ENTER)
        replay->latest_enter = time;
    else if (kind == EVT_COLLECTIVE)
        fields->collective.duration ^= (int64_t)((uint64_t)time - (uint64_t)replay->latest_enter);
    if (evt_has_fields(kind))
        *evt_add(&replay->track, time, kind, subject) = *fields;
    else
        evt_add_bare(&replay->track, time, kind, subject);
    return true;
}

/* An attribute begins with one of the trace's names. Other annotations repeat a record for the viewer. */
static bool is_attribute(const struct replay *replay, struct message annotation)
{
    struct field name;
    return message_next(&annotation, &name) && name.tag == NUMBER_TAG(ANNOTATION_NAME_IID) &&
           name.number <= replay->source->names.count;
}

static void add_attributes(struct replay *replay)
{
    for (size_t i = 0; i < replay->annotations.list.count; i++)
        track_attribute(&replay->track, &replay->annotations.list.items[i]);
}

/* Arrows, and slices on a track that the event names, only repeat records for the viewer. */
static bool add_event(struct replay *replay, const struct packet *packet)
{
    static const enum evt_kind kinds[] = {
        [TYPE_SLICE_BEGIN] = EVT_ENTER, [TYPE_SLICE_END] = EVT_LEAVE, [TYPE_INSTANT] = EVT_INSTANT};
    uint64_t kind = EVT_SKIPPED, subject = 0;
    union evt_fields fields;
    bool is_for_viewer = false;
    struct message event = packet->event, record = packet->own_record;
    annotations_clear(&replay->annotations);
    for (struct field field; message_next(&event, &field);) {
        if (field.tag == NUMBER_TAG(EVENT_TYPE))
            kind = field.number < COUNT_OF(kinds) ? kinds[field.number] : EVT_SKIPPED;
        else if (field.tag == NUMBER_TAG(EVENT_NAME_IID))
            subject = field.number;
        else if (field.tag == SIZED_TAG(EVENT_ANNOTATION) && is_attribute(replay, field.content))
            annotations_add(&replay->annotations, packet->sequence, field.content);
        else
            is_for_viewer |=
                field.tag == SIZED_TAG(EVENT_LEGACY) || field.tag == NUMBER_TAG(EVENT_TRACK_UUID);
    }
    if (*event.is_damaged || (is_for_viewer && !record.at))
        return true;
    if ((record.at && !read_record(replay, record, &kind, &subject, &fields)) || kind == EVT_SKIPPED ||
        packet->time == NO_TIME ||
        !add_record(replay, packet->time + replay->zero, (enum evt_kind)kind, subject, &fields))
        return false;
    add_attributes(replay);
    return true;
}

static bool read_packets(struct replay *replay, struct packets *packets, struct fault *fault)
{
    struct packet packet;
    enum step step;
    while ((step = packets_next(packets, &packet, fault)) == STEP_ITEM) {
        if (replay->has_ended || !read_own_fields(replay, packet.rest) ||
            (packet.event.at && !add_event(replay, &packet)))
            return packets_fail(packets, edited, fault);
        if (UNLIKELY(!message_size(packets->unread)) && !evt_writer_ok(replay->import->writer, fault))
            return false;
    }
    return step == STEP_END &&
           (replay->has_ended || packets_fail(packets, "the file is cut short after this packet", fault));
}

bool perfetto_replay(struct import *import, struct packets *packets, const struct packet *first,
                     struct fault *fault)
{
    uint64_t added = message_find(first->rest, NUMBER_TAG(PACKET_OWN_ZERO)).number;
    if (added >= EVT_TIME_LIMIT)
        return packets_fail(packets, edited, fault);
    struct replay replay = {.import = import,
                            .zero = -(int64_t)added,
                            .source = evt_trace_new(),
                            .annotations.trace = import->trace};
    bool done = read_packets(&replay, packets, fault) || import_salvage(import, fault);
    close_location(&replay);
    for (size_t table = 0; table < EVT_TABLE_COUNT; table++)
        array_free(&replay.ids[table]);
    array_free(&replay.is_begun);
    array_free(&replay.open_regions);
    annotations_free(&replay.annotations);
    map_free(&replay.entries.locations);
    evt_trace_free(replay.source);
    return done;
}

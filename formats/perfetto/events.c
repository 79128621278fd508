#include "formats/perfetto/events.h"

#include "base/hash.h"
#include "formats/perfetto/amd.h"

/* There can be as many names as events, so the cache is emptied when it reaches this size. */
enum { MOST_KNOWN_REGIONS = 1 << 16 };

enum omission { UNTIMED, LONE_END, UNKNOWN_TYPE, NO_COUNTER, TYPED_ARGUMENTS, OMISSION_COUNT };

static const char *const omission_names[OMISSION_COUNT] = {
    [UNTIMED] = "events without a time on a known clock",
    [LONE_END] = "ends without a begin",
    [UNKNOWN_TYPE] = "events of other types",
    [NO_COUNTER] = "values on tracks that are not counters",
    [TYPED_ARGUMENTS] = "source locations and typed arguments",
};

enum placement { ON_THREAD, ON_OTHER_TRACK, ASYNCHRONOUS, PLACEMENT_COUNT };

struct region {
    uint32_t id;
    enum amd_role role;
};

/* The repeated fields of the event at hand. */
enum list {
    CATEGORIES,
    FLOWS,
    ENDING_FLOWS,
    EXTRA_TRACKS,
    EXTRA_VALUES,
    EXTRA_REAL_TRACKS,
    EXTRA_REAL_VALUES,
    LIST_COUNT
};

struct events {
    struct event_sink *sink;
    struct boundaries *boundaries;
    struct numbers lists[LIST_COUNT];
    struct annotations annotations;
    ARRAY(struct attachment) attachments;
    struct amd amd;
    struct bytes category; /* the categories that the event gives as text, each followed by a comma */
    struct bytes key;
    struct interner region_keys;
    ARRAY(struct region) regions;
    uint64_t omitted[OMISSION_COUNT];
};

struct event {
    const struct sequence *sequence;
    int64_t time;
    uint64_t type, name_iid;
    uint32_t track;
    struct message name, legacy;
    struct evt_value value;
};

static ALWAYS_INLINE void read_list(struct events *events, struct field field)
{
    static const struct {
        uint8_t field, list, wire;
    } lists[] = {{EVENT_CATEGORY_IID, CATEGORIES, WIRE_VARINT},
                 {EVENT_FLOW, FLOWS, WIRE_FIXED64},
                 {EVENT_EXTRA_VALUE, EXTRA_VALUES, WIRE_VARINT},
                 {EVENT_ENDING_FLOW, ENDING_FLOWS, WIRE_FIXED64},
                 {EVENT_OLD_FLOW, FLOWS, WIRE_VARINT},
                 {EVENT_OLD_ENDING_FLOW, ENDING_FLOWS, WIRE_VARINT},
                 {EVENT_EXTRA_TRACK, EXTRA_TRACKS, WIRE_VARINT},
                 {EVENT_EXTRA_REAL_TRACK, EXTRA_REAL_TRACKS, WIRE_VARINT},
                 {EVENT_EXTRA_REAL_VALUE, EXTRA_REAL_VALUES, WIRE_FIXED64}};
    size_t i = 0;
    while (i < COUNT_OF(lists) && lists[i].field != field.tag >> WIRE_BITS)
        i++;
    if (i < COUNT_OF(lists))
        numbers_add(&events->lists[lists[i].list], field, lists[i].wire);
    else
        events->omitted[TYPED_ARGUMENTS] += message_size(field.content) > 0;
}

/* A legacy event has its own fields for a flow, and for its thread. If it also names a track, the track is
 * used, as in Perfetto. */
static void read_legacy_place_and_flow(struct events *events, struct event *event, bool has_track)
{
    if (!has_track)
        event->track = tracks_follow_override(&events->sink->tracks, event->track, event->legacy);
    uint64_t direction = message_find(event->legacy, NUMBER_TAG(LEGACY_FLOW_DIRECTION)).number;
    struct field id = message_find(event->legacy, NUMBER_TAG(LEGACY_BIND_ID));
    if (id.tag && direction & (LEGACY_FLOW_IN | LEGACY_FLOW_OUT))
        numbers_add(&events->lists[direction & LEGACY_FLOW_OUT ? FLOWS : ENDING_FLOWS], id, WIRE_VARINT);
}

/* Chromium's legacy events name the track 0, and mean their thread. */
static inline void parse(struct events *events, struct message fields, struct event *event)
{
    uint64_t uuid = event->sequence->track;
    event->type = event->name_iid = 0;
    event->name = event->legacy = (struct message){0};
    event->value = evt_integer(0);
    for (size_t list = 0; list < LIST_COUNT; list++)
        events->lists[list].count = 0;
    events->category.count = events->attachments.count = 0;
    annotations_clear(&events->annotations);
    for (struct field field; message_next(&fields, &field);) {
        switch (field.tag) {
        case NUMBER_TAG(EVENT_TYPE):
            event->type = field.number;
            break;
        case NUMBER_TAG(EVENT_TRACK_UUID):
            uuid = field.number;
            break;
        case NUMBER_TAG(EVENT_NAME_IID):
            event->name_iid = field.number;
            break;
        case NUMBER_TAG(EVENT_CATEGORY_IID): /* the most common of the lists */
            numbers_add(&events->lists[CATEGORIES], field, WIRE_VARINT);
            break;
        case SIZED_TAG(EVENT_NAME):
            event->name = field.content;
            break;
        case SIZED_TAG(EVENT_CATEGORY):
            bytes_add(&events->category, field.content.at, field.number);
            bytes_add(&events->category, ",", 1);
            break;
        case SIZED_TAG(EVENT_ANNOTATION):
            annotations_add(&events->annotations, event->sequence, field.content);
            break;
        case NUMBER_TAG(EVENT_COUNTER_VALUE):
            event->value = evt_integer((int64_t)field.number);
            break;
        case FIXED_TAG(EVENT_REAL_COUNTER_VALUE):
            event->value = (struct evt_value){EVT_REAL, (int64_t)field.number};
            break;
        case SIZED_TAG(EVENT_LEGACY):
            event->legacy = field.content;
            break;
        default:
            read_list(events, field);
        }
    }
    event->track = tracks_find(&events->sink->tracks, uuid || event->type ? uuid : event->sequence->track);
    if (UNLIKELY(message_size(event->legacy)))
        read_legacy_place_and_flow(events, event, uuid != 0);
}

/* Makes the key hold the event's categories and then its name, each followed by a NUL. Returns the name. */
static const char *spell_out(struct events *events, const struct event *event)
{
    struct bytes *key = &events->key;
    key->count = 0;
    bytes_add(key, events->category.items, events->category.count);
    for (size_t i = 0; i < events->lists[CATEGORIES].count; i++) {
        const struct interned_text *category =
            sequence_find(event->sequence, INTERNED_CATEGORIES, events->lists[CATEGORIES].items[i]);
        if (category) {
            bytes_add(key, category->text, category->size);
            bytes_add(key, ",", 1);
        }
    }
    key->count -= key->count > 0;
    bytes_add(key, "", 1);
    size_t name_start = key->count;
    const struct interned_text *name = sequence_find(event->sequence, INTERNED_EVENT_NAMES, event->name_iid);
    bytes_add(key, name ? (const void *)name->text : event->name.at,
              name ? name->size : message_size(event->name));
    bytes_add(key, "", 1);
    array_reserve(key, key->count + 1); /* so that the name stays in place when the placement is added */
    return (const char *)key->items + name_start;
}

static struct region define_region(struct import *import, const char *name, const char *category,
                                   enum placement placement)
{
    enum amd_role role =
        placement == ASYNCHRONOUS ? AMD_PLAIN : amd_role_of(name, category, placement == ON_THREAD);
    bool is_async = placement == ASYNCHRONOUS || role == AMD_SAMPLED;
    char *shown = memory_printf("%s%s", is_async ? "[async] " : "", *name ? name : "(unnamed)");
    struct evt_region region = {.name = shown, .group = category, .category = amd_class(role)};
    struct region found = {import_region(import, &region), role};
    free(shown);
    return found;
}

static struct region look_up_region(struct events *events, const struct event *event,
                                    enum placement placement)
{
    if (UNLIKELY(events->regions.count == MOST_KNOWN_REGIONS)) {
        interner_free(&events->region_keys);
        events->regions.count = 0;
    }
    const char *name = spell_out(events, event);
    events->key.items[events->key.count++] = (uint8_t)placement;
    uint32_t number = interner_add(&events->region_keys, events->key.items, events->key.count);
    if (number == events->regions.count)
        *array_push(&events->regions) =
            define_region(events->sink->import, name, (const char *)events->key.items, placement);
    return events->regions.items[number];
}

/* An interned name remembers its region for the category and placement with which it came last. */
static inline struct region find_region(struct events *events, const struct event *event,
                                        enum placement placement)
{
    const struct numbers *categories = &events->lists[CATEGORIES];
    struct interned_text *name = sequence_find(event->sequence, INTERNED_EVENT_NAMES, event->name_iid);
    if (!name || events->category.count || categories->count > 1)
        return look_up_region(events, event, placement);
    const struct interned_text *category =
        categories->count ? sequence_find(event->sequence, INTERNED_CATEGORIES, categories->items[0]) : NULL;
    uint32_t context =
        1 + placement +
        PLACEMENT_COUNT * (uint32_t)(category ? category - event->sequence->texts.items + 1 : 0);
    if (name->context != context) {
        struct region region = look_up_region(events, event, placement);
        *name = (struct interned_text){name->text, name->size, context, region.id, region.role};
    }
    return (struct region){name->meaning, (enum amd_role)name->detail};
}

/* Each file has flow ids of its own. */
static int64_t flow_id(const struct events *events, uint64_t id)
{
    return (int64_t)(id ^ events->sink->tracks.file * UINT64_C(0x9e3779b97f4a7c15));
}

/* Events with one id are chained in the order of time, so each is a step. */
static void attach_flows(struct events *events, enum timeline_side side, enum amd_role role)
{
    for (enum list list = FLOWS; list <= ENDING_FLOWS; list++)
        for (size_t i = 0; i < events->lists[list].count; i++) {
            struct attachment link = {(uint16_t)side, EVT_LINK, EVT_NONE,
                                      .link = {list == FLOWS ? EVT_LINK_STEP : EVT_LINK_TO, EVT_FLOW,
                                               flow_id(events, events->lists[list].items[i])}};
            amd_make_launch(&events->amd, role, &link);
            *array_push(&events->attachments) = link;
        }
}

static void add_value(struct events *events, const struct event *event, uint32_t track,
                      struct evt_value value, enum timeline_side side)
{
    struct event_sink *sink = events->sink;
    uint32_t counter = tracks_count(&sink->tracks, track, event->sequence, sink->import->trace, &value);
    bool is_own_track = sink->tracks.all.items[track].parent == event->track;
    if (counter == EVT_NONE)
        events->omitted[NO_COUNTER]++;
    else if (side != AFTER_ENTER && is_own_track)
        *array_push(&events->attachments) =
            (struct attachment){(uint16_t)side, EVT_COUNTER, counter, .value = value};
    else
        timeline_point(sink->timeline, tracks_counter_slot(&sink->tracks, track), event->time, EVT_COUNTER,
                       counter)
            ->value = value;
}

/* Extra values of an event, such as its thread's CPU time, are matched by position with a list of tracks. */
static void add_extra_values(struct events *events, const struct event *event, bool are_real,
                             enum timeline_side side)
{
    const struct numbers *values = &events->lists[are_real ? EXTRA_REAL_VALUES : EXTRA_VALUES];
    const struct numbers *uuids = &events->lists[are_real ? EXTRA_REAL_TRACKS : EXTRA_TRACKS];
    if (!uuids->count)
        uuids = are_real ? &event->sequence->extra_real_tracks : &event->sequence->extra_tracks;
    for (size_t i = 0; i < values->count; i++) {
        struct evt_value value = {are_real ? EVT_REAL : EVT_INTEGER, (int64_t)values->items[i]};
        if (i < uuids->count)
            add_value(events, event, tracks_find(&events->sink->tracks, uuids->items[i]), value, side);
        else
            events->omitted[NO_COUNTER]++;
    }
}

/* Where a slice begins or an instant lies, and what it is. */
struct start {
    uint32_t region;
    enum amd_role role;
    uint32_t slot;
    int64_t stated_end; /* or 0 */
};

static ALWAYS_INLINE struct start find_start(struct events *events, const struct event *event, bool is_async)
{
    struct event_sink *sink = events->sink;
    struct tracks *tracks = &sink->tracks;
    enum placement placement =
        tracks->all.items[event->track].thread == EVT_NONE ? ON_OTHER_TRACK : ON_THREAD;
    is_async = is_async || tracks_is_async(tracks, event->track);
    struct region region = find_region(events, event, is_async ? ASYNCHRONOUS : placement);
    struct start start = {region.id, region.role};
    if (events->annotations.list.count)
        start.stated_end = amd_take_times(&events->amd, &events->annotations, event->time);
    if (is_async || start.role == AMD_SAMPLED) {
        start.slot = tracks_async_slot(tracks, event->track, event->sequence);
    } else if (amd_is_gpu_work(start.role)) {
        const char *name = spell_out(events, event);
        int64_t device = amd_describe_work(&events->amd, &events->annotations, start.role, name,
                                           tracks->all.items[event->track].name);
        start.slot = tracks_stream_slot(tracks, event->track, device);
        if (start.role == AMD_COLLECTIVE)
            gpu_collectives_add(
                &sink->collectives,
                &(struct collective_stream_key){.device = device, .stream = start.slot, .name = event->track},
                (struct collective_kernel){{event->time, start.stated_end},
                                           collective_operation_named(name),
                                           EVT_UNKNOWN,
                                           EVT_UNKNOWN});
    } else {
        start.slot = tracks_slot(tracks, event->track);
    }
    return start;
}

/* A track's stack has a negative number, and that of a legacy event's id does not. */
static int64_t stack_of(const struct event *event)
{
    return -1 - (int64_t)event->track;
}

static inline void add_boundary(struct events *events, const struct boundary *boundary, enum amd_role role)
{
    attach_flows(events, boundary->region == EVT_NONE ? BEFORE_LEAVE : AFTER_ENTER, role);
    struct belongings belongings = {events->annotations.list.items, events->annotations.list.count,
                                    events->attachments.items, events->attachments.count};
    boundaries_add(events->boundaries, boundary, &belongings);
}

/* If a begin states its end, that time is used as its name. The right end then finds it even where slices
 * overlap, or where a slice begins just as another ends and was written first. */
static void add_begin(struct events *events, const struct event *event)
{
    struct start start = find_start(events, event, false);
    events->sink->tracks.all.items[event->track].stated_end = start.stated_end;
    add_boundary(events,
                 &(struct boundary){stack_of(event), event->time, (uint64_t)start.stated_end, start.slot,
                                    start.region},
                 start.role);
}

static void add_end(struct events *events, const struct event *event)
{
    struct track *track = &events->sink->tracks.all.items[event->track];
    uint64_t name = track->stated_end == event->time ? (uint64_t)event->time : 0;
    track->stated_end = 0;
    if (events->annotations.list.count)
        amd_take_times(&events->amd, &events->annotations, event->time);
    add_boundary(events, &(struct boundary){stack_of(event), event->time, name, .region = EVT_NONE},
                 AMD_PLAIN);
}

static void add_belongings(struct events *events, enum amd_role role)
{
    attach_flows(events, AFTER_ENTER, role);
    for (size_t i = 0; i < events->annotations.list.count; i++)
        timeline_attribute(events->sink->timeline, &events->annotations.list.items[i]);
    for (size_t i = 0; i < events->attachments.count; i++)
        timeline_attachment(events->sink->timeline, &events->attachments.items[i]);
}

static void add_instant(struct events *events, const struct event *event, bool is_async)
{
    struct start start = find_start(events, event, is_async);
    timeline_point(events->sink->timeline, start.slot, event->time, EVT_INSTANT, start.region);
    add_belongings(events, start.role);
}

static void add_legacy_slice(struct events *events, const struct event *event)
{
    enum { MICROSECOND = 1000 };
    uint64_t duration = message_find(event->legacy, NUMBER_TAG(LEGACY_DURATION_US)).number;
    struct start start = find_start(events, event, false);
    timeline_interval(events->sink->timeline, start.slot, event->time,
                      duration < EVT_TIME_LIMIT / MICROSECOND ? event->time + (int64_t)duration * MICROSECOND
                                                              : TIMELINE_NO_END,
                      start.region);
    add_belongings(events, start.role);
}

/* Returns a number for what the id of a legacy event names within its category. Call spell_out first. */
static int64_t legacy_identity(const struct events *events, const struct event *event)
{
    struct field local = message_find(event->legacy, NUMBER_TAG(LEGACY_LOCAL_ID));
    const char *category = (const char *)events->key.items;
    const uint64_t parts[] = {message_find(event->legacy, NUMBER_TAG(LEGACY_ID)).number,
                              message_find(event->legacy, NUMBER_TAG(LEGACY_GLOBAL_ID)).number,
                              local.number,
                              local.tag ? events->sink->tracks.all.items[event->track].process : 0,
                              events->sink->tracks.file,
                              hash_bytes(category, strlen(category))};
    return (int64_t)(hash_bytes(parts, sizeof parts) >> 1);
}

static void add_legacy_async(struct events *events, const struct event *event, bool begins)
{
    const char *name = spell_out(events, event);
    struct boundary boundary = {legacy_identity(events, event), event->time,
                                *name ? hash_bytes(name, strlen(name)) : 0, .region = EVT_NONE};
    if (begins) {
        struct start start = find_start(events, event, true);
        boundary.slot = start.slot;
        boundary.region = start.region;
    }
    add_boundary(events, &boundary, AMD_PLAIN);
}

static void add_legacy_flow(struct events *events, const struct event *event, enum evt_link_end end)
{
    struct event_sink *sink = events->sink;
    uint32_t name = evt_define_name(sink->import->trace, spell_out(events, event));
    bool awaits_slice =
        end == EVT_LINK_TO && !message_find(event->legacy, NUMBER_TAG(LEGACY_BIND_TO_ENCLOSING)).number;
    (awaits_slice ? timeline_point_in_next : timeline_point)(
        sink->timeline, tracks_slot(&sink->tracks, event->track), event->time, EVT_LINK, name)
        ->link = (struct evt_link){end, EVT_FLOW, legacy_identity(events, event)};
}

/* Returns the phase letter of Chrome's JSON that the event would have, or 0. */
static char phase_of(const struct event *event)
{
    if (event->type == TYPE_UNSPECIFIED)
        return (char)message_find(event->legacy, NUMBER_TAG(LEGACY_PHASE)).number;
    return (char)(event->type <= TYPE_COUNTER ? " BEiC"[event->type] : 0);
}

static bool is_among(char phase, const char *phases)
{
    return phase && strchr(phases, phase);
}

void events_add(struct events *events, const struct packet *packet)
{
    struct event event; /* an initialiser for all of it is measurably slower */
    event.sequence = packet->sequence;
    event.time = packet->time;
    parse(events, packet->event, &event);
    events->omitted[UNTIMED] += event.time == NO_TIME;
    if (event.time == NO_TIME || *packet->event.is_damaged)
        return;
    char phase = phase_of(&event);
    if (events->lists[EXTRA_VALUES].count + events->lists[EXTRA_REAL_VALUES].count) {
        enum timeline_side side = phase == 'B' ? BEFORE_ENTER : BEFORE_LEAVE;
        add_extra_values(events, &event, false, is_among(phase, "BE") ? side : AFTER_ENTER);
        add_extra_values(events, &event, true, is_among(phase, "BE") ? side : AFTER_ENTER);
    }
    if (phase == 'B')
        add_begin(events, &event);
    else if (phase == 'E')
        add_end(events, &event);
    else if (event.type == TYPE_COUNTER)
        add_value(events, &event, event.track, event.value, AFTER_ENTER);
    else if (is_among(phase, "iIRnTp"))
        add_instant(events, &event, is_among(phase, "nTp"));
    else if (phase == 'X')
        add_legacy_slice(events, &event);
    else if (is_among(phase, "bSeF"))
        add_legacy_async(events, &event, is_among(phase, "bS"));
    else if (phase == 's')
        add_legacy_flow(events, &event, EVT_LINK_FROM);
    else if (is_among(phase, "tf"))
        add_legacy_flow(events, &event, phase == 't' ? EVT_LINK_STEP : EVT_LINK_TO);
    else
        events->omitted[UNKNOWN_TYPE]++;
}

bool events_ok(const struct events *events, struct fault *fault)
{
    return timeline_ok(events->sink->timeline, fault) && boundaries_ok(events->boundaries, fault);
}

bool events_finish(struct events *events, struct fault *fault)
{
    if (!boundaries_join(events->boundaries, events->sink->timeline, &events->omitted[LONE_END], fault))
        return false;
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        import_note(events->sink->import, EVT_NONE, EVT_DROPPED, omission_names[i], events->omitted[i]);
    return true;
}

struct events *events_new(struct event_sink *sink)
{
    struct events *events = memory_zeroed(1, sizeof *events);
    events->sink = sink;
    events->boundaries = boundaries_new();
    events->annotations.trace = sink->import->trace;
    events->amd = amd_define_names(sink->import->trace);
    return events;
}

void events_free(struct events *events)
{
    boundaries_free(events->boundaries);
    for (size_t list = 0; list < LIST_COUNT; list++)
        array_free(&events->lists[list]);
    annotations_free(&events->annotations);
    array_free(&events->attachments);
    array_free(&events->category);
    array_free(&events->key);
    interner_free(&events->region_keys);
    array_free(&events->regions);
    free(events);
}

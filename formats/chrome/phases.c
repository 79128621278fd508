#include "formats/chrome/phases.h"

#include "base/hash.h"
#include "base/text/text.h"
#include "formats/chrome/gpu_details.h"
#include "formats/chrome/header.h"
#include "formats/common/gpu/numbered_names.h"

enum omission {
    NO_TIME,
    OBJECT,
    SAMPLE,
    OTHER_PHASE,
    NO_PHASE,
    NO_NUMBER,
    LONE_END,
    UNTIMED_GPU_EVENT,
    OMISSION_COUNT
};

static const char *const omission_names[OMISSION_COUNT] = {
    [NO_TIME] = "events without a time",
    [OBJECT] = "object events (N, O, D)",
    [SAMPLE] = "profiler samples (P)",
    [OTHER_PHASE] = "events of other phases",
    [NO_PHASE] = "events without a phase",
    [NO_NUMBER] = "counter values that are not numbers",
    [LONE_END] = "ends without a begin",
    [UNTIMED_GPU_EVENT] = "GPU events that the profiler could not time",
};

struct chrome_phases {
    struct import *import;
    const char *path;
    uint32_t file;
    struct chrome_roster *roster;
    struct timeline *timeline;
    struct boundaries *boundaries;
    struct attributes attributes;
    struct chrome_regions regions;
    struct bytes text; /* a name or an identity that is being put together */
    struct evt_span span;
    uint64_t omitted[OMISSION_COUNT];
    struct gpu_details gpu;
    struct name_suffix_keys suffix_keys;
    struct map copy_threads; /* by the start of each of rocprof's copies */
};

/* An event with what every phase needs of it. */
struct located {
    const struct chrome_event *event;
    struct chrome_thread *thread;
    int64_t time, end; /* the end is for "X" */
};

typedef void phase_handler(struct chrome_phases *phases, const struct located *at);

static enum thread_content content_of(const struct chrome_phases *phases, const struct chrome_thread *thread)
{
    return thread_content_of(roster_process(phases->roster, thread)->kind, thread->name);
}

static bool is_on_stream(struct chrome_region region)
{
    return region.role == ROLE_GPU_WORK || region.role == ROLE_ON_STREAM;
}

static struct chrome_region find_region(struct chrome_phases *phases, const struct located *at, bool is_async)
{
    attributes_of(&phases->attributes, at->event);
    struct chrome_region region = regions_find(&phases->regions, at->event, &phases->attributes,
                                               content_of(phases, at->thread), is_async);
    at->thread->is_gpu_stream |= is_on_stream(region);
    return region;
}

static void put_attributes(const struct chrome_phases *phases)
{
    for (size_t i = 0; i < phases->attributes.list.count; i++)
        timeline_attribute(phases->timeline, &phases->attributes.list.items[i]);
}

static void add_part(struct bytes *text, struct json_value value)
{
    bytes_add(text, value.text, value.size);
    bytes_add(text, "", 1);
}

/* Returns a number for what the event's `id`, or else its id2, names within a category and a scope. */
static int64_t identity_of(struct chrome_phases *phases, const struct located *at, enum chrome_member id)
{
    const struct json_value *members = at->event->members;
    struct json_value id2 = members[MEMBER_ID2];
    /* PyTorch numbers its forward-to-backward links anew in every rank's file. */
    bool is_local = (id2.size && memmem(id2.text, id2.size, "\"local\"", strlen("\"local\""))) ||
                    json_is(members[MEMBER_CAT], "fwdbwd");
    phases->text.count = 0;
    add_part(&phases->text, members[members[id].kind == JSON_ABSENT ? MEMBER_ID2 : id]);
    if (id != MEMBER_BIND_ID) {
        add_part(&phases->text, members[MEMBER_CAT]);
        add_part(&phases->text, members[MEMBER_SCOPE]);
    }
    if (is_local) {
        bytes_add_varint(&phases->text, phases->file);
        add_part(&phases->text, members[MEMBER_PID]);
    }
    return (int64_t)(hash_bytes(phases->text.items, phases->text.count) >> 1);
}

/* Finds the link that an "X" or "B" carries by its bind_id, if any. */
static bool bound_flow(struct chrome_phases *phases, const struct located *at, struct evt_link *link)
{
    const struct json_value *members = at->event->members;
    if (LIKELY(members[MEMBER_BIND_ID].kind == JSON_ABSENT))
        return false;
    bool arrives = json_is(members[MEMBER_FLOW_IN], "true");
    bool leaves = json_is(members[MEMBER_FLOW_OUT], "true");
    enum evt_link_end from = arrives ? EVT_LINK_STEP : EVT_LINK_FROM;
    *link = (struct evt_link){
        .end = leaves ? from : EVT_LINK_TO, .type = EVT_FLOW, .id = identity_of(phases, at, MEMBER_BIND_ID)};
    return arrives || leaves;
}

/* CUPTI gives the time 0 to what it failed to measure. A small trace that counts from 0 may use it too. */
static bool lacks_times(const struct chrome_phases *phases, const struct located *at,
                        struct chrome_region region)
{
    const int64_t minute = INT64_C(60000000000);
    if (LIKELY(at->time > 0) || region.role == ROLE_PLAIN)
        return region.role == ROLE_GPU_WORK && at->event->dur < 0;
    bool is_late_in_file = phases->span.start > minute && phases->span.start <= phases->span.end;
    return is_late_in_file || (region.role == ROLE_GPU_WORK && at->end == 0);
}

/* rocprof puts the copies of all devices on one row, and each device gets its own here. */
static struct chrome_thread *stream_of(struct chrome_phases *phases, const struct located *at)
{
    struct chrome_thread *stream = at->thread;
    int64_t device;
    if (!attributes_integer(&phases->attributes, CLUE_DEVICE, &device) || (uint64_t)device >= UINT16_MAX)
        return stream;
    if (content_of(phases, stream) == HOLDS_COPIES) {
        stream = roster_thread(phases->roster, at->event->members[MEMBER_PID],
                               phases->attributes.clues[CLUE_DEVICE]);
        stream->is_gpu_stream = true;
        map_put(&phases->copy_threads, (uint64_t)at->time,
                (uint32_t)(stream - phases->roster->threads.items));
    }
    stream->device = (uint32_t)device;
    return stream;
}

static void widen(struct evt_span *span, int64_t start, int64_t end)
{
    span->start = min_i64(span->start, start);
    span->end = max_i64(span->end, end == TIMELINE_NO_END ? start : end);
}

static void add_complete(struct chrome_phases *phases, const struct located *at)
{
    struct chrome_region region = find_region(phases, at, false);
    if (lacks_times(phases, at, region)) {
        phases->omitted[UNTIMED_GPU_EVENT]++;
        return;
    }
    struct chrome_thread *thread = is_on_stream(region) ? stream_of(phases, at) : at->thread;
    widen(&phases->span, at->time, at->end);
    timeline_interval(phases->timeline, roster_use(phases->roster, thread, TRACK_THREAD), at->time, at->end,
                      region.id);
    put_attributes(phases);
    struct json_value name = at->event->members[MEMBER_NAME];
    if (UNLIKELY(region.name_size < name.size)) {
        name_suffix_add_attributes(&phases->suffix_keys, phases->timeline, name.text + region.name_size);
        roster_process(phases->roster, thread)->is_worker |= !is_on_stream(region);
    }
    if (region.role == ROLE_GPU_WORK)
        gpu_details_of_work(&phases->gpu, thread, region);
    else if (region.role == ROLE_LAUNCHER)
        gpu_details_of_launch(&phases->gpu, thread);
    if (region.role == ROLE_GPU_WORK && region.category == EVT_CLASS_GPU_COMMUNICATION)
        gpu_details_of_collective(&phases->gpu, thread, json_text(name),
                                  (struct evt_span){at->time, at->end});
    struct evt_link link;
    if (bound_flow(phases, at, &link))
        timeline_attach(phases->timeline, AFTER_ENTER, EVT_LINK, EVT_NONE)->link = link;
}

/* A thread's stack has a negative number, and an async one does not. */
static int64_t stack_of(const struct chrome_phases *phases, const struct located *at)
{
    return -1 - (at->thread - phases->roster->threads.items);
}

static uint64_t name_number(const struct located *at)
{
    struct json_value name = at->event->members[MEMBER_NAME];
    return name.size ? hash_bytes(name.text, name.size) : 0;
}

static void add_boundary(const struct chrome_phases *phases, const struct boundary *boundary)
{
    struct belongings belongings = {phases->attributes.list.items, phases->attributes.list.count};
    boundaries_add(phases->boundaries, boundary, &belongings);
}

static void add_begin(struct chrome_phases *phases, const struct located *at)
{
    struct boundary boundary = {.stack = stack_of(phases, at),
                                .time = at->time,
                                .name = name_number(at),
                                .slot = roster_use(phases->roster, at->thread, TRACK_THREAD),
                                .region = find_region(phases, at, false).id};
    add_boundary(phases, &boundary);
    struct evt_link link;
    if (bound_flow(phases, at, &link))
        timeline_point(phases->timeline, boundary.slot, at->time, EVT_LINK, EVT_NONE)->link = link;
}

static void add_end(struct chrome_phases *phases, const struct located *at)
{
    attributes_of(&phases->attributes, at->event);
    struct boundary boundary = {
        .stack = stack_of(phases, at), .time = at->time, .name = name_number(at), .region = EVT_NONE};
    add_boundary(phases, &boundary);
}

static struct boundary async_boundary(struct chrome_phases *phases, const struct located *at)
{
    return (struct boundary){.stack = identity_of(phases, at, MEMBER_ID),
                             .time = at->time,
                             .name = name_number(at),
                             .region = EVT_NONE};
}

static void add_async_begin(struct chrome_phases *phases, const struct located *at)
{
    struct boundary boundary = async_boundary(phases, at);
    boundary.slot = roster_use(phases->roster, at->thread, TRACK_ASYNC);
    boundary.region = find_region(phases, at, true).id;
    add_boundary(phases, &boundary);
}

static void add_async_end(struct chrome_phases *phases, const struct located *at)
{
    struct boundary boundary = async_boundary(phases, at);
    attributes_of(&phases->attributes, at->event);
    add_boundary(phases, &boundary);
}

static void add_point(struct chrome_phases *phases, const struct located *at, enum chrome_track track)
{
    uint32_t region = find_region(phases, at, track == TRACK_ASYNC).id;
    timeline_point(phases->timeline, roster_use(phases->roster, at->thread, track), at->time, EVT_INSTANT,
                   region);
    put_attributes(phases);
}

static void add_instant(struct chrome_phases *phases, const struct located *at)
{
    add_point(phases, at, TRACK_THREAD);
    gpu_details_of_instant(&phases->gpu);
}

static void add_async_instant(struct chrome_phases *phases, const struct located *at)
{
    add_point(phases, at, TRACK_ASYNC);
}

static void add_word(struct bytes *text, const char *word, size_t size)
{
    if (text->count && size)
        bytes_add(text, " ", 1);
    bytes_add(text, word, size);
}

/* "NAME ID KEY", without a key that says nothing. */
static uint32_t find_counter(struct chrome_phases *phases, const struct chrome_event *event, const char *key)
{
    const struct json_value *members = event->members;
    phases->text.count = 0;
    add_word(&phases->text, members[MEMBER_NAME].text, members[MEMBER_NAME].size);
    add_word(&phases->text, members[MEMBER_ID].text, members[MEMBER_ID].size);
    if (!phases->text.count || !(text_equals(key, "value") || json_is(members[MEMBER_NAME], key)))
        add_word(&phases->text, key, strlen(key));
    bytes_add(&phases->text, "", 1);
    struct evt_counter counter = {.name = (const char *)phases->text.items, .mode = EVT_GAUGE};
    return evt_define_counter(phases->import->trace, &counter);
}

static void add_counters(struct chrome_phases *phases, const struct located *at)
{
    const struct chrome_event *event = at->event;
    struct chrome_thread *owner =
        roster_thread(phases->roster, event->members[MEMBER_PID], (struct json_value){0});
    for (const struct chrome_arg *arg = event->args; arg < event->args + event->arg_count; arg++) {
        struct evt_value value;
        if (json_number(arg->value, &value))
            timeline_point(phases->timeline, roster_use(phases->roster, owner, TRACK_COUNTERS), at->time,
                           EVT_COUNTER, find_counter(phases, event, arg->name))
                ->value = value;
        else
            phases->omitted[NO_NUMBER]++;
    }
}

/* rocprof links a call to its GPU work only by an arrow. The arrow starts when the work does, or else when
 * the call ends, and rounding may put that a microsecond late. Returns false if the event is some other
 * arrow. */
static bool add_rocprof_launch(struct chrome_phases *phases, const struct located *at)
{
    enum { MICROSECOND = 1000 };
    const struct json_value *members = at->event->members;
    struct evt_value id;
    if (!json_is(members[MEMBER_CAT], "DataFlow") || !json_is(members[MEMBER_NAME], "dep") ||
        !json_number(members[MEMBER_ID], &id))
        return false;
    struct chrome_thread *thread = at->thread;
    enum thread_content content = content_of(phases, thread);
    uint32_t copier = map_get(&phases->copy_threads, (uint64_t)at->time);
    if (content == HOLDS_COPIES && copier != MAP_ABSENT)
        thread = &phases->roster->threads.items[copier];
    uint32_t slot = roster_use(phases->roster, thread, TRACK_THREAD);
    uint32_t name = gpu_details_name(&phases->gpu, DETAIL_LAUNCH);
    struct evt_link link = {.end = EVT_LINK_FROM, .type = EVT_LAUNCH, .id = id.bits};
    if (chrome_phase(at->event) == 's') {
        timeline_point(phases->timeline, slot, at->time - MICROSECOND, EVT_LINK, name)->link = link;
    } else {
        link.end = EVT_LINK_TO;
        timeline_point_in_next(phases->timeline, slot, at->time, EVT_LINK, name)->link = link;
    }
    return true;
}

static void add_flow(struct chrome_phases *phases, const struct located *at)
{
    if (add_rocprof_launch(phases, at))
        return;
    const struct json_value *members = at->event->members;
    char phase = chrome_phase(at->event);
    enum evt_link_end later = phase == 't' ? EVT_LINK_STEP : EVT_LINK_TO;
    struct evt_link link = {.end = phase == 's' ? EVT_LINK_FROM : later,
                            .type = EVT_FLOW,
                            .id = identity_of(phases, at, MEMBER_ID)};
    uint32_t name = evt_define_name(phases->import->trace, json_text(members[MEMBER_NAME]));
    uint32_t slot = roster_use(phases->roster, at->thread, TRACK_THREAD);
    if (phase == 'f' && !json_is(members[MEMBER_BP], "e"))
        timeline_point_in_next(phases->timeline, slot, at->time, EVT_LINK, name)->link = link;
    else
        timeline_point(phases->timeline, slot, at->time, EVT_LINK, name)->link = link;
}

static phase_handler *const handlers[UINT8_MAX + 1] = {
    ['X'] = add_complete,      ['B'] = add_begin,         ['E'] = add_end,       ['i'] = add_instant,
    ['I'] = add_instant,       ['R'] = add_instant,       ['C'] = add_counters,  ['b'] = add_async_begin,
    ['S'] = add_async_begin,   ['e'] = add_async_end,     ['F'] = add_async_end, ['n'] = add_async_instant,
    ['T'] = add_async_instant, ['p'] = add_async_instant, ['s'] = add_flow,      ['t'] = add_flow,
    ['f'] = add_flow,
};

/* PyTorch's flows from launches to kernels say again what their correlation ids do. */
static bool repeats_correlation(const struct chrome_event *event)
{
    struct json_value category = event->members[MEMBER_CAT];
    return json_is(category, "ac2g") || json_is(category, "async_gpu") ||
           (json_is(category, "async") && json_is(event->members[MEMBER_NAME], "launch"));
}

static bool is_given(struct json_value value)
{
    return value.kind != JSON_ABSENT && !json_is(value, "null");
}

static bool read_times(const struct chrome_phases *phases, struct located *at, struct fault *fault)
{
    const struct chrome_event *event = at->event;
    int64_t duration = -1;
    if (!chrome_time(event, MEMBER_TS, &at->time, phases->path, fault))
        return false;
    if (chrome_phase(event) == 'X' && is_given(event->members[MEMBER_DUR]) &&
        !chrome_time(event, MEMBER_DUR, &duration, phases->path, fault))
        return false;
    at->end = duration < 0 ? TIMELINE_NO_END : at->time + duration;
    return true;
}

static struct chrome_thread *thread_of(const struct chrome_phases *phases, const struct chrome_event *event)
{
    return roster_thread(phases->roster, event->members[MEMBER_PID], event->members[MEMBER_TID]);
}

static void add_untimed(struct chrome_phases *phases, const struct chrome_event *event)
{
    char phase = chrome_phase(event);
    if (phase == 'M' && json_is(event->members[MEMBER_NAME], "trace_buffer_overflowed"))
        chrome_note_overflow(phases->import);
    else if (phase == 'M')
        roster_name(phases->roster, thread_of(phases, event), event);
    else if (!phase) /* some producers pad the array with {} */
        phases->omitted[NO_PHASE] += is_given(event->members[MEMBER_TS]);
    else if (handlers[(uint8_t)phase])
        phases->omitted[NO_TIME]++;
    else if (strchr("NOD", phase))
        phases->omitted[OBJECT]++;
    else
        phases->omitted[phase == 'P' ? SAMPLE : OTHER_PHASE]++;
}

static bool add_event(struct chrome_phases *phases, const struct chrome_event *event, struct fault *fault)
{
    phase_handler *handler = handlers[(uint8_t)chrome_phase(event)];
    if (!handler || !is_given(event->members[MEMBER_TS])) {
        add_untimed(phases, event);
        return true;
    }
    if (handler == add_flow && repeats_correlation(event))
        return true;
    struct located at = {.event = event, .thread = thread_of(phases, event)};
    if (!read_times(phases, &at, fault))
        return import_salvage(phases->import, fault);
    widen(&at.thread->span, at.time, at.time);
    if (handler != add_complete)
        widen(&phases->span, at.time, at.time);
    handler(phases, &at);
    return true;
}

bool phases_add(struct chrome_phases *phases, const struct chrome_batch *batch, struct fault *fault)
{
    for (size_t i = 0; i < batch->events.count; i++)
        if (!add_event(phases, &batch->events.items[i], fault))
            return false;
    return timeline_ok(phases->timeline, fault) && boundaries_ok(phases->boundaries, fault);
}

bool phases_finish(struct chrome_phases *phases, struct evt_span *span, struct fault *fault)
{
    *span = phases->span;
    if (!boundaries_join(phases->boundaries, phases->timeline, &phases->omitted[LONE_END], fault))
        return false;
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        import_note(phases->import, EVT_NONE, EVT_DROPPED, omission_names[i], phases->omitted[i]);
    return true;
}

struct chrome_phases *phases_new(struct import *import, const char *path, uint32_t file,
                                 struct chrome_roster *roster)
{
    struct chrome_phases *phases = memory_zeroed(1, sizeof *phases);
    *phases = (struct chrome_phases){.import = import,
                                     .path = path,
                                     .file = file,
                                     .roster = roster,
                                     .timeline = roster->shared->timeline,
                                     .boundaries = boundaries_new(),
                                     .attributes.trace = import->trace,
                                     .regions.import = import,
                                     .span = {INT64_MAX, INT64_MIN},
                                     .gpu = {import->trace, roster, &phases->attributes},
                                     .suffix_keys.trace = import->trace};
    return phases;
}

void phases_free(struct chrome_phases *phases)
{
    if (!phases)
        return;
    boundaries_free(phases->boundaries);
    attributes_free(&phases->attributes);
    regions_free(&phases->regions);
    gpu_details_free(&phases->gpu);
    map_free(&phases->copy_threads);
    array_free(&phases->text);
    free(phases);
}

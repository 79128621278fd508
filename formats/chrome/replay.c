#include "formats/chrome/replay.h"

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "formats/chrome/attributes.h"
#include "formats/chrome/definitions.h"
#include "formats/chrome/dialect.h"

struct open_slice {
    int64_t end; /* The end of an "X". A "B" has the end of the "X" around it, or else INT64_MAX. */
    uint32_t region;
    bool awaits_end; /* it is a "B" */
};

struct thread {
    struct evt_track track;
    ARRAY(struct open_slice) slices;
    int64_t time;
};

struct chrome_replay {
    struct import *import;
    const char *path;
    struct read_definitions known;
    struct attributes attributes;
    ARRAY(struct thread *) threads; /* by location; NULL until used */
};

/* An event as a record. */
struct replayed {
    struct thread *thread;
    int64_t time, duration;
    enum evt_kind kind;
    uint32_t subject;
    union evt_fields fields;
};

bool replay_recognises(const struct chrome_event *first)
{
    return chrome_phase(first) == 'M' && json_is(first->members[MEMBER_NAME], DIALECT_MARK);
}

static struct thread *find_thread(struct chrome_replay *replay, const struct chrome_event *event)
{
    uint32_t location = definitions_find(&replay->known.locations, event->members[MEMBER_TID]);
    if (location == MAP_ABSENT)
        return NULL;
    struct thread **thread = array_at(&replay->threads, location);
    if (!*thread) {
        *thread = memory_zeroed(1, sizeof **thread);
        (*thread)->time = INT64_MIN;
        evt_track_open(&(*thread)->track, replay->import->writer, location);
    }
    return *thread;
}

/* Returns EVT_SKIPPED for an event that the dialect does not have. */
static enum evt_kind kind_of(const struct chrome_event *event)
{
    bool has_fields = event->members[MEMBER_FIELDS].kind != JSON_ABSENT;
    switch (chrome_phase(event)) {
    case 'X':
        return EVT_ENTER;
    case 'B':
        return has_fields ? EVT_RESUME : EVT_ENTER;
    case 'E':
        return has_fields ? EVT_CUT : EVT_LEAVE;
    case 'i':
        return EVT_INSTANT;
    case 'C':
        return EVT_COUNTER;
    default:
        for (enum evt_kind kind = EVT_COUNTER; kind < EVT_ROW; kind++)
            if (json_is(event->members[MEMBER_NAME], evt_kinds[kind].name))
                return kind;
        return EVT_SKIPPED;
    }
}

static bool read_fields(const struct chrome_event *event, struct replayed *record)
{
    if (chrome_phase(event) == 'C')
        return event->arg_count == 1 && json_number(event->args[0].value, &record->fields.value);
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    const char *at = json_text(event->members[MEMBER_FIELDS]);
    const char *end = at + strlen(at);
    for (size_t i = 0; i < info->field_count && at < end; i++) {
        at += *at == ' ';
        if (!(at = decimal_signed(at, end, &record->fields.all[i])))
            return false;
        if (info->fields[i].choices && (uint64_t)record->fields.all[i] >= info->fields[i].choice_count)
            return false;
    }
    return at == end;
}

static bool read_subject(const struct chrome_replay *replay, const struct chrome_event *event,
                         struct replayed *record)
{
    const struct evt_kind_info *info = &evt_kinds[record->kind];
    record->subject = definitions_subject(&replay->known, event, info->table);
    return record->subject != EVT_NONE || info->subject_optional || evt_closes(record->kind);
}

static struct open_slice *innermost(const struct thread *thread)
{
    return thread->slices.count ? &thread->slices.items[thread->slices.count - 1] : NULL;
}

static void leave_until(struct thread *thread, int64_t time)
{
    for (const struct open_slice *slice;
         (slice = innermost(thread)) && !slice->awaits_end && slice->end <= time; thread->slices.count--) {
        evt_leave(&thread->track, slice->end, slice->region);
        thread->time = slice->end;
    }
}

/* Opens or closes the record's slice. Returns false if it does not nest. */
static bool nest(struct replayed *record, bool is_complete)
{
    struct thread *thread = record->thread;
    if (record->time < thread->time || record->duration < 0)
        return false;
    leave_until(thread, record->time);
    const struct open_slice *outer = innermost(thread);
    int64_t limit = outer ? outer->end : INT64_MAX;
    int64_t end = record->time + record->duration;
    if (end > limit || (evt_closes(record->kind) && !(outer && outer->awaits_end)))
        return false;
    thread->time = record->time;
    if (evt_closes(record->kind))
        record->subject = thread->slices.items[--thread->slices.count].region;
    else if (evt_opens(record->kind))
        *array_push(&thread->slices) = (struct open_slice){
            .end = is_complete ? end : limit, .region = record->subject, .awaits_end = !is_complete};
    return true;
}

static void write_attributes(struct chrome_replay *replay, const struct chrome_event *event,
                             struct evt_track *track)
{
    struct chrome_event own = *event;
    own.arg_count -= own.arg_count && text_starts_with(own.args[own.arg_count - 1].name, DIALECT_PREFIX);
    attributes_of(&replay->attributes, &own);
    for (size_t i = 0; i < replay->attributes.list.count; i++)
        track_attribute(track, &replay->attributes.list.items[i]);
}

static bool refuse(const struct chrome_replay *replay, const struct chrome_event *event, const char *cause,
                   struct fault *fault)
{
    return fail_at_byte(fault, replay->path, event->offset,
                        "%s, which evt2chrome never writes; to read an edited file, remove its first event",
                        cause);
}

static bool add_record(struct chrome_replay *replay, const struct chrome_event *event, struct fault *fault)
{
    bool is_complete = chrome_phase(event) == 'X';
    struct replayed record = {.thread = find_thread(replay, event), .kind = kind_of(event)};
    if (!chrome_time(event, MEMBER_TS, &record.time, replay->path, fault) ||
        (is_complete && !chrome_time(event, MEMBER_DUR, &record.duration, replay->path, fault)))
        return false;
    if (!record.thread || record.kind == EVT_SKIPPED || !read_subject(replay, event, &record) ||
        !read_fields(event, &record))
        return refuse(replay, event, "this is an event of an unknown thread, subject or form", fault);
    record.time += replay->known.zero;
    if (!nest(&record, is_complete))
        return refuse(replay, event, "this is an event out of order", fault);
    struct evt_track *track = &record.thread->track;
    if (evt_has_fields(record.kind))
        *evt_add(track, record.time, record.kind, record.subject) = record.fields;
    else
        evt_add_bare(track, record.time, record.kind, record.subject);
    if (event->arg_count && chrome_phase(event) != 'C')
        write_attributes(replay, event, track);
    return true;
}

static bool add_event(struct chrome_replay *replay, const struct chrome_event *event, struct fault *fault)
{
    char phase = chrome_phase(event);
    if (phase == 's' || phase == 'f') /* arrows only repeat messages and links */
        return true;
    if (phase == 'M' && event->members[MEMBER_TS].kind == JSON_ABSENT)
        return definitions_read(&replay->known, event) ||
               refuse(replay, event, "this is an invalid definition", fault);
    return add_record(replay, event, fault);
}

bool replay_add(struct chrome_replay *replay, const struct chrome_batch *batch, struct fault *fault)
{
    for (size_t i = 0; i < batch->events.count; i++)
        if (!add_event(replay, &batch->events.items[i], fault) && !import_salvage(replay->import, fault))
            return false;
    return evt_writer_ok(replay->import->writer, fault);
}

struct chrome_replay *replay_new(struct import *import, const char *path)
{
    struct chrome_replay *replay = memory_zeroed(1, sizeof *replay);
    *replay = (struct chrome_replay){
        .import = import, .path = path, .known.import = import, .attributes.trace = import->trace};
    return replay;
}

static void close_thread(struct evt_trace *trace, struct thread *thread)
{
    for (leave_until(thread, INT64_MAX); thread->slices.count; leave_until(thread, INT64_MAX)) {
        evt_add(&thread->track, thread->time, EVT_CUT, thread->slices.items[--thread->slices.count].region)
            ->cut = (struct evt_cut){.reason = EVT_CUT_UNCLOSED, .repairs = 1};
        evt_note(trace, EVT_REPAIRED, "intervals without an end", 1);
    }
    evt_track_close(&thread->track);
    array_free(&thread->slices);
    free(thread);
}

void replay_close(struct chrome_replay *replay)
{
    if (!replay)
        return;
    for (size_t i = 0; i < replay->threads.count; i++)
        if (replay->threads.items[i])
            close_thread(replay->import->trace, replay->threads.items[i]);
    array_free(&replay->threads);
    attributes_free(&replay->attributes);
    read_definitions_free(&replay->known);
    free(replay);
}

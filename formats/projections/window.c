#include "formats/projections/window.h"

enum { BRACKET_RECORDS = 3 }; /* enter, note and leave */

#define NOWHERE SIZE_MAX

void window_start(struct window *window, struct import *import, uint32_t location)
{
    window->import = import;
    window->location = location;
    window->note_name = evt_define_name(import->trace, "note");
    window->lanes = NULL;
    window->written_time = 0;
    window->marks = window->count = 0;
    evt_track_open(&window->track, import->writer, location);
}

static void write_attribute(struct evt_track *track, const struct held_record *record)
{
    if (evt_is_number(record->value)) {
        evt_add_number(track, record->subject, record->value);
        return;
    }
    evt_add_text(track, record->subject, EVT_TEXT, record->note.text, strlen(record->note.text));
    free(record->note.text);
}

static void write_fields(union evt_fields *fields, const struct held_record *record)
{
    if (record->kind == EVT_COUNTER)
        fields->value = record->value;
    else if (record->kind == EVT_CUT)
        fields->cut = record->cut;
    else if (record->kind == EVT_GAP)
        fields->gap = record->gap;
    else /* the sender's event number identifies a message at both ends */
        fields->message = (struct evt_message){.peer = record->message.peer,
                                               .bytes = record->message.bytes,
                                               .sequence = (int64_t)record->message.event + 1};
}

static void write_oldest(struct window *window, size_t count)
{
    for (const struct held_record *record = window->records; record < window->records + count; record++) {
        if (record->kind == EVT_ATTRIBUTE)
            write_attribute(&window->track, record);
        else if (evt_has_fields(record->kind))
            write_fields(evt_add(&window->track, record->time, record->kind, record->subject), record);
        else if (record->kind != EVT_SKIPPED)
            evt_add_bare(&window->track, record->time, record->kind, record->subject);
        window->written_time = record->time;
    }
    window->count -= count;
    memmove(window->records, window->records + count, window->count * sizeof *window->records);
}

void window_make_room(struct window *window)
{
    write_oldest(window, WINDOW_RECORDS / 2);
}

bool window_finish(struct window *window, struct fault *fault)
{
    write_oldest(window, window->count);
    evt_track_close(&window->track);
    if (!window->lanes)
        return true;
    uint32_t lane = evt_define_lane(window->import->trace, window->location);
    bool done = timeline_write(window->lanes, &lane, 0, fault);
    timeline_free(window->lanes);
    return done;
}

static struct held_record note_record(const struct window *window, int64_t time, const char *text)
{
    return (struct held_record){.time = time,
                                .subject = window->note_name,
                                .kind = EVT_ATTRIBUTE,
                                .note = {EVT_TEXT, memory_printf("%s", text)}};
}

void window_add_note(struct window *window, const char *text)
{
    struct held_record note = note_record(window, window->records[window->count - 1].time, text);
    *window_add(window, note.time, note.kind, note.subject) = note;
}

uint64_t window_mark(struct window *window, int64_t time)
{
    return window_add(window, time, EVT_SKIPPED, EVT_NONE)->mark = ++window->marks;
}

/* A place is the index of the record that comes after it. */
static int64_t time_before(const struct window *window, size_t place)
{
    return place > 0 ? window->records[place - 1].time : window->written_time;
}

static bool can_start_at(const struct window *window, size_t place, const struct bracket *bracket)
{
    if (!bracket->mark)
        return time_before(window, place) <= bracket->start;
    return place > 0 && window->records[place - 1].kind == EVT_SKIPPED &&
           window->records[place - 1].mark == bracket->mark;
}

/* The latest place from which a bracket that ends at `end` holds whole calls only; or NOWHERE. */
static size_t find_start(const struct window *window, size_t end, const struct bracket *bracket)
{
    size_t unentered = 0;
    for (size_t place = end;; place--) {
        if (unentered == 0 && can_start_at(window, place, bracket))
            return place;
        if (place == 0 || time_before(window, place) < bracket->start)
            return NOWHERE;
        enum evt_kind kind = window->records[place - 1].kind;
        if (evt_opens(kind) && unentered == 0)
            return NOWHERE;
        unentered += evt_closes(kind);
        unentered -= evt_opens(kind);
    }
}

static void insert(struct window *window, size_t place, struct held_record record)
{
    memmove(window->records + place + 1, window->records + place, (window->count - place) * sizeof record);
    window->records[place] = record;
    window->count++;
}

static void add_to_lane(struct window *window, const struct bracket *bracket)
{
    if (!window->lanes)
        window->lanes = timeline_new(window->import);
    timeline_interval(window->lanes, 0, bracket->start, bracket->end, bracket->region);
    if (bracket->note)
        timeline_text(window->lanes, window->note_name, EVT_TEXT, bracket->note, strlen(bracket->note));
}

void window_add_bracket(struct window *window, const struct bracket *bracket)
{
    if (window->count + BRACKET_RECORDS > WINDOW_RECORDS)
        window_make_room(window);
    size_t end = window->count, start = NOWHERE;
    if (bracket->start >= window->written_time) {
        while (time_before(window, end) > bracket->end)
            end--;
        start = find_start(window, end, bracket);
    }
    if (start == NOWHERE) {
        add_to_lane(window, bracket);
        return;
    }
    insert(window, end, (struct held_record){bracket->end, bracket->region, EVT_LEAVE});
    if (bracket->note)
        insert(window, start, note_record(window, bracket->start, bracket->note));
    insert(window, start, (struct held_record){bracket->start, bracket->region, EVT_ENTER});
}

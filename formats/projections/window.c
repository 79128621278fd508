#include "formats/projections/window.h"

enum { BRACKET_RECORDS = 3 }; /* enter, note and leave */

#define NOWHERE SIZE_MAX

void window_start(struct window *window, struct import *import, uint32_t location)
{
    window->import = import;
    window->location = location;
    window->note_name = evt_define_name(import->trace, "note");
    window->written_time = 0;
    window->count = 0;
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
        else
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

void window_finish(struct window *window)
{
    write_oldest(window, window->count);
    evt_track_close(&window->track);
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

/* A position is the index of the record that comes after it. */
static int64_t time_before(const struct window *window, size_t position)
{
    return position > 0 ? window->records[position - 1].time : window->written_time;
}

/* Returns the latest position at which a bracket that ends at `end` can start and hold only whole calls, or
 * NOWHERE. */
static size_t find_start(const struct window *window, size_t end, const struct bracket *bracket)
{
    size_t unentered = 0;
    for (size_t position = end;; position--) {
        if (unentered == 0 && time_before(window, position) <= bracket->start)
            return position;
        if (position == 0 || time_before(window, position) < bracket->start)
            return NOWHERE;
        enum evt_kind kind = window->records[position - 1].kind;
        if (evt_opens(kind) && unentered == 0)
            return NOWHERE;
        unentered += evt_closes(kind);
        unentered -= evt_opens(kind);
    }
}

static void insert(struct window *window, size_t position, struct held_record record)
{
    memmove(window->records + position + 1, window->records + position,
            (window->count - position) * sizeof record);
    window->records[position] = record;
    window->count++;
}

/* Returns the latest position from `position` back that is no later than `time`, or 0. */
static size_t position_at(const struct window *window, size_t position, int64_t time)
{
    while (position > 0 && time_before(window, position) > time)
        position--;
    return position;
}

void window_add_bracket(struct window *window, const struct bracket *bracket)
{
    if (window->count + BRACKET_RECORDS > WINDOW_RECORDS)
        window_make_room(window);
    /* What reaches back beyond the window cannot be shown, but it still counts towards the bracket's length.
     */
    int64_t start_time = max_i64(bracket->start, window->written_time);
    int64_t end_time = max_i64(bracket->end, start_time);
    int64_t remaining = (bracket->end - bracket->start) - (end_time - start_time);
    size_t end = position_at(window, window->count, end_time), start = find_start(window, end, bracket);
    if (start == NOWHERE) /* it crosses another call, which the matcher will repair */
        start = position_at(window, end, start_time);

    insert(window, end,
           (struct held_record){end_time, bracket->region, remaining ? EVT_CUT : EVT_LEAVE,
                                .cut = {.reason = EVT_CUT_CROSSED, .repairs = 1, .remaining = remaining}});
    if (bracket->note)
        insert(window, start, note_record(window, start_time, bracket->note));
    insert(window, start, (struct held_record){start_time, bracket->region, EVT_ENTER});
    evt_note(window->import->trace, EVT_REPAIRED,
             "user events that were logged too late to hold all their calls", remaining != 0);
}

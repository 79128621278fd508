/* Holds back a PE's latest records, so that a user's bracket that is logged only at its end can be put around
 * them. The order of the log is kept on ties, which sorting would lose: the clock counts microseconds, and
 * many calls have no length. */
#ifndef EVT_FORMATS_PROJECTIONS_WINDOW_H
#define EVT_FORMATS_PROJECTIONS_WINDOW_H

#include "formats/common/import/import.h"

enum { WINDOW_RECORDS = 8192 };

struct held_record {
    int64_t time;
    uint32_t subject;
    enum evt_kind kind;
    union {
        struct evt_value value;
        struct evt_cut cut;
        struct evt_gap gap;
        struct {
            int32_t peer, event;
            int64_t bytes;
        } message;
        struct {
            int64_t type; /* EVT_TEXT */
            char *text;   /* the window frees it */
        } note;
    };
};

struct bracket {
    int64_t start, end;
    uint32_t region;
    const char *note; /* may be NULL */
};

struct window {
    struct import *import;
    uint32_t location, note_name;
    struct evt_track track;
    int64_t written_time;
    size_t count;
    struct held_record records[WINDOW_RECORDS];
};

void window_start(struct window *window, struct import *import, uint32_t location);
void window_finish(struct window *window);

void window_make_room(struct window *window);

/* Times must not go back. Returns the record, to fill before the next addition. */
static inline struct held_record *window_add(struct window *window, int64_t time, enum evt_kind kind,
                                             uint32_t subject)
{
    if (UNLIKELY(window->count == WINDOW_RECORDS))
        window_make_room(window);
    struct held_record *record = &window->records[window->count++];
    record->time = time;
    record->subject = subject;
    record->kind = kind;
    return record;
}

/* Adds a note as an attribute of the record added last. */
void window_add_note(struct window *window, const char *text);

/* No record that is added later may be earlier than the bracket's end. */
void window_add_bracket(struct window *window, const struct bracket *bracket);

#endif

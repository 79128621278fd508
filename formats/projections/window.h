/* Holds back a PE's latest records, so that a user's bracket can be put around them once it has ended.
 *
 * Whether a bracket nests with entry methods is known only at its end, and some are logged only then. One
 * that does not nest, or reaches back beyond the window, goes to a lane. The order of the log is kept on
 * ties, which sorting would lose: the clock counts microseconds, and many calls have no length. */
#ifndef EVT_FORMATS_PROJECTIONS_WINDOW_H
#define EVT_FORMATS_PROJECTIONS_WINDOW_H

#include "formats/common/timeline/timeline.h"

enum { WINDOW_RECORDS = 8192 };

struct held_record {
    int64_t time;
    uint32_t subject;
    enum evt_kind kind; /* EVT_SKIPPED for a mark */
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
        uint64_t mark;
    };
};

struct bracket {
    int64_t start, end;
    uint32_t region;
    uint64_t mark;    /* from window_mark, or 0 to place it by its times alone */
    const char *note; /* may be NULL */
};

struct window {
    struct import *import;
    uint32_t location, note_name;
    struct evt_track track;
    struct timeline *lanes; /* NULL until a bracket needs one */
    int64_t written_time;
    uint64_t marks;
    size_t count;
    struct held_record records[WINDOW_RECORDS];
};

void window_start(struct window *window, struct import *import, uint32_t location);
bool window_finish(struct window *window, struct fault *fault);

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

/* An attribute of the record added last. */
void window_add_note(struct window *window, const char *text);

/* Keeps the place at which a bracket begins. */
uint64_t window_mark(struct window *window, int64_t time);

/* No later record may be earlier than its end. */
void window_add_bracket(struct window *window, const struct bracket *bracket);

#endif

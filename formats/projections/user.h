/* Reads what a program adds to a PE's log itself: events, brackets, notes, values and statistics. */
#ifndef EVT_FORMATS_PROJECTIONS_USER_H
#define EVT_FORMATS_PROJECTIONS_USER_H

#include "formats/projections/names.h"
#include "formats/projections/record.h"
#include "formats/projections/window.h"

struct open_bracket {
    enum log_type begun_by;
    int64_t id, instance; /* both agree at the two ends */
    int64_t start;
};

/* Set the first two members, and zero the rest. */
struct user_events {
    struct run_names *names;
    struct window *window;
    ARRAY(struct open_bracket) open;
    uint64_t unbegun, unended, reversed;
};

/* Returns whether the record's time is that of an interval's start, and so may lie in the past. */
static inline bool is_logged_late(enum log_type type)
{
    return type == LOG_USER_PAIR || type == LOG_BRACKETED_NOTE;
}

/* `now` is the PE's latest time, which the end of a late interval advances. Returns NULL, or what is
 * wrong. */
const char *user_events_add(struct user_events *user, const struct log_record *record, int64_t *now);
void user_events_close(struct user_events *user, int64_t now);

#endif

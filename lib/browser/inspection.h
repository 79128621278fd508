/* An inspection finds the calls that are open under the cursor, with all that was recorded in them. */
#ifndef EVT_BROWSER_INSPECTION_H
#define EVT_BROWSER_INSPECTION_H

#include "browser/scope.h"
#include "browser/task.h"

/* An event is a record inside a call, such as a message. */
struct event {
    uint32_t location;
    struct evt_record record;
    union evt_fields fields;
};

enum { MOST_EVENTS = 1000, MOST_INSPECTED_DEPTH = 10000 };

struct inspected_call {
    uint32_t region;          /* EVT_NONE for the stretch between two calls */
    uint32_t before, after;   /* the regions of those two calls */
    bool is_beside;           /* it lies on a lane, and so has no place in the stack */
    struct evt_span span;     /* of this piece, if the call was cut */
    bool has_end;             /* so that the span's end and the length are known */
    int64_t length;           /* with earlier pieces */
    const char *caveat;       /* about its end; or NULL */
    ARRAY(char *) attributes; /* "name=value" */
    ARRAY(struct event) events;
    uint64_t events_left_out;
};

/* This has the members of an ARRAY, so the array macros work on it. */
struct inspected_calls {
    struct inspected_call *items;
    size_t count, capacity;
};

/* Set the first two members, and zero the rest. */
struct inspection {
    struct spot spot;
    /* Unless this is set, only the blocks around the time are read. That is quick, but may miss the ends of
     * long calls, their events, and the numbers of messages. */
    bool is_thorough;
    struct inspected_calls calls; /* the stack from the outermost call on, and then the calls beside it */
};

task_work inspection_read;

/* Returns the index of the innermost call of the spot's region, or else of the innermost call of all. There
 * must be calls. */
size_t inspection_choose(const struct inspection *inspection);

/* Frees what it holds, and leaves it zeroed. */
void inspection_free(struct inspection *inspection);

#endif

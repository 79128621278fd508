/* A scope is the part of the stream that one of the browser's readings covers. */
#ifndef EVT_BROWSER_SCOPE_H
#define EVT_BROWSER_SCOPE_H

#include "evt/excerpt.h"

#define ALL_TIME ((struct evt_span){-EVT_TIME_LIMIT, EVT_TIME_LIMIT})

/* A zeroed scope covers all locations. */
struct scope {
    enum { SCOPE_ALL, SCOPE_RANKS, SCOPE_LOCATIONS } kind;
    const uint32_t *ids; /* ranks; or locations, which bring their lanes */
    size_t count;
};

/* Both of these borrow the scope. With the first, passes see whole blocks. With the second, they see only
 * what lies in the window. */
struct excerpt scope_excerpt(struct scope *scope, struct evt_span window);
struct excerpt scope_clipped(struct scope *scope, struct evt_span window, const struct evt_trace *trace);

/* What is sought is usually near, so each attempt of a search reads a wider window around its time. The last
 * attempt reads everything. */
enum { SEARCH_ATTEMPTS = 3 };
struct evt_span search_window(const struct evt_trace *trace, int64_t time, unsigned attempt);

/* A spot is a place in the timeline, such as the one to which a search has led. */
struct spot {
    uint32_t location; /* EVT_NONE: nowhere */
    uint32_t region;   /* of the call that is meant, or EVT_NONE for the innermost */
    int64_t time;
};

#endif

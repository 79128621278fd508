/* The part of the stream that one of the browser's readings covers. */
#ifndef EVT_BROWSER_SCOPE_H
#define EVT_BROWSER_SCOPE_H

#include "evt/excerpt.h"

#define ALL_TIME ((struct evt_span){-EVT_TIME_LIMIT, EVT_TIME_LIMIT})

/* Zeroed: all locations. */
struct scope {
    enum { SCOPE_ALL, SCOPE_RANKS, SCOPE_LOCATIONS } kind;
    const uint32_t *ids; /* ranks; or locations, which bring their lanes */
    size_t count;
};

/* Both borrow the scope. The first shows passes whole blocks, and the second only what lies in the window. */
struct excerpt scope_excerpt(struct scope *scope, struct evt_span window);
struct excerpt scope_clipped(struct scope *scope, struct evt_span window, const struct evt_trace *trace);

/* What is sought is usually near, so a search reads ever more around a time. Its last attempt reads all. */
enum { SEARCH_ATTEMPTS = 3 };
struct evt_span search_window(const struct evt_trace *trace, int64_t time, unsigned attempt);

/* Where a search has led. */
struct spot {
    uint32_t location; /* EVT_NONE: nowhere */
    uint32_t region;   /* of the call that is meant, or EVT_NONE for the innermost */
    int64_t time;
};

#endif

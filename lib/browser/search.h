/* Finds the place that a key asks for: another call, or the other end of a message. */
#ifndef EVT_BROWSER_SEARCH_H
#define EVT_BROWSER_SEARCH_H

#include "browser/inspection.h"

enum search_kind {
    SEARCH_NONE,
    SEARCH_NEXT,     /* the first call that starts after the cursor */
    SEARCH_PREVIOUS, /* the last that starts before it */
    SEARCH_ANY,      /* the next, or else the previous */
    SEARCH_LONGEST,  /* the call that takes most of the window */
    SEARCH_PARTNER,
};

struct search {
    enum search_kind kind;
    struct spot from;
    /* This says which calls are sought. NULL means any call on the cursor's row. With a pattern, other rows
     * are searched too if that row has no match. If the pattern matches no name, it may be any part of one,
     * in any letter case. */
    char *pattern;
    struct evt_span window; /* for the longest call, on this rank or on any if it is EVT_NONE */
    uint32_t rank;
    struct event event; /* whose partner is sought */

    struct spot found;
    char *remark; /* why nothing was found, or what was; may be NULL */
};

task_work search_read;

/* Frees what it holds, and leaves it zeroed. */
void search_free(struct search *search);

#endif

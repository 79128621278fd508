/* A listing is what a pane shows. Each of its entries may lead to a place in the timeline. */
#ifndef EVT_BROWSER_LISTING_H
#define EVT_BROWSER_LISTING_H

#include "browser/search.h"

struct entry {
    char *lead; /* figures or a label, which are never shortened */
    char *text;
    char *command; /* stands on lines of its own; may be NULL */

    /* These say where the entry leads. With SEARCH_NONE it leads to the rank and the moment, as far as they
     * are given. */
    enum search_kind search;
    char *region; /* whose longest call is sought */
    uint32_t rank;
    bool has_moment;
    int64_t moment;
    struct event event; /* whose partner is sought */
};

/* It is empty when zeroed. */
struct listing {
    char *heading; /* may be NULL */
    ARRAY(struct entry) entries;
    bool wraps; /* else an entry takes one line */
};

/* Adds an entry, which takes over both texts. */
struct entry *listing_add(struct listing *listing, char *lead, char *text);

/* Frees what it holds, and leaves it empty. */
void listing_free(struct listing *listing);

/* This job runs the view of evt-metrics or evt-cct on a window. Set the first three members, and zero the
 * rest. */
struct table_job {
    bool is_tree;
    struct evt_span window;
    uint32_t rank; /* EVT_NONE: all */
    struct listing listing;
};

task_work listing_read_table;

/* This job lists the findings of evt-report. Set the stream's name, and zero the rest. */
struct findings_job {
    const char *stream;
    struct listing listing;
};

task_work listing_read_findings;

/* Lists all that is known of the chosen call, and then the whole stack. */
void listing_of_call(struct listing *listing, const struct evt_trace *trace,
                     const struct inspection *inspection, size_t chosen);

#endif

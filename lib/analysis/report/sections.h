/* The sections that follow the findings. */
#ifndef EVT_ANALYSIS_REPORT_SECTIONS_H
#define EVT_ANALYSIS_REPORT_SECTIONS_H

#include "analysis/report/results.h"
#include "render/html/html.h"

/* What a section is written from, and to. */
struct section_body {
    struct results *results;
    struct table *table;
    struct interner *said; /* the sentences that the page has so far */
    size_t room;           /* the bytes that the page has left */
    struct output output;  /* stays empty if there is no data */
};

struct section {
    const char *id, *title;
    struct command command; /* a command that gives the same or more */
    size_t table;           /* the offset of its table in the results */
    void (*write)(struct section_body *body);
    const char *summed; /* says which values are sums, if there are several ranks or threads */
};

/* The sections in the order of the page, followed by a zeroed one. The first takes the room that the others
 * leave. */
extern const struct section page_sections[];

#endif

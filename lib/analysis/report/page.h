/* One self-contained HTML page on a trace: findings, then the pictures and tables that it has data for. */
#ifndef EVT_ANALYSIS_REPORT_PAGE_H
#define EVT_ANALYSIS_REPORT_PAGE_H

#include "base/files/output.h"
#include "evt/feed.h"

enum { PAGE_NEEDS = FEED_REWIND | FEED_IDENTITIES };

struct page_options {
    const char *title;
    const char *stream; /* the file that the page's commands name; NULL if it has no name */
    const char *index;  /* the address of a page that lists this one; may be NULL */
};

/* Reads the feed, which must have been opened with PAGE_NEEDS. If that fails, it writes nothing. */
bool page_write(struct feed *feed, const struct page_options *options, struct output *output,
                struct fault *fault);

#endif

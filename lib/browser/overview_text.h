/* Writes the timeline of all rows as text, for output that is not a terminal. */
#ifndef EVT_BROWSER_OVERVIEW_TEXT_H
#define EVT_BROWSER_OVERVIEW_TEXT_H

#include "base/files/output.h"
#include "evt/feed.h"

struct overview_text_options {
    const char *name;
    struct evt_span window;
    int columns;
    bool has_utf8;
};

/* The feed's definitions must be complete. Writes nothing if the reading fails. */
bool overview_write_text(struct feed *feed, const struct overview_text_options *options,
                         struct output *output, struct fault *fault);

#endif

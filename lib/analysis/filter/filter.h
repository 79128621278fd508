/* Cuts a stream down to a time window, some locations and some calls, and keeps it well nested.
 *
 * A call stays if it passes every test that is asked for. The time of a call that is dropped goes to its
 * caller. */
#ifndef EVT_ANALYSIS_FILTER_FILTER_H
#define EVT_ANALYSIS_FILTER_FILTER_H

#include "base/text/name_patterns.h"
#include "base/text/number_set.h"
#include "evt/feed.h"
#include "evt/writer.h"

/* One end of a window that each rank finds for itself. The window starts at the first call of a region, or
 * ends at the last call of one. */
struct landmark {
    struct name_patterns regions; /* if this is empty, the window has no such limit */
    bool at_call_end;
};

/* The range includes both ends. */
struct step_range {
    bool is_given;
    int64_t first, last;
};

/* Start from filter_keeping_all. */
struct filter {
    struct evt_span window; /* includes the start but not the end */
    struct landmark opening, closing;
    struct step_range steps;
    struct number_set ranks, threads;
    struct name_patterns regions, branches, excluded;
    unsigned classes, excluded_classes; /* a bit for each enum evt_class; an empty `classes` means all */
    uint64_t depth;                     /* counted among the calls that stay; 0 means no limit */
    int64_t min_duration;
};

struct filter filter_keeping_all(void);

/* Returns the set of enum feed_need with which the feed must be opened. */
unsigned filter_needs(const struct filter *filter);

/* Returns the options with which the writer must be opened. */
struct evt_writer_options filter_writer_options(struct filter *filter);

/* A zeroed struct is empty. */
struct filter_warnings {
    ARRAY(char *) sentences; /* they say what matched nothing, and the caller frees them */
};

/* Reads as much of the feed as it must. The writer must share the feed's trace. */
bool filter_run(struct filter *filter, struct feed *feed, struct evt_writer *writer,
                struct filter_warnings *warnings, struct fault *fault);
void filter_free(struct filter *filter);

#endif

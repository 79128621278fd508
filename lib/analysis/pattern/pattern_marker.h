/* The first pass of pattern.h: which thread to look at, and which call marks its phases. */
#ifndef EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H
#define EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H

#include "analysis/pattern/pattern.h"

struct marker {
    uint32_t location; /* EVT_NONE if no thread fits the request */
    uint32_t row;      /* EVT_NONE if nothing repeats there */
    uint32_t depth;    /* from 1; the least one, for a marker that was asked for */
    uint64_t calls;
    bool is_once_a_phase; /* it was asked for, or it encloses the work, as a time step does */
    int64_t thread_time;
};

bool marker_choose(struct feed *feed, const struct pattern_request *request, struct marker *marker,
                   struct fault *fault);

#endif

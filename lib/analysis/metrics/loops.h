/* Things that repeat: the iterations of marked loops, the calls of chosen regions, and async events. */
#ifndef EVT_ANALYSIS_METRICS_LOOPS_H
#define EVT_ANALYSIS_METRICS_LOOPS_H

#include "engine/place.h"
#include "evt/feed.h"

enum loop_kind { LOOP_MARKED, LOOP_REGION, LOOP_ASYNC, LOOP_KIND_COUNT };

extern const char *const loop_kind_names[LOOP_KIND_COUNT];

struct loop_options {
    enum view_by by;
    uint32_t bins;              /* 0, or the parts of the run; an iteration belongs to the one it ends in */
    const char *const *regions; /* if there are any, their outermost calls are the only iterations */
    size_t region_count;
};

struct loop_row {
    struct place place;
    const char *name;
    enum loop_kind kind;
    uint32_t bin;
    int64_t iterations, time;
    int64_t shortest, longest;
    int64_t runs, longest_run; /* of a marked loop: how often it began, and its most iterations in one go */
};

/* Empty when zeroed. */
struct loops {
    ARRAY(struct loop_row) rows; /* by place, then by falling time, or with bins by name and bin */
    int64_t incomplete;          /* iterations that lack a beginning or an end, and are left out */
};

/* With bins the feed must know its span. A region that the trace lacks is a usage error. */
bool loops_of(struct feed *feed, const struct loop_options *options, struct loops *loops,
              struct fault *fault);

#endif

/* Measures things that repeat: the iterations of marked loops, the calls of chosen regions, and async
 * events. */
#ifndef EVT_ANALYSIS_METRICS_LOOPS_H
#define EVT_ANALYSIS_METRICS_LOOPS_H

#include "base/text/name_patterns.h"
#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"
#include "engine/tally.h"

enum loop_kind { LOOP_MARKED, LOOP_REGION, LOOP_ASYNC, LOOP_KIND_COUNT };

extern const char *const loop_kind_names[LOOP_KIND_COUNT];

struct loop_row {
    struct place place;
    const char *name;
    enum loop_kind kind;
    uint32_t bin;
    struct tally lengths; /* the lengths of the iterations */
    /* For a marked loop, how often it began and the most iterations that it made in one run. */
    int64_t runs, longest_run;
};

/* Set the first three members, and zero the rest. */
struct loops {
    enum view_by by;
    /* The number of parts of the run, or 0; an iteration belongs to the part that it ends in. */
    uint32_t bins;
    struct name_patterns regions; /* if there are any, their outermost calls are the only iterations */

    /* Holds struct loop_row, by place and then either by falling time or by name and bin. */
    struct keyed_rows rows;
    int64_t incomplete; /* iterations that lack a beginning or an end, and are left out */
};

/* With bins the feed must know its span. Naming a region that the trace lacks is a usage error. */
struct pass loops_pass(struct loops *loops);
void loops_free(void *result);

#endif

/* Things that repeat: the iterations of marked loops, the calls of chosen regions, and async events. */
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
    struct tally lengths;      /* of the iterations */
    int64_t runs, longest_run; /* of a marked loop: how often it began, and its most iterations in one go */
};

/* Set the first three members, and zero the rest. */
struct loops {
    enum view_by by;
    uint32_t bins;                /* 0, or the parts of the run; an iteration belongs to the one it ends in */
    struct name_patterns regions; /* if there are any, their outermost calls are the only iterations */

    struct keyed_rows rows; /* of struct loop_row, by place, then by falling time, or by name and bin */
    int64_t incomplete;     /* iterations that lack a beginning or an end, and are left out */
};

/* With bins the feed must know its span. A region that the trace lacks is a usage error. */
struct pass loops_pass(struct loops *loops);
void loops_free(void *result);

#endif

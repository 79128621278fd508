/* A strip is one line of the timeline. It reduces the time profile of a thread or GPU stream to what one
 * character for each bin can show. */
#ifndef EVT_BROWSER_STRIPS_H
#define EVT_BROWSER_STRIPS_H

#include "browser/task.h"
#include "engine/bins.h"

/* A name is a row of the trace, or one of these. */
#define NAME_OUTSIDE (EVT_NONE - 1)
#define NAME_MIXED EVT_NONE

enum share_kind { SHARE_WORK, SHARE_WAITING, SHARE_KINDS };

/* Says whether a row of the trace is work or waiting. */
enum share_kind share_kind_of(const struct evt_trace *trace, uint32_t row);

struct slice {
    uint32_t names[SHARE_KINDS]; /* what has most of that share, or NAME_MIXED */
    float shares[SHARE_KINDS];   /* of the bin */
    bool has_one_name;           /* one name fills nearly all of the bin */
};

/* It is empty when zeroed. */
struct strip {
    struct bins bins;
    struct slice *slices; /* by bin; NULL if only the sums are known */
    int64_t sums[SHARE_KINDS];
};

/* Set the first three members, and zero the rest. */
struct strips_job {
    struct bins bins;
    bool wants_slices;
    ARRAY(uint32_t) locations;
    struct strip *strips; /* by those locations */
};

task_work strips_read;

/* Frees what it holds, and leaves it zeroed. */
void strips_job_free(struct strips_job *job);

#endif

/* What the pass of stuck.h keeps of each thread, for verdict.c to judge. */
#ifndef EVT_ANALYSIS_WAITS_STUCK_SIGHTS_H
#define EVT_ANALYSIS_WAITS_STUCK_SIGHTS_H

#include "analysis/waits/stuck/stuck.h"

struct awaited_thing {
    struct evt_pending pending;
    uint32_t communicator;
};

struct last_sight {
    uint32_t rank, thread;
    uint32_t open_mpi,
        open_code;     /* the regions of the unfinished MPI call and the innermost other, or EVT_NONE */
    uint32_t last_mpi; /* the region of the latest MPI call, or EVT_NONE */
    uint32_t sampled;  /* the function of its latest sample since a recorded call, or EVT_NONE */
    int64_t since, seen;
    bool has_pending; /* the recorder says what it waits for, which may be nothing */
    bool has_finalized;
    ARRAY(struct awaited_thing) awaited;
    struct map finished; /* by group of collectives */
};

static inline uint32_t collective_group(uint32_t communicator, int64_t nonblocking)
{
    return communicator * 2 + (nonblocking != 0);
}

/* Fills in all that is public, from sights that are sorted by rank, one for each. */
void stuck_judge(struct stuck *stuck, const struct evt_trace *trace);

#endif

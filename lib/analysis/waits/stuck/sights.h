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
    /* The regions of the unfinished MPI call and of the innermost other unfinished call, or EVT_NONE. */
    uint32_t open_mpi, open_code;
    uint32_t last_mpi; /* the region of the latest MPI call, or EVT_NONE */
    uint32_t sampled;  /* the function of its latest sample since a recorded call, or EVT_NONE */
    int64_t since, seen;
    bool has_pending; /* the recorder says what it waits for, which may be nothing */
    bool has_finalized;
    ARRAY(struct awaited_thing) awaited;
    struct map finished; /* by group of collectives: the last sequence number that it finished */
};

static inline uint32_t collective_group(uint32_t communicator, int64_t nonblocking)
{
    return communicator * 2 + (nonblocking != 0);
}

/* Fills in the public fields. There must be one sight for each rank, and they must be sorted by rank. */
void stuck_judge(struct stuck *stuck, const struct evt_trace *trace);

#endif

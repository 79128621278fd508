/* One walk through the graph that sums up, for each kind of cause, where it takes or costs time. */
#ifndef EVT_ANALYSIS_FINDINGS_SUSPECTS_H
#define EVT_ANALYSIS_FINDINGS_SUSPECTS_H

#include "analysis/findings/blame.h"

enum suspect {
    SUSPECT_LATE_SENDERS,   /* the work that a waiting receiver's partner does first */
    SUSPECT_LATE_RECEIVERS, /* the same for a waiting sender's, or for any partner that is outside MPI */
    SUSPECT_MESSAGES,       /* their transfer */
    SUSPECT_COLLECTIVES,    /* their transfer */
    SUSPECT_STALLS,         /* either of those two, where a few calls take far longer than a network would */
    SUSPECT_IO,
    SUSPECT_LOCKS,
    SUSPECT_LATE_THREADS, /* the work before a barrier, of those that arrive after their team's mean */
    SUSPECT_SERIAL_CODE,  /* of ranks that have a team */
    SUSPECT_COUNT
};

/* The transfers of one activity. */
struct transfers {
    uint32_t count, quick;
    int64_t stalled; /* the time of those that took STALL_NS or more */
};

enum { QUICK_NS = 200000, STALL_NS = 1000000 };

struct suspects {
    struct blame of[SUSPECT_COUNT];
    int64_t waiting[WAIT_PATTERN_COUNT];
    uint8_t *of_activity;        /* the suspect that its own time goes to, or SUSPECT_COUNT */
    struct transfers *transfers; /* by activity */
    const uint32_t *team_sizes;  /* by location: of the team that it leads, or 0 */
};

/* Set the team sizes, and zero the rest. */
void suspects_find(struct wait_graph *graph, struct suspects *suspects);
void suspects_free(struct suspects *suspects);

#endif

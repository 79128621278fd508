/* One walk through the graph that sums up, for each kind of cause, where it takes or costs time. */
#ifndef EVT_ANALYSIS_FINDINGS_SUSPECTS_H
#define EVT_ANALYSIS_FINDINGS_SUSPECTS_H

#include "analysis/findings/blame.h"

enum suspect {
    SUSPECT_LATE_SENDERS, /* the work that a sender does while its receiver waits */
    /* The work of a receiver while its sender waits, or of any partner that is outside MPI. */
    SUSPECT_LATE_RECEIVERS,
    SUSPECT_MESSAGES,    /* the transfer of messages */
    SUSPECT_COLLECTIVES, /* the transfer in collectives */
    SUSPECT_STALLS,      /* either of those two, where a few calls take far longer than a network would */
    SUSPECT_IO,
    SUSPECT_LOCKS,
    SUSPECT_LATE_THREADS, /* the work before a barrier, on threads that arrive after their team's mean */
    SUSPECT_SERIAL_CODE,  /* the work outside parallel regions, on ranks that have a team */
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
    uint8_t *of_activity;        /* by activity: the suspect that its own time goes to, or SUSPECT_COUNT */
    struct transfers *transfers; /* by activity */
    const uint32_t *team_sizes;  /* by location: the size of the team that it leads, or 0 */
};

/* The caller sets the team sizes and zeroes the rest. */
void suspects_find(struct wait_graph *graph, struct suspects *suspects);
void suspects_free(struct suspects *suspects);

#endif

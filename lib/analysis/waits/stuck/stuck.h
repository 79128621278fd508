/* Where the ranks of a killed or still running job are, and for whom they wait. */
#ifndef EVT_ANALYSIS_WAITS_STUCK_STUCK_H
#define EVT_ANALYSIS_WAITS_STUCK_STUCK_H

#include "engine/driver.h"

struct rank_list {
    const uint32_t *ranks; /* ascending */
    size_t count;
};

enum rank_state { RANK_WAITS, RANK_RUNS, RANK_HAS_FINISHED, RANK_HAS_ABORTED };

/* Ranks that are at one place and wait for the same others. */
struct stuck_group {
    ARRAY(uint32_t) ranks;
    enum rank_state state;
    const char *region;
    char *site; /* may be NULL */
    struct rank_list waits_for;
    int64_t since; /* the shortest time for which any of them has been there */
};

/* Empty when zeroed. */
struct stuck {
    bool is_unfinished;               /* if it is false, the other fields are empty */
    ARRAY(struct stuck_group) groups; /* by their first rank */
    ARRAY(uint32_t) culprits;         /* the ranks that never arrived, or those of a cycle; ascending */
    /* The group of the first culprit; NULL if there is none, or it left no records. */
    const struct stuck_group *place;
    int64_t last_seen; /* when the first culprit was last seen */
    char *verdict;     /* one or two sentences */

    /* The rest is private to the pass. */
    ARRAY(struct last_sight) sights;
    /* By rank and group of collectives: the last sequence number that the rank finished. */
    struct map finished;
    struct interner lists;
};

struct pass stuck_pass(struct stuck *stuck);
void stuck_free(void *context);

#endif

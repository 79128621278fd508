/* What a pass with PASS_CALLS cannot see of a call within one block: the callers that were opened long
 * before, and the earlier pieces of a call that was cut and resumed. */
#ifndef EVT_ANALYSIS_PROFILE_WHOLE_CALLS_H
#define EVT_ANALYSIS_PROFILE_WHOLE_CALLS_H

#include "engine/driver.h"

struct open_call {
    uint32_t region;
    int64_t elapsed; /* the length of its earlier pieces */
};

/* A location's calls that were open after its previous block. Empty when zeroed. */
struct earlier_calls {
    ARRAY(struct open_call) by_depth; /* from 1 */
};

struct whole_call {
    int64_t start; /* as if its pieces had followed each other at once */
    int64_t length;
    bool is_complete; /* no piece follows */
    bool is_paused;   /* by a switch of tasks, or by the end of a time window */
};

/* For one of the visit's calls that has ended. */
struct whole_call whole_call_at(const struct earlier_calls *earlier, const struct visit *visit,
                                uint32_t index);

/* Call it last for every block. */
void earlier_calls_update(struct earlier_calls *earlier, const struct visit *visit);

/* Takes a struct earlier_calls, and so can be a pass's free_location. */
void earlier_calls_free(void *earlier);

#endif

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
    ARRAY(struct open_call) by_depth; /* the outermost call has depth 1 */
};

struct whole_call {
    int64_t start; /* as if its pieces had followed each other at once */
    int64_t length;
    bool is_complete; /* no piece follows */
    bool is_paused;   /* by a switch of tasks, or by the end of a time window */
};

/* Describes one of the visit's calls, which must have ended. */
struct whole_call whole_call_at(const struct earlier_calls *earlier, const struct visit *visit,
                                uint32_t index);

/* Call this for every block, after everything else. */
void earlier_calls_update(struct earlier_calls *earlier, const struct visit *visit);

/* Takes a struct earlier_calls, so it can serve as the `free_location` of a pass. */
void earlier_calls_free(void *earlier);

#endif

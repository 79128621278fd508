/* Finds where on each rank a window starts or ends that was given by a region. */
#ifndef EVT_ANALYSIS_FILTER_LANDMARKS_H
#define EVT_ANALYSIS_FILTER_LANDMARKS_H

#include "analysis/filter/filter.h"
#include "evt/calls.h"

/* Set the first two members, and zero the rest. */
struct landmark_search {
    struct landmark *landmark;
    bool wants_last;
    ARRAY(bool) is_wanted; /* by region */
    struct map rank_numbers;
    ARRAY(int64_t) times; /* by those numbers */
    int64_t outermost;    /* of those times */
};

void landmark_search_calls(struct landmark_search *search, const struct evt_trace *trace, uint32_t location,
                           const struct block_calls *found);

/* Fails if the landmark is asked for and no rank has it. */
bool landmark_search_check(const struct landmark_search *search, struct fault *fault);

/* Narrows a rank's window. A rank without the landmark takes the widest that any other has. */
void landmark_search_narrow(const struct landmark_search *search, uint32_t rank, struct evt_span *window);
void landmark_search_free(struct landmark_search *search);

#endif

/* Finds the time on each rank at which a window starts or ends, when that end is given as a region. */
#ifndef EVT_ANALYSIS_FILTER_LANDMARKS_H
#define EVT_ANALYSIS_FILTER_LANDMARKS_H

#include "analysis/filter/filter.h"
#include "engine/driver.h"

/* Set the first two members, and zero the rest. */
struct landmark_search {
    struct landmark *landmark;
    bool wants_last;
    struct map rank_numbers;
    ARRAY(int64_t) times; /* the landmark's time on each numbered rank */
    int64_t outermost;    /* the one of those times that makes the widest window */
};

/* The pass fails if no rank has the landmark. */
struct pass landmark_search_pass(struct landmark_search *search);

/* Narrows a rank's window. A rank without the landmark gets the widest window that any other rank has. */
void landmark_search_narrow(const struct landmark_search *search, uint32_t rank, struct evt_span *window);
void landmark_search_free(struct landmark_search *search);

#endif

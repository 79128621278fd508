/* How many records a stream has, by kind and by location. */
#ifndef EVT_ANALYSIS_INFO_CENSUS_H
#define EVT_ANALYSIS_INFO_CENSUS_H

#include "evt/feed.h"

struct location_census {
    uint64_t records;
    struct evt_span span;
};

/* Empty when zeroed. */
struct census {
    uint64_t kinds[EVT_KIND_COUNT];
    ARRAY(struct location_census) locations; /* one for each of the trace's */
};

/* Reads the feed to its end. */
bool census_take(struct feed *feed, struct census *census, struct fault *fault);
void census_free(struct census *census);

#endif

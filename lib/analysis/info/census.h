/* Counts the records of a stream by kind and by location. */
#ifndef EVT_ANALYSIS_INFO_CENSUS_H
#define EVT_ANALYSIS_INFO_CENSUS_H

#include "engine/driver.h"

struct location_census {
    uint64_t records;
    struct evt_span span;
};

/* A zeroed struct is empty. */
struct census {
    uint64_t kinds[EVT_KIND_COUNT];
    ARRAY(struct location_census) locations; /* one for each location of the trace */
};

struct pass census_pass(struct census *census);
void census_free(void *census);

#endif

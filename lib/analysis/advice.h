/* How to get what a trace lacks, in the terms of the tool that recorded it. */
#ifndef EVT_ANALYSIS_ADVICE_H
#define EVT_ANALYSIS_ADVICE_H

#include "evt/trace.h"

enum lack {
    LACKS_GPU_WORK,
    LACKS_COMMUNICATION,
    LACKS_MEMORY,
    LACKS_STEPS,
    LACKS_COLLECTIVES,
    LACKS_PARTNERS,
    LACK_COUNT
};

/* A clause that can follow a semicolon. */
const char *advice_for(const struct evt_trace *trace, enum lack lack);

/* A clause that says why a partial trace is so. */
const char *advice_why_partial(const struct evt_trace *trace);

#endif

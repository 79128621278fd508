/* The longest single calls of a run, or those that were open at one moment. */
#ifndef EVT_ANALYSIS_PROFILE_LONGEST_CALLS_H
#define EVT_ANALYSIS_PROFILE_LONGEST_CALLS_H

#include "base/text/name_patterns.h"
#include "engine/driver.h"

struct listed_call {
    int64_t start, length;
    uint32_t region, location, depth;
    char *path;
};

/* An ARRAY with a name. */
struct listed_calls {
    struct listed_call *items;
    size_t count, capacity;
};

/* Set the first three members, and zero the rest. */
struct longest_calls {
    size_t limit;                 /* how many calls to keep */
    const int64_t *moment;        /* or NULL for any time */
    struct name_patterns regions; /* without patterns, all regions but summaries are listed */

    struct listed_calls calls; /* the longest first */
    uint64_t found;            /* how many calls fit, including those that were not kept */
};

struct pass longest_calls_pass(struct longest_calls *longest);

/* Takes a struct longest_calls. */
void longest_calls_free(void *longest);

#endif

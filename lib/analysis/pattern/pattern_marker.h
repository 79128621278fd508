/* The first read of pattern.h: which thread to look at, and which call marks its phases. */
#ifndef EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H
#define EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H

#include <stdatomic.h>

#include "base/text/name_patterns.h"
#include "engine/driver.h"

/* A number that is equal for calls that count as the same: by name, and also by call site if they have one.
 */
static inline uint32_t call_symbol(const struct evt_trace *trace, uint32_t region)
{
    return *trace->regions.items[region].site ? 2 * region + 1 : 2 * trace->row_of.items[region];
}

static inline bool symbol_has_site(uint32_t symbol)
{
    return symbol % 2;
}

struct marker {
    uint32_t location; /* EVT_NONE if no thread fits the request */
    uint32_t region;   /* one with the marker's symbol; EVT_NONE if nothing repeats there */
    uint32_t depth;    /* from 1; the least one, for a marker that was asked for */
    uint64_t calls;    /* less its repeats in an inner loop */
    /* If it is not 0: where the marker comes again after at most so many calls, that is an inner loop. */
    uint64_t inner_distance;
    bool is_once_a_phase; /* it was asked for, or it encloses the work, as a time step does */
    uint64_t thread_calls;
    int64_t thread_time;
};

/* Set the first three members, and zero the rest. */
struct marker_search {
    uint32_t rank, thread;      /* EVT_NONE: the lowest rank that has such calls, and its busiest thread */
    struct name_patterns start; /* the regions that begin the phase, or none to find one */
    struct marker best;
    pthread_mutex_t lock;
    atomic_uint lowest_rank; /* that has such calls so far */
};

struct pass marker_pass(struct marker_search *search);

#endif

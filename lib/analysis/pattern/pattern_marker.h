/* This is the first read of pattern.h. It decides which thread to look at, and which call marks that thread's
 * phases. */
#ifndef EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H
#define EVT_ANALYSIS_PATTERN_PATTERN_MARKER_H

#include <stdatomic.h>

#include "base/text/name_patterns.h"
#include "engine/driver.h"

/* Returns a call's symbol, which is equal for calls that count as the same. They must have the same name, and
 * the same call site if they have one. */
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
    uint32_t region;   /* a region with the marker's symbol, or EVT_NONE if nothing repeats there */
    uint32_t depth;    /* counted from 1; for a marker that was asked for, its smallest depth */
    uint64_t calls;    /* not counting its repeats in an inner loop */
    /* Unless this is 0, a marker that comes again after at most this many calls is part of an inner loop. */
    uint64_t inner_distance;
    bool is_once_a_phase; /* it was asked for, or it encloses the work, as a time step does */
    uint64_t thread_calls;
    int64_t thread_time;
};

/* Set the first three members, and zero the rest. */
struct marker_search {
    /* EVT_NONE means the lowest rank that has such calls, and its busiest thread. */
    uint32_t rank, thread;
    struct name_patterns start; /* the regions that begin the phase; if empty, the search finds one */
    struct marker best;
    pthread_mutex_t lock;
    atomic_uint lowest_rank; /* the lowest rank so far that has such calls */
};

struct pass marker_pass(struct marker_search *search);

#endif

/* Finds the phase that a thread repeats, lists its occurrences, and marks the odd ones.
 *
 * A first pass picks a marker: a call that comes once, or a fixed number of times, in each phase. A second
 * pass cuts the thread at the markers. Both are linear in the number of records. */
#ifndef EVT_ANALYSIS_PATTERN_PATTERN_H
#define EVT_ANALYSIS_PATTERN_PATTERN_H

#include "evt/feed.h"

/* Beyond this many occurrences, neighbours are joined. */
enum { PATTERN_MAX_OCCURRENCES = 1 << 17 };

struct pattern_request {
    const char *start;     /* the region that begins the phase, or NULL to find one */
    uint32_t rank, thread; /* EVT_NONE: the lowest rank that has such calls, and its busiest thread */
    double tolerance;      /* a length within this fraction of the median is never odd */
};

enum oddity {
    ODD_SLOW = 1,
    ODD_FAST = 2,
    ODD_CALLS = 4,      /* few other occurrences make these calls, and most agree on others */
    ODD_INCOMPLETE = 8, /* the last one, broken off; it is not judged */
};

struct occurrence {
    int64_t start, end; /* each ends where the next starts */
    int64_t calls;
    uint64_t signature; /* equal where each region is called equally often */
    unsigned oddities;  /* enum oddity */
};

/* Empty when zeroed. */
struct pattern {
    uint32_t location, marker; /* a location and a row; both EVT_NONE if there is no such thread or marker */
    uint64_t markers_each;     /* in one occurrence */
    int64_t thread_time;       /* from its first record to its last */
    double median;             /* of the lengths */
    ARRAY(struct occurrence) occurrences;
};

/* The feed must have FEED_REWIND. */
bool pattern_find(struct feed *feed, const struct pattern_request *request, struct pattern *pattern,
                  struct fault *fault);
void pattern_free(struct pattern *pattern);

#endif

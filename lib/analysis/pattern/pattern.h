/* Finds the phase that a thread repeats, lists its occurrences, and marks the odd ones.
 *
 * A first read picks a marker: a call that comes once, or a fixed number of times, in each phase. A second
 * read cuts the thread at the markers. Both are linear in the number of records. */
#ifndef EVT_ANALYSIS_PATTERN_PATTERN_H
#define EVT_ANALYSIS_PATTERN_PATTERN_H

#include "analysis/pattern/pattern_marker.h"

/* Beyond this many occurrences, neighbours are joined. */
enum { PATTERN_MAX_OCCURRENCES = 1 << 20 };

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

/* Set the search's request, and zero the rest. */
struct pattern {
    struct marker_search search;
    uint64_t markers_each; /* in one occurrence */
    double median;         /* of the lengths */
    ARRAY(struct occurrence) occurrences;
};

/* After marker_pass: reads the feed again, which must have FEED_REWIND. A length that differs from the median
 * by no more than the fraction `tolerance` is never odd. */
bool pattern_find(struct pattern *pattern, struct feed *feed, double tolerance, struct fault *fault);
void pattern_free(void *result);

#endif

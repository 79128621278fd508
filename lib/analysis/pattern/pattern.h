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
    /* Most other occurrences agree on their calls, and few make the same calls as this one. */
    ODD_CALLS = 4,
    ODD_INCOMPLETE = 8, /* the last occurrence was broken off, so it is not judged */
};

struct occurrence {
    int64_t start, end; /* each occurrence ends where the next starts */
    int64_t calls;
    uint64_t signature; /* equal for occurrences that call each region equally often */
    unsigned oddities;  /* a set of enum oddity */
};

/* Set the search's request, and zero the rest. */
struct pattern {
    struct marker_search search;
    uint64_t markers_each; /* the number of markers in one occurrence */
    double median;         /* the median length of an occurrence */
    ARRAY(struct occurrence) occurrences;
};

/* Call this after marker_pass. It reads the feed again, so the feed must have FEED_REWIND. A length is never
 * odd if it differs from the median by no more than the fraction `tolerance`. */
bool pattern_find(struct pattern *pattern, struct feed *feed, double tolerance, struct fault *fault);
void pattern_free(void *result);

#endif

/* Evens out the durations of one thread's repeats of a call: each gets the mean of the 16 around it.
 * A series of at most 16 stays as it is. */
#ifndef EVT_ANALYSIS_VARIANCE_SMOOTHING_H
#define EVT_ANALYSIS_VARIANCE_SMOOTHING_H

#include "analysis/variance/fragments.h"

enum { SMOOTHING_WINDOW = 16 };

typedef void smoothing_sink(void *context, const struct fragment *fragment);

/* A zeroed struct is empty. */
struct smoother {
    struct fragment window[SMOOTHING_WINDOW];
    uint64_t added, given;
    int64_t sum; /* the sum of the durations in the window */
};

/* Fragments come out in order, with their `measure` set, up to a window later. */
void smoother_add(struct smoother *smoother, const struct fragment *fragment, smoothing_sink *sink,
                  void *context);
void smoother_finish(struct smoother *smoother, smoothing_sink *sink, void *context);

#endif

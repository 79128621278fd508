/* Cutting a trace's time into windows that each hold about the same amount of JSON. */
#ifndef EVT_FORMATS_COMMON_VIEWER_WINDOWS_H
#define EVT_FORMATS_COMMON_VIEWER_WINDOWS_H

#include "engine/driver.h"
#include "spill/sorter.h"

/* One window when zeroed. */
struct windows {
    ARRAY(int64_t) ends; /* of all but the last, ascending; an end belongs to the next window */
    struct sorter *weights;
    uint64_t window_weight;
};

/* Chooses the windows, each of about this many bytes. */
struct pass windows_pass(struct windows *windows, uint64_t window_weight);

static inline int64_t windows_end(const struct windows *windows, size_t window)
{
    return window < windows->ends.count ? windows->ends.items[window] : INT64_MAX;
}

size_t windows_find(const struct windows *windows, int64_t time);
void windows_free(struct windows *windows);

#endif

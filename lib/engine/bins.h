/* Bins are equal parts of a time span. Their edges are whole nanoseconds, so their widths may differ by
 * one. */
#ifndef EVT_ENGINE_BINS_H
#define EVT_ENGINE_BINS_H

#include "evt/trace.h"

struct bins {
    struct evt_span span;
    uint32_t count;
};

/* Returns the time at which a bin starts. The edge with the number `count` is the end of the span. */
static inline int64_t bins_edge(const struct bins *bins, uint32_t edge)
{
    return bins->span.start + (int64_t)((int128)(bins->span.end - bins->span.start) * edge / bins->count);
}

static inline int64_t bins_width(const struct bins *bins, uint32_t bin)
{
    return bins_edge(bins, bin + 1) - bins_edge(bins, bin);
}

static inline int64_t bins_middle(const struct bins *bins, uint32_t bin)
{
    return bins_edge(bins, bin) + bins_width(bins, bin) / 2;
}

static inline bool spans_equal(struct evt_span a, struct evt_span b)
{
    return a.start == b.start && a.end == b.end;
}

static inline bool bins_equal(const struct bins *a, const struct bins *b)
{
    return spans_equal(a->span, b->span) && a->count == b->count;
}

/* Returns the bin that holds a time. Times outside the span go to the first or the last bin. */
static inline uint32_t bins_find(const struct bins *bins, int64_t time)
{
    if (time <= bins->span.start)
        return 0;
    if (time >= bins->span.end)
        return bins->count - 1;
    return (uint32_t)(((int128)(time - bins->span.start + 1) * bins->count - 1) /
                      (bins->span.end - bins->span.start));
}

static inline bool bins_cover(const struct bins *bins, int64_t first, int64_t last)
{
    return first >= bins->span.start && last <= bins->span.end;
}

#endif

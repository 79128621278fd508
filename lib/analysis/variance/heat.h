/* Performance by row and time: in each cell, the mean over fragments weighted by their time in it. */
#ifndef EVT_ANALYSIS_VARIANCE_HEAT_H
#define EVT_ANALYSIS_VARIANCE_HEAT_H

#include "evt/trace.h"

/* Whole nanoseconds, so that sums do not depend on their order. */
struct heat_cell {
    int64_t covered, lost;
};

/* Empty when zeroed. */
struct heat_map {
    struct evt_span period;
    int64_t origin, width; /* bins lie at multiples of the width; the first and last may be partial */
    size_t rows, bins;
    struct heat_cell *cells;
};

/* A round width that cuts a run into 50 to 125 bins. */
int64_t heat_usual_width(struct evt_span period);

/* The start of the bin that holds a time. */
int64_t heat_round_down(int64_t time, int64_t width);
size_t heat_count_bins(struct evt_span period, int64_t width);
void heat_start(struct heat_map *map, size_t rows, struct evt_span period, int64_t width);

/* Adds the part of an interval that lies in the period. */
void heat_add(struct heat_map *map, size_t row, struct evt_span interval, double performance);

/* A bin's part of the period. */
struct evt_span heat_bin(const struct heat_map *map, size_t bin);
void heat_free(struct heat_map *map);

static inline const struct heat_cell *heat_cell(const struct heat_map *map, size_t row, size_t bin)
{
    return &map->cells[row * map->bins + bin];
}

/* NAN where nothing is covered. */
double performance_of(int64_t covered, int64_t lost);

static inline int64_t loss_of(int64_t time, double performance)
{
    return (int64_t)((double)time * (1 - performance) + 0.5);
}

/* Not positive if they have nothing in common. */
static inline int64_t overlap_of(struct evt_span a, struct evt_span b)
{
    return min_i64(a.end, b.end) - max_i64(a.start, b.start);
}

#endif

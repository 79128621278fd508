/* A heat map shows performance by row and time. Each cell holds the mean over fragments, weighted by their
 * time in the cell. */
#ifndef EVT_ANALYSIS_VARIANCE_HEAT_H
#define EVT_ANALYSIS_VARIANCE_HEAT_H

#include "evt/trace.h"

/* These are whole nanoseconds, so that the sums do not depend on the order of adding. */
struct heat_cell {
    int64_t covered, lost;
};

/* A zeroed struct is empty. */
struct heat_map {
    struct evt_span period;
    int64_t origin, width; /* bins lie at multiples of the width; the first and last may be partial */
    size_t rows, bins;
    struct heat_cell *cells;
};

/* Returns a round width that cuts a run into 50 to 125 bins. */
int64_t heat_usual_width(struct evt_span period);

/* Returns the start of the bin that holds a time. */
int64_t heat_round_down(int64_t time, int64_t width);
size_t heat_count_bins(struct evt_span period, int64_t width);
void heat_start(struct heat_map *map, size_t rows, struct evt_span period, int64_t width);

/* Adds the part of an interval that lies in the period. */
void heat_add(struct heat_map *map, size_t row, struct evt_span interval, double performance);

/* Returns the part of the period that a bin covers. */
struct evt_span heat_bin(const struct heat_map *map, size_t bin);
void heat_free(struct heat_map *map);

static inline const struct heat_cell *heat_cell(const struct heat_map *map, size_t row, size_t bin)
{
    return &map->cells[row * map->bins + bin];
}

/* Returns NAN if nothing is covered. */
double performance_of(int64_t covered, int64_t lost);

static inline int64_t loss_of(int64_t time, double performance)
{
    return (int64_t)((double)time * (1 - performance) + 0.5);
}

/* The result is 0 or negative if the spans do not overlap. */
static inline int64_t overlap_of(struct evt_span a, struct evt_span b)
{
    return min_i64(a.end, b.end) - max_i64(a.start, b.start);
}

#endif

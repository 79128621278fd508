/* The arithmetic of plots: round tick marks, the names of slots, and merging slots to fit. */
#ifndef EVT_RENDER_PLOT_SCALE_H
#define EVT_RENDER_PLOT_SCALE_H

#include "base/text/text.h"
#include "render/plot/plot.h"

/* Round values within a range, all shown in one unit. */
struct ticks {
    double first, step;
    size_t count;
    double unit;
    const char *suffix;
    int decimals;
};

struct ticks ticks_within(double start, double end, enum column_type type);

/* Returns ticks from 0 to the first round value that is at least `largest`. */
struct ticks ticks_covering(double largest, enum column_type type);

static inline double tick_value(const struct ticks *ticks, size_t index)
{
    return ticks->first + ticks->step * (double)index;
}

struct number_text tick_label(const struct ticks *ticks, size_t index);

/* Returns a value as a table would show it. */
struct number_text readable(double value, enum column_type type);

/* An axis whose slots are merged into groups of equal width; the last may be narrower. */
struct groups {
    const struct plot_axis *axis;
    size_t width, count;
};

struct groups groups_along(const struct plot_axis *axis, size_t most);

static inline bool axis_is_range(const struct plot_axis *axis)
{
    return !axis->labels && !axis->ids;
}

/* These return the name of a group's first slot, and a name for all the slots that it covers. The caller
 * frees them. */
char *group_start_name(const struct groups *groups, size_t group);
char *group_name(const struct groups *groups, size_t group);

/* A zeroed struct holds no value. */
struct merged {
    double value;
    size_t count;
};

void merged_add(struct merged *merged, double value, enum plot_merge merge);
double merged_value(const struct merged *merged, enum plot_merge merge);
const char *merge_name(enum plot_merge merge);

#endif

/* The one plot library. Each function writes one <svg> element, which is a whole file or part of an HTML
 * page: it has no ids, styles or scripts that could clash with another. Every mark has a tooltip, names are
 * escaped, and the size is bounded, because what would not fit is merged or left out, and the picture says
 * so.
 *
 *     struct plot_series series[] = {{"solve", solve_by_bin}, {"idle", idle_by_bin, .is_muted = true}};
 *     plot_columns(output, &(struct plot){
 *         .title = "Time profile", .value = {"exclusive time", COLUMN_TIME},
 *         .x = {.title = "time", .count = bins, .type = COLUMN_MOMENT, .start = 0, .end = 2e9},
 *         .series = series, .series_count = 2});
 */
#ifndef EVT_RENDER_PLOT_PLOT_H
#define EVT_RENDER_PLOT_PLOT_H

#include "render/table/table.h"

/* `count` slots, named by the labels, or else by the ids, or else as equal parts of a range. */
struct plot_axis {
    const char *title;
    size_t count;
    const char *const *labels;
    const uint32_t *ids; /* such as ranks */
    enum column_type type;
    double start, end;
};

/* How the values of neighbouring slots become one. Absent values take no part. */
enum plot_merge { PLOT_SUM, PLOT_MEAN, PLOT_MIN, PLOT_MAX };

struct plot_quantity {
    const char *title;
    enum column_type type;
    enum plot_merge merge;
};

struct plot_series {
    const char *name;
    const double *values; /* one for each slot; NAN is absent, and what is not positive is not drawn */
    bool is_muted;        /* grey and on top of a stack, as for idle time */
    bool is_rest;         /* a darker grey just below that: the sum of all that has no series */
    uint32_t colour;      /* in columns; 0 for the next of the usual ones */
};

struct plot {
    const char *title;
    struct plot_quantity value;
    struct plot_axis x;
    const struct plot_series *series;
    size_t series_count;
};

/* Upright columns, with the series stacked: a profile over time, or a histogram. Past 12 series the smallest
 * become one "other", and past 240 slots neighbours are merged. */
void plot_columns(struct output *output, const struct plot *plot);

/* Level bars for long labels, with up to 4 series side by side. Shows the first 30 slots, so sort them. */
void plot_bars(struct output *output, const struct plot *plot);

enum { TABLE_PLOT_SERIES = 4 };

/* A plot with a slot for each row of a table. */
struct table_plot {
    const char *title;
    struct plot_quantity value;
    struct plot_axis x;   /* its count is filled in, and its labels if there is an `x_column` */
    const char *x_column; /* may be NULL */
    struct {
        const char *name, *column;
    } series[TABLE_PLOT_SERIES];
    bool as_bars;
};

void plot_table(struct output *output, const struct table *table, const struct table_plot *request);

struct plot_cell {
    uint32_t x, y; /* slots */
    double value;
};

struct plot_heat {
    const char *title;
    struct plot_quantity value;
    struct plot_axis x, y;         /* y runs downwards */
    const struct plot_cell *cells; /* in any order; a missing one stays blank */
    size_t cell_count;
    /* The values of the lightest and the darkest shade, either way round. If they are equal, shades run from
     * 0 to the largest value, on a logarithmic scale where the values span several orders. */
    double light, dark;
    bool is_coarse; /* at most 64 by 64, where bytes count */
};

/* A heat map or a matrix. Past 128 by 128 slots neighbours are merged. */
void plot_heat(struct output *output, const struct plot_heat *heat);

/* The same in shaded characters for a terminal, as lines of text with a legend, at most 64 by 32. */
void plot_heat_text(struct output *output, const struct plot_heat *heat);

#endif

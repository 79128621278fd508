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

/* An axis has `count` slots. They are named by the labels, or else by the ids, or else as equal parts of a
 * range. */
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
    bool is_muted;        /* drawn in grey on top of a stack, as idle time is */
    /* The sum of all that has no series, drawn in a darker grey below the muted series. */
    bool is_rest;
    uint32_t colour; /* used for columns; 0 takes the next of the usual colours */
};

struct plot {
    const char *title;
    struct plot_quantity value;
    struct plot_axis x;
    const struct plot_series *series;
    size_t series_count;
};

/* Draws upright columns with the series stacked, for a profile over time or a histogram. With more than 12
 * series the smallest become one "other", and with more than 240 slots neighbours are merged. */
void plot_columns(struct output *output, const struct plot *plot);

/* Draws horizontal bars for long labels, with up to 4 series side by side. It shows only the first 30 slots,
 * so sort them first. */
void plot_bars(struct output *output, const struct plot *plot);

enum { TABLE_PLOT_SERIES = 4 };

/* A plot with a slot for each row of a table. */
struct table_plot {
    const char *title;
    struct plot_quantity value;
    /* Its count is filled in for you, and so are its labels if there is an `x_column`. */
    struct plot_axis x;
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
    bool is_coarse; /* draw at most 64 by 64 cells, to keep the picture's size in bytes small */
};

/* Draws a heat map or a matrix. With more than 128 by 128 slots, neighbours are merged. */
void plot_heat(struct output *output, const struct plot_heat *heat);

/* Writes the same for a terminal, as lines of shaded characters with a legend. It has at most 64 by 32
 * cells. */
void plot_heat_text(struct output *output, const struct plot_heat *heat);

#endif

/* Draws the timeline and the chart of calls, for the screen and for the overview as text. */
#ifndef EVT_BROWSER_PICTURE_H
#define EVT_BROWSER_PICTURE_H

#include "browser/canvas.h"
#include "browser/chart.h"
#include "browser/grid.h"
#include "render/plot/palette.h"

/* Set the grid, and zero the rest. */
struct picture {
    const struct grid *grid;
    int left; /* the column of the first bin */
    struct palette palette;
    ARRAY(uint32_t) colours; /* by the trace's rows; 0 until it is first drawn */
};

/* Makes room for the rows' labels and sums, and returns how many bins fit between them. */
uint32_t picture_fit(struct picture *picture, int columns);
void picture_free(struct picture *picture);

/* Writes a title such as "run.evt: 512 ranks, all 2.39 s". When zoomed in, it gives the length of the window
 * too. */
void picture_write_title(const struct picture *picture, struct pen *pen, const char *name);
void picture_draw_axis(const struct picture *picture, struct pen pen);

/* The label is written in the pen's style. */
void picture_draw_row(struct picture *picture, struct pen pen, const struct row *row);
void picture_draw_chart_level(struct picture *picture, struct pen pen, const struct chart *chart,
                              size_t depth);

/* Names the row of this kind with the most work, once all rows are known. */
void picture_write_busiest(const struct picture *picture, struct pen *pen, enum evt_location_kind kind);

#endif

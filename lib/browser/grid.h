/* The grid holds the rows and columns of the timeline, and what is known of each row in the window in view.
 */
#ifndef EVT_BROWSER_GRID_H
#define EVT_BROWSER_GRID_H

#include "browser/strips.h"

/* A row is a thread or a GPU stream, with its lanes. */
struct row {
    uint32_t location;
    /* The strip of the whole run is kept while zoomed in, since it costs the most and users keep coming back
     * to it. */
    struct strip whole, zoomed;
};

struct grid {
    const struct evt_trace *trace;
    ARRAY(struct row) rows; /* as they are shown */
    size_t ranks;
    bool is_sorted_by_work;
    struct bins bins; /* the window, with a bin for each column */
};

/* Orders the rows by rank and thread, and sets the window to the whole run. */
void grid_open(struct grid *grid, const struct evt_trace *trace);
void grid_free(struct grid *grid);

/* Moves and resizes the window so that it lies in the run, and no bin is shorter than a nanosecond. */
void grid_set_window(struct grid *grid, int64_t start, int64_t length);
bool grid_shows_whole_run(const struct grid *grid);

/* Returns the row's strip for the window, or NULL if that is not known yet. */
const struct strip *grid_strip(const struct grid *grid, const struct row *row, bool needs_slices);

/* Returns what to draw in a column. Until the window has been read, that comes from an earlier window, and is
 * NULL if none covers it. */
const struct slice *grid_slice(const struct grid *grid, const struct row *row, uint32_t column);

/* Counts the rows whose sums for the window are known. */
size_t grid_count_known(const struct grid *grid);

/* Fills a zeroed job with up to `most` of the rows from `first` up to `end` that still need reading. Returns
 * false if none does. */
bool grid_plan(const struct grid *grid, size_t first, size_t end, size_t most, bool wants_slices,
               struct strips_job *job);

/* Takes the strips of a job for the present window. */
void grid_take(struct grid *grid, struct strips_job *job);

/* Frees the slices of all rows but those from `first` up to `end`. */
void grid_forget_slices(struct grid *grid, size_t first, size_t end);

/* Threads come before GPU streams. To sort by work, all rows must be known. */
void grid_sort(struct grid *grid, bool by_work);

/* These return the row of a location or of its lane, and the first row of a rank. Both give SIZE_MAX if there
 * is none. */
size_t grid_find_location(const struct grid *grid, uint32_t location);
size_t grid_find_rank(const struct grid *grid, uint32_t rank);

#endif

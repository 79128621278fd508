/* A view: one way to look at a stream, as a table and perhaps as a picture of that table.
 *
 * A program lists its views in an array that a zeroed one ends; the first is the default. Views neither print
 * nor keep state, so one process can run many over a feed that it rewinds. */
#ifndef EVT_ANALYSIS_VIEW_H
#define EVT_ANALYSIS_VIEW_H

#include "engine/place.h"
#include "evt/feed.h"
#include "render/table/table.h"

/* The options of all views. Zeroed, it gives every view its defaults. */
struct view_options {
    enum view_by by;
    uint64_t bins;
    const char *metric; /* a counter's name */
    const char *group;  /* what the rows are, in the view's own words */
    bool inclusive;
    bool whole_run;             /* efficiency takes in MPI_Init and MPI_Finalize */
    const char *const *regions; /* names */
    size_t region_count;
    bool mpi_waits;
    bool is_coarse; /* a heat map has fewer cells, to fit into a page */
};

/* Reads the feed to its end and fills an empty table. A trace without data for the view is no failure: the
 * table then has columns, no rows, and a remark that says what is lacking and how to record it. */
typedef bool view_filler(struct feed *feed, const struct view_options *options, struct table *table,
                         struct fault *fault);

/* Draws a table as the view's filler left it, which may be without rows. */
typedef void view_painter(const struct table *table, const struct view_options *options,
                          struct output *output);

struct view {
    const char *name;
    const char *summary; /* a few words, for --help */
    unsigned needs;      /* enum feed_need */
    const char *takes;   /* the program's options that apply to it, between blanks: "by bins" */
    view_filler *fill;
    view_painter *draw;   /* as SVG; may be NULL */
    view_painter *sketch; /* for a terminal, in place of a text table that is not sorted, cut or split;
                             may be NULL */
    size_t text_rows;     /* where text ends without --top, if the rest is a long tail; 0: all rows */
};

/* NULL if there is none of that name. */
const struct view *view_named(const struct view *views, const char *name);

/* The leading columns of a table that is split by rank or thread, and a row's cells for them. */
void view_add_place_columns(struct table *table, enum view_by by);
void view_add_place(struct table *table, enum view_by by, const struct place *place);

#endif

/* A view: one way to look at a stream, as a table and perhaps as a picture of that table.
 *
 * A program lists its views in an array that a zeroed one ends; the first is the default. A view does not
 * read the stream itself, so that one read can serve many. It plans its passes, and later fills its table:
 *
 *     bool plan_traffic(struct view_run *run, struct fault *fault)
 *     {
 *         struct traffic *traffic = view_keep(run, sizeof *traffic, free_traffic);
 *         return view_add_pass(run, traffic_pass(traffic));
 *     }
 *
 *     bool list_traffic(struct view_run *run, struct fault *fault)
 *     {
 *         const struct traffic *traffic = run->result;
 *         table_add_columns(run->table, ...);
 */
#ifndef EVT_ANALYSIS_VIEW_H
#define EVT_ANALYSIS_VIEW_H

#include "base/text/name_patterns.h"
#include "engine/driver.h"
#include "engine/place.h"
#include "render/plot/palette.h"
#include "render/table/table.h"

/* The options of all views. Zeroed, it gives every view its defaults. */
struct view_options {
    enum view_by by;
    uint64_t bins;
    const char *metric; /* a counter's name */
    const char *group;  /* what the rows are, in the view's own words */
    bool inclusive;
    bool whole_run;             /* efficiency takes in MPI_Init and MPI_Finalize */
    const char *const *regions; /* patterns of names */
    size_t region_count;
    bool mpi_waits;
    bool percentiles;
    const char *const *ratios; /* of two metrics each: "instructions/cycles" */
    size_t ratio_count;
    const int64_t *moment; /* or NULL */
    size_t rows;           /* how many will be read, for a view that could find very many; 0 if unknown */
    bool is_coarse;        /* a heat map has fewer cells, to fit into a page */
    const struct palette *palette; /* the colours of regions; NULL lets a picture choose */
    const void *particular;        /* settings that only one program's views know; NULL for their defaults */
};

/* An ARRAY with a name: the passes of one read. */
struct pass_list {
    struct pass *items;
    size_t count, capacity;
};

/* One view at work. It stays at one address until its table is freed. */
struct view_run {
    struct view_options options;
    struct feed *feed;             /* for the rare view that must read a second time; NULL in evt-report */
    const struct excerpt *excerpt; /* a clipped one, for view_run_alone; NULL for the whole stream */
    const struct evt_trace *trace;
    struct pass_list *passes; /* while it plans */
    struct table *table;
    void *result; /* what view_keep gave it */
};

typedef bool view_step(struct view_run *run, struct fault *fault);

/* Draws a table as the view left it, which may be without rows. */
typedef void view_painter(const struct view_run *run, struct output *output);

struct view {
    const char *name;
    const char *summary; /* a few words, for --help */
    unsigned needs;      /* enum feed_need */
    const char *takes;   /* the program's options that apply to it, between blanks: "by by=host bins" */
    view_step *plan;     /* checks the options, and adds passes */
    /* Fills the empty table after the read. A trace without data for the view is no failure: the table then
     * has columns, no rows, and a remark that says what is lacking and how to record it. */
    view_step *tabulate;
    view_painter *draw;   /* as SVG; may be NULL */
    view_painter *sketch; /* for a terminal, in place of a text table that is not sorted, cut or split;
                             may be NULL */
    size_t text_rows;     /* where text ends without --top, if the rest is a long tail; 0: all rows */
};

/* Zeroed memory for run->result, which lasts as long as the table. `release` frees what it points to, and may
 * be NULL. */
void *view_keep(struct view_run *run, size_t size, void (*release)(void *));

/* Always true, so that it can end a chain of checks. */
bool view_add_pass(struct view_run *run, struct pass pass);

/* Refuses more bins than anyone could read. */
bool view_check_bins(const struct view_options *options, struct fault *fault);

/* The index of --group's value among `names`, which NULL ends; 0 without the option. */
bool view_choose_group(const struct view_options *options, const char *const *names, size_t *index,
                       struct fault *fault);

/* Compiles the patterns of --region into an empty list. */
bool view_choose_regions(const struct view_options *options, struct name_patterns *patterns,
                         struct fault *fault);

/* Says why a view that needs a timeline is empty: either because the stream is a profile, or else for this
 * reason. */
void view_explain_lack(const struct view_run *run, const char *format, ...) PRINTF_LIKE(2);

/* Plans one view, reads the feed for it, and fills its empty table. Set the options, feed and table. */
bool view_run_alone(const struct view *view, struct view_run *run, struct fault *fault);

/* NULL if there is none of that name. */
const struct view *view_named(const struct view *views, const char *name);

/* The leading columns of a table that is split by rank or thread, and a row's cells for them. */
void view_add_place_columns(struct table *table, enum view_by by);
void view_add_place(struct table *table, enum view_by by, const struct place *place);

#endif

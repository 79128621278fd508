/* Chooses calls, samples and profile rows by their regions and their place in the call tree. */
#ifndef EVT_ANALYSIS_FILTER_SELECTION_H
#define EVT_ANALYSIS_FILTER_SELECTION_H

#include "analysis/filter/filter.h"

enum path_use { PATH_OUTSIDE_BRANCH, PATH_IN_BRANCH, PATH_KEPT_WHOLE, PATH_USE_COUNT };

/* One thread's. Set the first three members, and zero the rest. */
struct selection {
    struct filter *filter;
    struct evt_trace *trace;
    struct evt_writer *writer;                       /* defines the paths that are left */
    ARRAY(uint8_t) verdicts;                         /* by region */
    ARRAY(struct chosen_path) paths[PATH_USE_COUNT]; /* by path */
    struct evt_block chosen;
    unsigned classes_seen;
    bool has_kept_calls; /* or samples, or rows */
};

/* What is known of a single call, beyond its region. */
enum call_mark { CALL_GOES = 1, CALL_STARTS_BRANCH = 2 };

enum row_fate { ROW_STAYS, ROW_JOINS_CALLER, ROW_GOES };

/* One location's. Ready when zeroed. */
struct selecting {
    ARRAY(uint32_t) standings; /* of the open calls, from [1] */
    size_t depth;
    bool has_marked_calls;  /* only: the records outside the calls that stay must go too */
    enum row_fate row_fate; /* of a profile's latest row */
};

/* Whether the filter leaves out any calls. */
bool selection_is_needed(const struct filter *filter);

/* Tries the patterns on the regions that are new, which marks those that match. */
void selection_judge_regions(struct selection *selection);

/* What stays of a block: itself if all does, else a copy that lives until the next call. `marks` has the
 * enum call_mark of each record that opens a call. */
const struct evt_block *selection_apply(struct selection *selection, struct selecting *location,
                                        const struct evt_block *block, const uint8_t *marks);
void selection_free(struct selection *selection);

#endif

/* Chooses calls, samples and profile rows by their regions and their place in the call tree. */
#ifndef EVT_ANALYSIS_FILTER_SELECTION_H
#define EVT_ANALYSIS_FILTER_SELECTION_H

#include "analysis/filter/filter.h"

enum path_use { PATH_OUTSIDE_BRANCH, PATH_IN_BRANCH, PATH_KEPT_WHOLE, PATH_USE_COUNT };

/* Each thread has one of these. Set the first three members, and zero the rest. */
struct selection {
    struct filter *filter;
    struct evt_trace *trace;
    struct evt_writer *writer;                       /* used to define the paths that remain */
    ARRAY(uint8_t) verdicts;                         /* one for each region */
    ARRAY(struct chosen_path) paths[PATH_USE_COUNT]; /* one for each path */
    struct evt_block chosen;
    unsigned classes_seen;
    bool has_kept_calls; /* kept samples and profile rows count too */
};

/* What is known of a single call, beyond its region. */
enum call_mark { CALL_GOES = 1, CALL_STARTS_BRANCH = 2 };

enum row_fate { ROW_STAYS, ROW_JOINS_CALLER, ROW_GOES };

/* Each location has one of these. A zeroed struct is ready for use. */
struct selecting {
    ARRAY(uint32_t) standings; /* those of the open calls, starting at index 1 */
    size_t depth;
    bool has_marked_calls;  /* only marked calls stay, so the records outside them are dropped too */
    enum row_fate row_fate; /* what happened to a profile's latest row */
};

/* Returns whether the filter leaves out any calls. */
bool selection_is_needed(const struct filter *filter);

/* Tries the patterns on the regions that are new. Each pattern remembers whether it has matched. */
void selection_judge_regions(struct selection *selection);

/* Returns what stays of a block. That is the block itself if everything stays, and otherwise a copy that is
 * valid until the next call. `marks` has an enum call_mark for each record that opens a call. */
const struct evt_block *selection_apply(struct selection *selection, struct selecting *location,
                                        const struct evt_block *block, const uint8_t *marks);
void selection_free(struct selection *selection);

#endif

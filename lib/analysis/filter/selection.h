/* Chooses calls, samples and profile rows by their regions and their place in the call tree. */
#ifndef EVT_ANALYSIS_FILTER_SELECTION_H
#define EVT_ANALYSIS_FILTER_SELECTION_H

#include "analysis/filter/filter.h"

/* Set the first two members, and zero the rest. */
struct selection {
    struct filter *filter;
    struct evt_trace *trace;
    ARRAY(uint8_t) verdicts;            /* by region */
    ARRAY(struct chosen_path) paths[2]; /* by path: outside a branch, and inside one */
    ARRAY(struct selecting) locations;
    struct evt_block chosen;
    unsigned classes_seen;
    bool has_kept_calls; /* or samples, or rows */
};

/* Whether the filter leaves out any calls. */
bool selection_is_needed(const struct filter *filter);

/* Tries the patterns on the regions that are new, which marks those that match. */
void selection_judge_regions(struct selection *selection);

/* What stays of a block: itself if all does, else a copy that lives until the next call. `is_short` says by
 * record which calls go for their length. */
const struct evt_block *selection_apply(struct selection *selection, const struct evt_block *block,
                                        const bool *is_short);
void selection_free(struct selection *selection);

#endif

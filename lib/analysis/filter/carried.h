/* What holds on a location at some moment, and so must be carried across the edge of a window: the calls that
 * are open, the levels of counters, and whether recording is off. */
#ifndef EVT_ANALYSIS_FILTER_CARRIED_H
#define EVT_ANALYSIS_FILTER_CARRIED_H

#include "evt/writer.h"

/* Empty when zeroed. */
struct carried {
    ARRAY(struct carried_call) calls; /* outermost first */
    ARRAY(struct carried_attribute) attributes;
    ARRAY(struct carried_level) levels;
    struct map level_numbers;
    bool is_in_gap;
};

/* Follow the records from `first` up to `end`. */
void carried_follow_calls(struct carried *carried, const struct evt_block *block, size_t first, size_t end);
void carried_follow_levels(struct carried *carried, const struct evt_trace *trace,
                           const struct evt_block *block, size_t first, size_t end);

/* Write the records with which a window starts, and those with which it ends. */
void carried_resume(const struct carried *carried, struct evt_track *track, int64_t time);
void carried_cut(const struct carried *carried, struct evt_track *track, int64_t time);

/* Leaves it empty. */
void carried_free(struct carried *carried);

#endif

/* The state of a location at some moment, which must be carried across the edge of a window. It consists of
 * the open calls, the values of counters, and whether recording is off. */
#ifndef EVT_ENGINE_EDGE_STATE_H
#define EVT_ENGINE_EDGE_STATE_H

#include "evt/writer.h"

/* It is empty when zeroed. */
struct edge_state {
    ARRAY(struct lasting_call) calls; /* outermost first */
    ARRAY(struct lasting_attribute) attributes;
    ARRAY(struct counter_level) levels;
    struct map level_numbers;
    bool is_in_gap;
};

/* These update the state with the records from `first` up to `end`. */
void edge_state_follow_calls(struct edge_state *state, const struct evt_block *block, size_t first,
                             size_t end);
void edge_state_follow_levels(struct edge_state *state, const struct evt_trace *trace,
                              const struct evt_block *block, size_t first, size_t end);

/* The first writes the records with which a window starts, and the second those with which it ends. Levels
 * must not be followed after the start. */
void edge_state_resume(struct edge_state *state, struct evt_track *track, int64_t time);
void edge_state_cut(const struct edge_state *state, struct evt_track *track, int64_t time);

/* Leaves the state empty. */
void edge_state_free(struct edge_state *state);

#endif

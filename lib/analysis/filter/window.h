/* Writes the part of one location that lies in a time window.
 *
 * Records exactly on an edge are split by one rule, so that adjacent windows share out every record: those up
 * to the last leave, if no enter comes before it, lie before the edge, and the others after it. */
#ifndef EVT_ANALYSIS_FILTER_WINDOW_H
#define EVT_ANALYSIS_FILTER_WINDOW_H

#include "analysis/filter/edge_state.h"

enum window_phase { WINDOW_AHEAD, WINDOW_INSIDE, WINDOW_PASSED };

struct window {
    enum window_phase phase;
    int64_t first_time; /* of the location's records, which the caller lowers before any is chosen */
    struct evt_span span;
    const struct evt_trace *trace;
    struct evt_track track;
    struct edge_state state;
    struct evt_block undecided; /* records on the next edge, whose side the next block will show */
};

void window_open(struct window *window, struct evt_span span, const struct evt_trace *trace,
                 struct evt_writer *writer, uint32_t location);

/* Returns whether anything of the block lay in the window. Closes the window once it has been passed. */
bool window_take(struct window *window, const struct evt_block *block);

/* For a location that is known to go on past the window's end, though no record there was given. */
bool window_pass(struct window *window);

/* Leaves it passed. */
void window_close(struct window *window);

#endif

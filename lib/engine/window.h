/* Writes the part of one location that lies in a time window.
 *
 * Records that lie exactly on an edge are split by one rule, so that each record is in just one of two
 * adjacent windows. Those up to the last leave that no enter precedes count as before the edge, and the
 * others as after it. */
#ifndef EVT_ENGINE_WINDOW_H
#define EVT_ENGINE_WINDOW_H

#include "engine/edge_state.h"

enum window_phase { WINDOW_NOT_REACHED, WINDOW_INSIDE, WINDOW_PASSED };

struct window {
    enum window_phase phase;
    int64_t first_time; /* of the location's records, chosen or not */
    struct evt_span span;
    const struct evt_trace *trace;
    struct evt_track track;
    struct edge_state state;
    struct evt_block undecided; /* records on the next edge, whose side the next block will show */
};

void window_open(struct window *window, struct evt_span span, const struct evt_trace *trace,
                 struct evt_writer *writer, uint32_t location);

/* Takes the records that were `chosen` from a block, or the block itself. Returns whether any of them lay in
 * the window. Closes the window once the block has passed it. */
bool window_take(struct window *window, const struct evt_block *block, const struct evt_block *chosen);

/* Frees the window's memory, and leaves it in the phase WINDOW_PASSED. */
void window_close(struct window *window);

#endif

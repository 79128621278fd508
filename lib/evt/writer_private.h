/* What a track needs of its writer. This header is private to lib/evt. */
#ifndef EVT_WRITER_PRIVATE_H
#define EVT_WRITER_PRIVATE_H

#include "evt/writer.h"

/* Adds to the number of open tracks, and returns it. */
size_t writer_count_tracks(struct evt_writer *writer, int change);

void writer_take_track_block(struct evt_writer *writer, struct evt_block *block);

struct evt_trace *writer_trace(const struct evt_writer *writer);

#endif

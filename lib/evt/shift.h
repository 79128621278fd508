/* Moves a block in time without encoding it again. */
#ifndef EVT_SHIFT_H
#define EVT_SHIFT_H

#include "evt/block.h"

/* Adds the offset to the times of a block that was read. Its encoded form then lies in `room`. */
void evt_shift_block(struct evt_block *block, int64_t offset, struct bytes *room);

#endif

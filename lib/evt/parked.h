/* Blocks that are encoded now and written later, at other times, without being decoded in between. */
#ifndef EVT_PARKED_H
#define EVT_PARKED_H

#include "evt/summary.h"
#include "evt/writer.h"

struct parked_block {
    uint32_t location;
    bool is_last;
    struct block_summary summary;
    size_t edge_count, column_ends[CODEC_COLUMNS];
    const uint8_t *edges, *payload;
};

/* Appends the block to `to`. False if its times run backwards or are out of range. */
bool evt_park_block(struct encoder *encoder, const struct evt_block *block, struct bytes *to);

/* Takes the next block from such bytes, into which it points. CODEC_PADDING readable bytes must follow them.
 */
struct parked_block evt_next_parked(struct cursor *from);

/* Fills the encoder and the summary as if the block had been encoded with `offset` added to its times. False
 * if those are out of range. */
bool evt_shift_parked(const struct parked_block *parked, int64_t offset, struct encoder *encoder,
                      struct block_summary *summary);

/* As evt_write_block, with `offset` added to all times. */
void evt_write_parked(struct evt_writer *writer, const struct parked_block *parked, int64_t offset);

/* For other changes. Returns NULL, or what is wrong with the block. */
const char *evt_decode_parked(struct decoder *decoder, const struct parked_block *parked,
                              struct evt_block *block);

#endif

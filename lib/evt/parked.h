/* A parked block is encoded now and written later. Its times can be shifted in between without decoding
 * it. */
#ifndef EVT_PARKED_H
#define EVT_PARKED_H

#include "evt/summary.h"
#include "evt/writer.h"

struct parked_block {
    uint32_t location, records;
    bool is_last;
    size_t column_ends[CODEC_COLUMNS];
    const uint8_t *payload;
    struct cursor summary; /* as a stream has it */
};

/* Appends the block to `to`. Returns false if its times run backwards or are out of range. */
bool evt_park_block(struct encoder *encoder, const struct evt_block *block, struct bytes *to);

/* Takes the next block from bytes that evt_park_block has written. The result points into those bytes, and
 * CODEC_PADDING readable bytes must follow them. */
struct parked_block evt_next_parked(struct cursor *from);

/* Fills the encoder and the summary as if the block had been encoded with `offset` added to its times.
 * Returns false if those times are out of range. */
bool evt_shift_parked(const struct parked_block *parked, int64_t offset, struct encoder *encoder,
                      struct block_summary *summary);

/* Works like evt_write_block, but adds `offset` to all times. */
void evt_write_parked(struct evt_writer *writer, const struct parked_block *parked, int64_t offset);

/* Decodes the block, for changes other than a shift. Returns NULL, or what is wrong with the block. */
const char *evt_decode_parked(struct decoder *decoder, const struct parked_block *parked,
                              struct evt_block *block);

#endif

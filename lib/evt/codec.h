/* A block's records as columns of bytes, and back. evt(5) has the layout. Private to lib/evt. */
#ifndef EVT_CODEC_H
#define EVT_CODEC_H

#include "base/map.h"
#include "evt/block.h"

enum {
    CODEC_PADDING = 32, /* readable bytes that must follow a payload: times are loaded four words at a time */
    CODEC_NARROW_OPS = 256, /* a longer dictionary takes two bytes per record */
    CODEC_PREDICTORS = 64,
    CODEC_COLUMNS = 3, /* parts of a payload with statistics of their own: ops, times, the rest */
};

/* Fields are stored as differences from the previous record with the same predictor. */
static inline unsigned codec_predictor(unsigned kind, uint32_t subject)
{
    return (kind * 23 + subject + 1) % CODEC_PREDICTORS;
}

/* NULL, or what is wrong with the times of a block whose longest step takes `widest` bytes. */
const char *codec_check_times(const struct evt_record *records, size_t count, uint64_t widest);

/* The records of a block that open or close calls, but for enters and leaves that pair up plainly. */
struct call_edge {
    uint32_t region;
    bool opens;
};

struct call_edges {
    struct call_edge *items;
    size_t count, capacity;
};

/* For a block that was decoded. */
void codec_list_edges(const struct evt_block *block, struct call_edges *edges);

/* Ready when zeroed. */
struct encoder {
    struct bytes payload;
    size_t column_ends[CODEC_COLUMNS];
    uint64_t kinds; /* a bit for each kind with fields in the block */
    struct call_edges edges;
    size_t op_count;
    ARRAY(uint16_t) enter_ops; /* by region; 0 if the block has not entered it */
    ARRAY(uint32_t) entered;
    struct map other_ops;
    struct bytes dictionary;
    struct bytes low_ops, high_ops;
    ARRAY(uint32_t) stack;
};

/* Fills the encoder's payload, kinds and edges. False if the times run backwards or are out of range. */
bool encode_block(struct encoder *encoder, const struct evt_block *block);
void encoder_free(struct encoder *encoder);

/* Ready when zeroed. */
struct decoder {
    uint64_t table_needs[EVT_TABLE_COUNT]; /* how many definitions the block's subjects presume */
    uint64_t kinds;                        /* a bit for each kind in the block */
    ARRAY(struct dictionary_entry) dictionary;
    ARRAY(struct open_enter) stack;
};

/* Fills all of the block but `location` and `last`; its `encoded` points into the payload.
 * Returns NULL, or what is wrong with the payload. */
const char *decode_block(struct decoder *decoder, const uint8_t *payload, size_t size,
                         struct evt_block *block);
void decoder_free(struct decoder *decoder);

#endif

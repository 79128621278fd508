/* Turns a block's records into columns of bytes and back, in the layout that evt(5) gives. An op is a
 * record's index in the block's dictionary of kinds and subjects. This header is private to lib/evt. */
#ifndef EVT_CODEC_H
#define EVT_CODEC_H

#include "evt/block.h"

enum {
    /* So many readable bytes must follow a payload, because times are loaded four words at a time. */
    CODEC_PADDING = 32,
    CODEC_NARROW_OPS = 256, /* a longer dictionary takes two bytes per record */
    CODEC_PREDICTORS = 64,
    CODEC_FEW_FIELDS = 2, /* counters, attributes and requests have no more */
    CODEC_COLUMNS = 3,    /* ops, times and the rest, which are compressed separately */
    CODEC_SECTION_HEADER = 4,
};

/* Fields are stored as differences from the previous record with the same predictor. */
static inline unsigned codec_predictor(unsigned kind, uint32_t subject)
{
    return (kind * 23 + subject + 1) % CODEC_PREDICTORS;
}

/* Leaves room for a section's size, and returns where the section starts. */
static inline size_t codec_begin_section(struct bytes *payload)
{
    bytes_room(payload, CODEC_SECTION_HEADER);
    return payload->count += CODEC_SECTION_HEADER;
}

static inline void codec_end_section(struct bytes *payload, size_t start)
{
    store_le32(payload->items + start - CODEC_SECTION_HEADER, (uint32_t)(payload->count - start));
}

static inline struct cursor codec_take_section(struct cursor *payload)
{
    struct cursor size = cursor_take(payload, CODEC_SECTION_HEADER);
    return cursor_take(payload, payload->overrun ? 0 : load_le32(size.at));
}

/* Returns NULL, or what is wrong with the times of a block whose longest step takes `widest` bytes. */
const char *codec_check_times(const struct evt_record *records, size_t count, uint64_t widest);

/* An edge is a record that opens or closes a call and is one of its block's loose ends (see block.h). */
struct call_edge {
    int64_t delay; /* since the block's first record */
    uint32_t region;
    bool opens;
};

struct call_edges {
    struct call_edge *items;
    size_t count, capacity;
};

/* What the encoder and the decoder learn about a block as they work on it. */
struct block_contents {
    uint32_t records;
    uint64_t kinds; /* a bit for each kind in the block; leaves without a subject set none */
    struct call_edges edges;
};

/* Fills in the kinds and edges of a block that was read. */
void codec_list_contents(const struct evt_block *block, struct block_contents *contents);

/* The ops that a block has given to the records of one kind. */
struct op_table {
    uint16_t *items; /* by id+1 of the subject; 0 if the block has had no such record */
    size_t count, capacity;
};

/* It is ready when zeroed. */
struct encoder {
    struct bytes payload;
    size_t column_ends[CODEC_COLUMNS];
    struct block_contents contents;

    struct op_table op_tables[EVT_KIND_COUNT];
    ARRAY(const struct evt_record *) first_uses; /* for each op, the first record that has it */
    ARRAY(uint16_t) ops;                         /* by record */
    ARRAY(struct entered_call) stack;
    unsigned widest_step; /* of the previous block, in bytes */
};

/* Fills the encoder's payload and contents. Returns false if the times run backwards or are out of range. */
bool encode_block(struct encoder *encoder, const struct evt_block *block);
void encoder_free(struct encoder *encoder);

/* It is ready when zeroed. */
struct decoder {
    /* If these are the only kinds with fields in a block, their records become skipped ones and no field is
     * decoded. */
    uint64_t unwanted_kinds;

    /* These describe the block that was decoded last. */
    struct block_contents contents;
    uint64_t table_needs[EVT_TABLE_COUNT]; /* how many definitions its subjects require */
    struct cursor rest;                    /* what follows its text */

    ARRAY(struct dictionary_entry) dictionary;
    ARRAY(struct open_enter) stack;
    ARRAY(struct step_group) step_groups; /* by a byte of codes, for blocks with this widest step */
    unsigned widest_step;
};

static inline void decoder_need(struct decoder *decoder, enum evt_table table, uint64_t definitions)
{
    if (definitions > decoder->table_needs[table])
        decoder->table_needs[table] = definitions;
}

struct sections {
    struct cursor outline, fields, summary;
};

/* This is the first step of decoding. It empties the block, finds the sections, and takes the text and the
 * number of records. Returns false if the payload is malformed. */
bool decode_sections(struct decoder *decoder, const uint8_t *payload, size_t size, struct sections *sections,
                     struct evt_block *block);

/* Fills in the whole block except for `location` and `last`. The block's `encoded` points into the payload.
 * Returns NULL, or what is wrong with the payload. */
const char *decode_block(struct decoder *decoder, const uint8_t *payload, size_t size,
                         struct evt_block *block);
void decoder_free(struct decoder *decoder);

#endif

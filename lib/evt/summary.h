/* What the index and the matcher need to know of a block. Most blocks carry this in a section of its own, so
 * that a program which only passes them on need not decode them. Private to lib/evt and the driver. */
#ifndef EVT_SUMMARY_H
#define EVT_SUMMARY_H

#include "evt/codec.h"
#include "evt/trace.h"

enum { SUMMARY_MAX_LEVELS = 64 };

struct block_summary {
    uint32_t records;
    uint64_t kinds;       /* a bit for each kind in the block */
    struct evt_span span; /* if it has records */
    const struct call_edges *edges;
    /* The distinct counters, and EVT_NONE for gaps. If the list is full, it may lack some. */
    uint32_t levels[SUMMARY_MAX_LEVELS];
    uint32_t level_count;
};

/* The summary borrows the edges of the contents. The block may be a sketch. */
void summarise_block(struct block_summary *summary, const struct evt_block *block,
                     const struct block_contents *contents);

/* Appends the section to a payload, unless the block is too small or too tangled to gain from one. */
void summary_write(const struct block_summary *summary, struct bytes *payload);

/* Whether the bytes that follow a block's text are empty or begin with this summary. Programs that make
 * sketches rely on a stored summary, so whoever decodes the block must check it. */
bool summary_agrees(const struct block_summary *summary, struct cursor stored, struct bytes *scratch);

/* Like decode_block, but makes only a sketch from the summary: the calls that reach beyond the block, one
 * record without a value for each level, and skipped records at the first and the last time. A writer writes
 * the whole block for it. False if the payload has no summary that this version can use. */
bool sketch_block(struct decoder *decoder, const uint8_t *payload, size_t size, struct evt_block *block);

#endif

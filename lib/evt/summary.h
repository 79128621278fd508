/* What the index and the matcher need to know of a block. Most blocks carry this in a section of its own, so
 * that a program which only passes them on need not decode them. This header is private to lib/evt and the
 * driver. */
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
    /* The block's distinct counters, and EVT_NONE if it has gaps. If the list is full, it may lack some. */
    uint32_t levels[SUMMARY_MAX_LEVELS];
    uint32_t level_count;
};

/* Returns the position of a level in a list, or the list's length if it is absent. */
size_t summary_find_level(const uint32_t *levels, size_t count, uint32_t level);

/* The summary borrows the edges of the contents. The block may be a sketch. */
void summarise_block(struct block_summary *summary, const struct evt_block *block,
                     const struct block_contents *contents);

/* Appends the summary as a section, which holds all of it but the number of records. */
void summary_write_section(const struct block_summary *summary, struct bytes *to);

/* Reads what follows the size of such a section. The summary borrows `edges`, which are filled. Returns false
 * if the section is malformed. */
bool summary_read(struct block_summary *summary, struct cursor section, uint32_t records,
                  struct call_edges *edges);

/* Appends the section to a payload, unless the block is too small or has too many edges to gain from one. */
void summary_write(const struct block_summary *summary, struct bytes *payload);

/* Returns whether the bytes that follow a block's text are empty or begin with this summary. Programs that
 * make sketches rely on a stored summary, so whoever decodes the block must check it. */
bool summary_agrees(const struct block_summary *summary, struct cursor stored, struct bytes *scratch);

/* Works like decode_block, but reads only the summary and makes a sketch of the block. A sketch holds the
 * block's edges, one record without a value for each level, and skipped records at the first and the last
 * time. A writer that is given a sketch writes the whole block. Returns false if the payload has no summary
 * that this version can use. */
bool sketch_block(struct decoder *decoder, const uint8_t *payload, size_t size, struct evt_block *block);

#endif

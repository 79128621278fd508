/* Takes a stream apart into its blocks, for tests to change, and puts it together with fitting checksums. */
#ifndef EVT_TESTS_STORED_BLOCKS_H
#define EVT_TESTS_STORED_BLOCKS_H

#include "base/files/output.h"
#include "evt/frame.h"

struct stored_block {
    struct frame_header header;
    struct bytes payload;
};

/* Empty when zeroed. */
struct stored_blocks {
    ARRAY(struct stored_block) list;
};

/* The stream must be sound, and not compressed. */
struct stored_blocks stored_blocks_split(const struct bytes *stream);

/* Sizes, checksums and the blocks' numbers are made to fit. */
void stored_blocks_write(const struct stored_blocks *blocks, struct output *output);
void stored_blocks_free(struct stored_blocks *blocks);

#endif

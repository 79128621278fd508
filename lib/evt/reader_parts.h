/* The steps of evt_read one by one, so that several threads can share the work of reading a stream.
 * Private to lib/evt and the driver.
 *
 * One thread takes or lists the packed blocks, any thread unpacks those of some locations, and the first
 * then ends the reading with the sum of what they all saw. */
#ifndef EVT_READER_PARTS_H
#define EVT_READER_PARTS_H

#include "evt/reader.h"
#include "evt/unpacker.h"

/* Where a block of records lies in a file. */
struct listed_block {
    uint64_t offset;
    uint32_t stored_size;
    uint32_t location;
    uint32_t definitions; /* how many blocks of definitions precede it */

    /* Of a block that the index lists. */
    uint32_t entry_hash; /* index_entry_own_hash */
    uint32_t open_calls; /* of a block before a window: how many of its calls reach it; else WHOLE_BLOCK */
};

#define WHOLE_BLOCK UINT32_MAX

struct block_list {
    struct listed_block *items;
    size_t count, capacity;
};

/* Holds for all blocks that are unpacked from now on. It is DECODE_ALL at first. */
void reader_set_decoding(struct evt_reader *reader, enum decoding decoding);

/* Whether the blocks can be listed and loaded in any order. */
bool reader_is_file(const struct evt_reader *reader);

/* The next block of records, whose payload lives until the next call; STEP_END at the end mark. Definitions
 * enter the trace on the way, under the write lock of `tables` unless that is NULL. */
enum step reader_next_packed(struct evt_reader *reader, struct packed_block *packed, pthread_rwlock_t *tables,
                             struct fault *fault);

/* The same for a file, without reading the payload. */
enum step reader_next_listed(struct evt_reader *reader, struct listed_block *listed, struct fault *fault);

/* Reads a listed block into a buffer. Threads may do this at the same time, once the listing has ended. */
bool reader_load(const struct evt_reader *reader, const struct listed_block *listed,
                 struct packed_block *packed, struct bytes *buffer, struct fault *fault);

/* Fills unpacker->block. Threads may do this at the same time. */
bool reader_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                   const struct packed_block *packed, struct fault *fault);

/* After STEP_END: holds what was unpacked against the end mark. */
bool reader_end(struct evt_reader *reader, const struct unpacked_totals *seen, struct fault *fault);

typedef void index_visitor(void *context, const struct listed_block *listed, const struct index_entry *entry);

/* Instead of listing a file block by block: enters its definitions, and shows each block of records that its
 * index names. Returns STEP_ITEM after the last, and STEP_END, with nothing done, if there is no index. */
enum step reader_walk_index(struct evt_reader *reader, index_visitor *visit, void *context,
                            struct fault *fault);

/* After that: takes note of how much was read. */
void reader_end_excerpt(struct evt_reader *reader, const struct unpacked_totals *seen, uint64_t bytes);

/* Reports that the index is wrong about the block at an offset. Always false. */
bool reader_reject_index(const struct evt_reader *reader, uint64_t offset, struct fault *fault);

#endif

/* The separate steps of evt_read, which let several threads share the work of reading a stream. They are
 * private to lib/evt and the driver.
 *
 * One thread takes or lists the packed blocks. Each of the other threads unpacks the blocks of some
 * locations. The first thread then ends the reading with the sum of their totals. */
#ifndef EVT_READER_PARTS_H
#define EVT_READER_PARTS_H

#include "evt/reader.h"
#include "evt/unpacker.h"

/* Where a block of records lies in a file. */
struct listed_block {
    uint64_t offset;
    uint32_t stored_size, serial;
    uint32_t location;
    uint32_t definitions; /* how many blocks of definitions precede it */

    /* These apply to a block that was listed from the index. */
    uint32_t entry_hash; /* index_entry_own_hash */
    /* How many of its calls reach a later window, or WHOLE_BLOCK if all of it is needed. */
    uint32_t open_calls;
};

#define WHOLE_BLOCK UINT32_MAX

struct block_list {
    struct listed_block *items;
    size_t count, capacity;
};

/* Applies to all blocks that are unpacked from now on. The default is DECODE_ALL. */
void reader_set_decoding(struct evt_reader *reader, enum decoding decoding);

/* Returns whether the blocks can be listed, and then loaded in any order. */
bool reader_is_file(const struct evt_reader *reader);

/* Gives the next block of records, whose payload lives until the next call. Returns STEP_END at the end mark.
 * Definitions are added to the trace on the way, under the write lock of `tables` unless that is NULL. */
enum step reader_next_packed(struct evt_reader *reader, struct packed_block *packed, pthread_rwlock_t *tables,
                             struct fault *fault);

/* Does the same for a file, but skips the payload. */
enum step reader_next_listed(struct evt_reader *reader, struct listed_block *listed, struct fault *fault);

enum { BATCH_MAX_BLOCKS = 64 };

/* Blocks that a thread has read together, because a system call for each small block would cost too much. It
 * is empty when zeroed. */
struct block_batch {
    struct bytes buffer;
    size_t starts[BATCH_MAX_BLOCKS]; /* of each block in the buffer */
    size_t next, count;
};

/* Gives the block list[wanted[0]], and may read some of the other `count` - 1 wanted blocks ahead. The next
 * call must then ask for list[wanted[1]]. Threads may do this at the same time, once the listing has ended.
 */
bool reader_load(const struct evt_reader *reader, const struct listed_block *list, const uint32_t *wanted,
                 size_t count, struct block_batch *batch, struct packed_block *packed, struct fault *fault);

/* Fills unpacker->block. Threads may do this at the same time. */
bool reader_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                   const struct packed_block *packed, struct fault *fault);

/* Call this after STEP_END. It checks the totals of what was unpacked against the end mark and the index. */
bool reader_end(struct evt_reader *reader, const struct unpacked_totals *seen, struct fault *fault);

typedef void index_visitor(void *context, const struct listed_block *listed, const struct index_entry *entry);

/* Lists a file from its index. This adds the file's definitions to the trace, and calls `visit` for each
 * block of records. Returns STEP_ITEM after the last block, when reader_end can follow. If there is no index,
 * it does nothing and returns STEP_END. */
enum step reader_walk_index(struct evt_reader *reader, index_visitor *visit, void *context,
                            struct fault *fault);

/* Ends a reading that has left blocks out, and takes note of how much was read. */
void reader_end_excerpt(struct evt_reader *reader, const struct unpacked_totals *seen, uint64_t bytes);

/* Reports that the index is wrong about the block at an offset, and returns false. */
bool reader_reject_index(const struct evt_reader *reader, uint64_t offset, struct fault *fault);

#endif

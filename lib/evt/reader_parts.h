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
};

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

#endif

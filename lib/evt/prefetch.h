/* Reads, checks and decodes blocks: from a stored stream on another thread. Private to lib/evt. */
#ifndef EVT_PREFETCH_H
#define EVT_PREFETCH_H

#include "evt/codec.h"
#include "evt/frame.h"
#include "evt/reader.h"

struct fetched {
    uint64_t offset;
    struct frame_header header;
    struct bytes payload;   /* uncompressed */
    struct evt_block block; /* of FRAME_RECORDS, but for its location */
    struct decoder decoder;
    struct fault fault; /* if set, nothing else is, and nothing follows */
};

struct prefetch;

/* The descriptor stands at the first block. All arguments are borrowed. */
struct prefetch *prefetch_start(int descriptor, const char *name, const struct evt_reader_options *options);

/* The next block, until the next call. Nothing follows FRAME_END or a fault. */
struct fetched *prefetch_next(struct prefetch *prefetch);

/* Takes NULL too. */
void prefetch_stop(struct prefetch *prefetch);

/* Reads as file_read does, and waits for a growing file if the options say so. */
ssize_t prefetch_read(int descriptor, const struct evt_reader_options *options, void *bytes, size_t needed,
                      size_t room);

#endif

/* Checks and decodes stored blocks. Each thread has its own unpacker, and gives it all the blocks of some
 * locations. This header is private to lib/evt and the driver. */
#ifndef EVT_UNPACKER_H
#define EVT_UNPACKER_H

#include "evt/index.h"

/* What a stream has defined up to some block, which is all that the block may refer to. */
struct defined {
    uint32_t table_sizes[EVT_TABLE_COUNT];
    bool is_profile;
};

/* A block of records as it is stored. */
struct packed_block {
    uint64_t offset;
    struct frame_header header;
    uint32_t location; /* its id in the trace */
    struct defined defined;
    const uint8_t *payload; /* CODEC_PADDING readable bytes follow it */
    bool is_before_window;  /* only the calls that it leaves open and its levels matter */
};

/* These totals are checked against the end mark and the index. */
struct unpacked_totals {
    struct frame_totals records;
    uint64_t skipped_records; /* of kinds that this version does not know */
    uint64_t compressed_blocks;
    size_t open_locations;
    uint64_t entry_hashes; /* the sum of those that the index must have for the blocks */
};

enum location_phase { LOCATION_NOT_BEGUN, LOCATION_UNDER_WAY, LOCATION_ENDED };

struct location_progress {
    enum location_phase phase;
    bool is_tangled; /* the matcher may change any of its later blocks */
    int64_t last_time;
    struct location_index index;
};

/* How much of each block has to be decoded. */
enum decoding {
    DECODE_ALL,
    DECODE_WITHOUT_MESSAGES, /* records of EVT_MESSAGE_KINDS may become skipped ones */
    DECODE_SKETCH,           /* a block that needs no repair may be a sketch (evt/summary.h) */
};

/* It is ready when zeroed. */
struct unpacker {
    enum decoding decoding;
    const struct evt_span *span; /* if set, all records must lie in it */
    struct unpacked_totals totals;
    ARRAY(struct location_progress) locations;
    struct evt_block block;
    struct index_entry entry; /* the entry that the index must have for that block */

    struct ZSTD_DCtx_s *decompressor;
    struct bytes decompressed;
    struct decoder decoder;
    struct block_summary summary;
    struct bytes due_summary; /* the summary as the block should have stored it */
};

/* These two return NULL, or what is wrong with the block. */

/* Checks the checksum of any block, and points `payload` at its decompressed form. */
const char *unpack_payload(struct unpacker *unpacker, const struct frame_header *header,
                           const uint8_t **payload);

/* Fills unpacker->block, which points into the packed block's payload. */
const char *unpack_records(struct unpacker *unpacker, const struct packed_block *packed);

void unpacked_totals_add(struct unpacked_totals *sum, const struct unpacked_totals *part);

/* Leaves it zeroed. */
void unpacker_free(struct unpacker *unpacker);

#endif

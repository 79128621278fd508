/* The framing of a stream consists of its header, the header of each block, and the end mark. This header is
 * private to lib/evt. */
#ifndef EVT_FRAME_H
#define EVT_FRAME_H

#include "evt/trace.h"

#define FRAME_MAGIC "\211EVT\r\n\032\n"

enum {
    FRAME_VERSION = 1,
    MAGIC_SIZE = 8,
    STREAM_HEADER_SIZE = 16,
    FRAME_HEADER_SIZE = 32,
    END_PAYLOAD_SIZE = 24,
    END_MARK_SIZE = FRAME_HEADER_SIZE + END_PAYLOAD_SIZE,
};

enum frame_type { FRAME_DEFINITIONS = 1, FRAME_RECORDS = 2, FRAME_END = 3, FRAME_INDEX = 4 };
enum frame_flag { FRAME_COMPRESSED = 1, FRAME_LAST = 2 };

struct frame_header {
    uint16_t type;  /* enum frame_type, or one of a newer version */
    uint16_t flags; /* enum frame_flag */
    uint32_t location;
    uint32_t stored_size, size;
    uint64_t checksum; /* of the stored payload */
    uint32_t serial;   /* the block's number, so that a lost or repeated block shows */
};

/* What the end mark holds. */
struct frame_totals {
    uint64_t records;
    struct evt_span span;
};

void frame_pack_header(const struct frame_header *header, uint8_t packed[FRAME_HEADER_SIZE]);

/* Returns false if the header's own checksum is wrong. */
bool frame_unpack_header(const uint8_t packed[FRAME_HEADER_SIZE], struct frame_header *header);

void frame_pack_totals(const struct frame_totals *totals, uint8_t packed[END_PAYLOAD_SIZE]);
struct frame_totals frame_unpack_totals(const uint8_t packed[END_PAYLOAD_SIZE]);

void frame_add_totals(struct frame_totals *sum, const struct frame_totals *part);

#endif

#include "evt/frame.h"

#include "base/hash.h"

enum { CHECKED_SIZE = FRAME_HEADER_SIZE - 4 };

void frame_pack_header(const struct frame_header *header, uint8_t packed[FRAME_HEADER_SIZE])
{
    store_le32(packed, (uint32_t)header->flags << 16 | header->type);
    store_le32(packed + 4, header->location);
    store_le32(packed + 8, header->stored_size);
    store_le32(packed + 12, header->size);
    store_le64(packed + 16, header->checksum);
    store_le32(packed + 24, header->serial);
    store_le32(packed + CHECKED_SIZE, (uint32_t)hash_bytes(packed, CHECKED_SIZE));
}

bool frame_unpack_header(const uint8_t packed[FRAME_HEADER_SIZE], struct frame_header *header)
{
    *header = (struct frame_header){
        .type = (uint16_t)load_le32(packed),
        .flags = (uint16_t)(load_le32(packed) >> 16),
        .location = load_le32(packed + 4),
        .stored_size = load_le32(packed + 8),
        .size = load_le32(packed + 12),
        .checksum = load_le64(packed + 16),
        .serial = load_le32(packed + 24),
    };
    return load_le32(packed + CHECKED_SIZE) == (uint32_t)hash_bytes(packed, CHECKED_SIZE);
}

void frame_pack_totals(const struct frame_totals *totals, uint8_t packed[END_PAYLOAD_SIZE])
{
    store_le64(packed, totals->records);
    store_le64(packed + 8, (uint64_t)totals->span.start);
    store_le64(packed + 16, (uint64_t)totals->span.end);
}

struct frame_totals frame_unpack_totals(const uint8_t packed[END_PAYLOAD_SIZE])
{
    return (struct frame_totals){
        .records = load_le64(packed),
        .span = {.start = (int64_t)load_le64(packed + 8), .end = (int64_t)load_le64(packed + 16)},
    };
}

void frame_add_totals(struct frame_totals *sum, const struct frame_totals *part)
{
    if (part->records == 0)
        return;
    sum->span.start = sum->records ? min_i64(sum->span.start, part->span.start) : part->span.start;
    sum->span.end = sum->records ? max_i64(sum->span.end, part->span.end) : part->span.end;
    sum->records += part->records;
}

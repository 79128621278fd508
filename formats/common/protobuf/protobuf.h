/* Writing protocol buffers into growing bytes. */
#ifndef EVT_FORMATS_COMMON_PROTOBUF_PROTOBUF_H
#define EVT_FORMATS_COMMON_PROTOBUF_PROTOBUF_H

#include "base/text/text.h"

enum protobuf_wire { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_SIZED = 2, WIRE_FIXED32 = 5 };

enum { WIRE_BITS = 3, PROTOBUF_FIELD_ROOM = 2 * VARINT_MAX_SIZE, LARGEST_ONE_BYTE_VARINT = 0x7f };

/* The two that put need PROTOBUF_FIELD_ROOM, and return the position after what they put. */
static inline uint8_t *protobuf_put_tag(uint8_t *at, unsigned field, enum protobuf_wire wire)
{
    return store_varint(at, field << WIRE_BITS | wire);
}

static inline uint8_t *protobuf_put_number(uint8_t *at, unsigned field, uint64_t value)
{
    return store_varint(protobuf_put_tag(at, field, WIRE_VARINT), value);
}

static inline uint8_t *protobuf_tag(struct bytes *to, unsigned field, enum protobuf_wire wire)
{
    return protobuf_put_tag(bytes_room(to, PROTOBUF_FIELD_ROOM), field, wire);
}

static inline void protobuf_number(struct bytes *to, unsigned field, uint64_t value)
{
    bytes_end_at(to, protobuf_put_number(bytes_room(to, PROTOBUF_FIELD_ROOM), field, value));
}

static inline void protobuf_real(struct bytes *to, unsigned field, double value)
{
    uint8_t *at = protobuf_tag(to, field, WIRE_FIXED64);
    store_le64(at, (uint64_t)bits_of_real(value));
    bytes_end_at(to, at + sizeof value);
}

/* Starts a message or other sized content, and returns where that begins, for protobuf_close. */
static inline size_t protobuf_open(struct bytes *to, unsigned field)
{
    bytes_end_at(to, protobuf_tag(to, field, WIRE_SIZED) + 1);
    return to->count;
}

/* One byte was kept for the size. Content that needs more moves. */
static inline void protobuf_close(struct bytes *to, size_t start)
{
    size_t size = to->count - start;
    if (UNLIKELY(size > LARGEST_ONE_BYTE_VARINT)) {
        uint8_t varint[VARINT_MAX_SIZE];
        size_t more = (size_t)(store_varint(varint, size) - varint) - 1;
        bytes_room(to, more);
        memmove(to->items + start + more, to->items + start, size);
        to->count += more;
    }
    store_varint(to->items + start - 1, size);
}

/* A string must be UTF-8, so bad bytes are replaced. The output must be in memory. */
static inline void protobuf_text(struct output *to, unsigned field, const char *text)
{
    size_t start = protobuf_open(&to->buffer, field);
    text_write(to, text, TEXT_UTF8);
    protobuf_close(&to->buffer, start);
}

#endif

/* Writes protocol buffers into a growing array of bytes. */
#ifndef EVT_FORMATS_COMMON_PROTOBUF_PROTOBUF_H
#define EVT_FORMATS_COMMON_PROTOBUF_PROTOBUF_H

#include "base/text/text.h"

enum protobuf_wire { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_SIZED = 2, WIRE_FIXED32 = 5 };

enum { WIRE_BITS = 3, PROTOBUF_FIELD_ROOM = 2 * VARINT_MAX_SIZE, LARGEST_ONE_BYTE_VARINT = 0x7f };

/* The protobuf_put functions need PROTOBUF_FIELD_ROOM bytes of room. They return the position after what they
 * wrote. */
static inline uint8_t *protobuf_put_tag(uint8_t *at, unsigned field, enum protobuf_wire wire)
{
    return store_varint(at, field << WIRE_BITS | wire);
}

static inline uint8_t *protobuf_put_number(uint8_t *at, unsigned field, uint64_t value)
{
    return store_varint(protobuf_put_tag(at, field, WIRE_VARINT), value);
}

/* Starts a message that is sure to stay under 128 bytes. Pass the result and its end to protobuf_end_short.
 */
static inline uint8_t *protobuf_put_short(uint8_t *at, unsigned field)
{
    return protobuf_put_tag(at, field, WIRE_SIZED) + 1;
}

static inline uint8_t *protobuf_end_short(uint8_t *content, uint8_t *end)
{
    content[-1] = (uint8_t)(end - content);
    return end;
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
    bytes_end_at(to, protobuf_put_short(bytes_room(to, PROTOBUF_FIELD_ROOM), field));
    return to->count;
}

/* One byte was kept for the size, so content whose size needs more has to move. */
void protobuf_close_long(struct bytes *to, size_t start);

static inline void protobuf_close(struct bytes *to, size_t start)
{
    if (UNLIKELY(to->count - start > LARGEST_ONE_BYTE_VARINT))
        protobuf_close_long(to, start);
    else
        to->items[start - 1] = (uint8_t)(to->count - start);
}

/* A string must be UTF-8, so bad bytes are replaced. The output must be in memory. */
void protobuf_text(struct output *to, unsigned field, const char *text);

#endif

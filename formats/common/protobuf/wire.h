/* Reads protocol buffers from borrowed bytes:
 *
 *     for (struct field field; message_next(&message, &field);)
 *         if (field.tag == NUMBER_TAG(PACKET_TIMESTAMP))
 *             timestamp = field.number;
 *
 * A tag holds the wire type too, so a field of another type than expected is passed over as unknown. */
#ifndef EVT_FORMATS_COMMON_PROTOBUF_WIRE_H
#define EVT_FORMATS_COMMON_PROTOBUF_WIRE_H

#include "formats/common/protobuf/protobuf.h"

#define NUMBER_TAG(field) ((field) << WIRE_BITS | WIRE_VARINT)
#define FIXED_TAG(field) ((field) << WIRE_BITS | WIRE_FIXED64)
#define SIZED_TAG(field) ((field) << WIRE_BITS | WIRE_SIZED)

/* The unread bytes of a message or a text. It is empty when zeroed. */
struct message {
    const uint8_t *at, *end;
    bool *is_damaged; /* shared with the messages inside it, so that one check afterwards covers them all */
};

struct field {
    uint64_t tag;
    uint64_t number;        /* a varint, a fixed number's bits, or the content's size */
    struct message content; /* empty unless the field is sized */
};

static inline size_t message_size(struct message message)
{
    return (size_t)(message.end - message.at);
}

/* Marks the damage, and gives up the rest of the message. Always returns false. */
static inline bool message_fail(struct message *message)
{
    *message->is_damaged = true;
    message->at = message->end;
    return false;
}

static ALWAYS_INLINE bool message_varint(struct message *message, uint64_t *value)
{
    if (LIKELY(message->at != message->end && *message->at <= LARGEST_ONE_BYTE_VARINT)) {
        *value = *message->at++;
        return true;
    }
    struct cursor cursor = {message->at, message->end};
    *value = cursor_varint(&cursor);
    message->at = cursor.at;
    return !cursor.overrun || message_fail(message);
}

static ALWAYS_INLINE bool message_number(struct message *message, enum protobuf_wire wire, uint64_t *value)
{
    if (LIKELY(wire == WIRE_VARINT))
        return message_varint(message, value);
    size_t size = wire == WIRE_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
    if ((wire != WIRE_FIXED64 && wire != WIRE_FIXED32) || message_size(*message) < size)
        return message_fail(message);
    *value = wire == WIRE_FIXED64 ? load_le64(message->at) : load_le32(message->at);
    message->at += size;
    return true;
}

/* Returns false at the end of the message, and at damage. */
static ALWAYS_INLINE bool message_next(struct message *message, struct field *field)
{
    if (message->at == message->end || !message_varint(message, &field->tag))
        return false;
    if (UNLIKELY(field->tag >> WIRE_BITS == 0))
        return message_fail(message);
    enum protobuf_wire wire = field->tag & ((1 << WIRE_BITS) - 1);
    field->content = (struct message){message->at, message->at, message->is_damaged};
    if (wire != WIRE_SIZED)
        return message_number(message, wire, &field->number);
    if (!message_varint(message, &field->number) || field->number > message_size(*message))
        return message_fail(message);
    field->content.at = message->at;
    field->content.end = message->at += field->number;
    return true;
}

/* Returns the last field with a tag, or a zeroed one if there is none. It reads the whole message, so use it
 * for rare messages only. */
static inline struct field message_find(struct message message, uint64_t tag)
{
    struct field found = {0};
    for (struct field field; message_next(&message, &field);)
        if (field.tag == tag)
            found = field;
    return found;
}

/* An ARRAY of the values of a repeated field. */
struct numbers {
    uint64_t *items;
    size_t count, capacity;
};

/* Appends a field's values, whether they are packed or there is only one. */
static inline void numbers_add(struct numbers *numbers, struct field field, enum protobuf_wire wire)
{
    if ((field.tag & ((1 << WIRE_BITS) - 1)) != WIRE_SIZED) {
        array_reserve(numbers, numbers->count + 1);
        numbers->items[numbers->count++] = field.number;
    }
    for (uint64_t value; message_size(field.content) && message_number(&field.content, wire, &value);)
        *array_push(numbers) = value;
}

/* Returns a text's copy in an arena, followed by a NUL. */
static inline const char *message_text(struct message text, struct arena *arena)
{
    return message_size(text) ? arena_copy(arena, text.at, message_size(text)) : "";
}

#endif

#include "formats/common/protobuf/protobuf.h"

void protobuf_close_long(struct bytes *to, size_t start)
{
    uint8_t varint[VARINT_MAX_SIZE];
    size_t size = to->count - start, more = (size_t)(store_varint(varint, size) - varint) - 1;
    bytes_room(to, more);
    memmove(to->items + start + more, to->items + start, size);
    to->count += more;
    store_varint(to->items + start - 1, size);
}

void protobuf_text(struct output *to, unsigned field, const char *text)
{
    size_t start = protobuf_open(&to->buffer, field);
    text_write(to, text, TEXT_UTF8);
    protobuf_close(&to->buffer, start);
}

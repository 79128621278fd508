/* text2protobuf: the protocol buffer that the text on stdin describes. Fields are separated by blanks.
 *
 *     8:150     a varint                 23"solve"   a text, without escapes
 *     44~2.5    a double                 47=9        a fixed 64-bit number
 *     11{ }     a message                50z{ }      a message, compressed with zlib; 133s{ } with zstd
 *     3{ ,1 }   a varint without a tag, as in a packed field */
#include <ctype.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "formats/common/protobuf/protobuf.h"

struct open_message {
    size_t start;
    char mark; /* the character after its field's number */
};

static void close_message(struct bytes *to, struct open_message message)
{
    if (message.mark != '{') {
        size_t size = to->count - message.start;
        uLongf packed_size = compressBound(size) + ZSTD_compressBound(size);
        uint8_t *packed = bytes_room(to, packed_size);
        if (message.mark == 'z')
            compress(packed, &packed_size, to->items + message.start, size);
        else
            packed_size = ZSTD_compress(packed, packed_size, to->items + message.start, size, 1);
        memmove(to->items + message.start, packed, packed_size);
        to->count = message.start + packed_size;
    }
    protobuf_close(to, message.start);
}

/* Returns the position after the value, or NULL if there is none. */
static char *add_value(struct bytes *to, unsigned field, char mark, char *at)
{
    if (mark == ',') {
        bytes_add_varint(to, strtoull(at, &at, 10));
    } else if (mark == ':') {
        protobuf_number(to, field, strtoull(at, &at, 10));
    } else if (mark == '~' || mark == '=') {
        protobuf_real(to, field, mark == '~' ? strtod(at, &at) : real_of_bits(strtoll(at, &at, 10)));
    } else if (mark == '"' && strchr(at, '"')) {
        size_t start = protobuf_open(to, field), size = strcspn(at, "\"");
        bytes_add(to, at, size);
        protobuf_close(to, start);
        at += size + 1;
    } else {
        return NULL;
    }
    return at;
}

int main(void)
{
    char *text = NULL;
    size_t capacity = 0;
    struct bytes to = {0};
    ARRAY(struct open_message) open = {0};
    char *at = getdelim(&text, &capacity, '\0', stdin) > 0 ? text : NULL;
    while (at && *(at += strspn(at, " \n"))) {
        unsigned field = isdigit((unsigned char)*at) ? (unsigned)strtoul(at, &at, 10) : 0;
        char mark = *at++;
        if (mark == '}' && open.count) {
            close_message(&to, open.items[--open.count]);
        } else if (mark == '{' || ((mark == 'z' || mark == 's') && *at++ == '{')) {
            *array_push(&open) = (struct open_message){protobuf_open(&to, field), mark};
        } else {
            at = add_value(&to, field, mark, at);
        }
    }
    bool done = at && !open.count && to.count && fwrite(to.items, 1, to.count, stdout) == to.count;
    if (!done)
        fprintf(stderr, "text2protobuf: the text is malformed\n");
    free(text);
    array_free(&to);
    array_free(&open);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

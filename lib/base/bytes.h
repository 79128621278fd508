/* Builds byte strings and takes them apart. They hold little-endian words, varints and texts that end in a
 * NUL. */
#ifndef EVT_BASE_BYTES_H
#define EVT_BASE_BYTES_H

#include <endian.h>

#include "base/memory.h"
#include "base/number.h"

enum { VARINT_MAX_SIZE = 10 };

/* This has the members of an ARRAY, so the array macros work on it. */
struct bytes {
    uint8_t *items;
    size_t count, capacity;
};

static inline uint32_t load_le32(const void *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return le32toh(word);
}

static inline uint64_t load_le64(const void *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return le64toh(word);
}

static inline void store_le32(void *to, uint32_t value)
{
    uint32_t word = htole32(value);
    memcpy(to, &word, sizeof word);
}

static inline void store_le64(void *to, uint64_t value)
{
    uint64_t word = htole64(value);
    memcpy(to, &word, sizeof word);
}

/* Returns the position of the first byte in a little-endian word that equals `byte`, or 8 if none does. */
static inline size_t word_find(uint64_t word, uint8_t byte)
{
    const uint64_t ones = 0x0101010101010101U;
    uint64_t differences = word ^ ones * byte;
    uint64_t equal = (differences - ones) & ~differences & ones << 7;
    return equal ? (size_t)__builtin_ctzll(equal) / 8 : sizeof word;
}

/* Returns the position after the varint. */
static inline uint8_t *store_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

/* 0, -1, 1, -2 become 0, 1, 2, 3, so that small negative numbers make short varints. */
static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

/* Makes room for `size` more bytes. Fill some of them, and then pass their end to bytes_end_at. */
static inline uint8_t *bytes_room(struct bytes *bytes, size_t size)
{
    array_reserve(bytes, bytes->count + size);
    return bytes->items + bytes->count;
}

static inline void bytes_end_at(struct bytes *bytes, const uint8_t *end)
{
    bytes->count = (size_t)(end - bytes->items);
}

static inline void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    if (size)
        memcpy(bytes_room(bytes, size), data, size);
    bytes->count += size;
}

static inline void bytes_add_varint(struct bytes *bytes, uint64_t value)
{
    bytes_end_at(bytes, store_varint(bytes_room(bytes, VARINT_MAX_SIZE), value));
}

/* Appends the text with its NUL. NULL counts as the empty text. */
static inline void bytes_add_text(struct bytes *bytes, const char *text)
{
    bytes_add(bytes, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* A cursor is a place in borrowed bytes. A read past the end gives zero and sets `overrun`, so one check
 * after all reads is enough. */
struct cursor {
    const uint8_t *at, *end;
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.at = data, .end = size ? (const uint8_t *)data + size : data};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->overrun = true;
    return 0;
}

/* Takes the next `size` bytes as a cursor of their own, which is empty after an overrun. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor->overrun = true;
        size = 0;
    }
    struct cursor part = cursor_over(cursor->at, (size_t)size);
    cursor->at = part.end;
    return part;
}

static inline const char *cursor_text(struct cursor *cursor)
{
    /* Most texts of a definition are empty, which is seen without a call. */
    const uint8_t *nul = cursor->at >= cursor->end ? NULL
                         : *cursor->at             ? memchr(cursor->at, 0, cursor_left(cursor))
                                                   : cursor->at;
    if (!nul) {
        cursor->overrun = true;
        return "";
    }
    const char *text = (const char *)cursor->at;
    cursor->at = nul + 1;
    return text;
}

#endif

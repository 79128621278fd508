/* Compares sixteen bytes of a text at once, on any processor. */
#ifndef EVT_FORMATS_CHUNK_H
#define EVT_FORMATS_CHUNK_H

#include "base/bytes.h"

/* The comparison operators work on each byte, and set it to all ones where they hold. */
typedef uint8_t text_chunk __attribute__((vector_size(16)));

static inline text_chunk chunk_at(const char *at)
{
    text_chunk chunk;
    memcpy(&chunk, at, sizeof chunk);
    return chunk;
}

/* Returns the index of the first byte that is not zero, or the chunk's size if there is none. */
static inline unsigned chunk_first_set(text_chunk chunk)
{
    uint64_t low = load_le64(&chunk);
    uint64_t high = load_le64((const char *)&chunk + sizeof low);
    if (low)
        return (unsigned)__builtin_ctzll(low) / 8;
    return high ? 8 + (unsigned)__builtin_ctzll(high) / 8 : sizeof chunk;
}

#endif

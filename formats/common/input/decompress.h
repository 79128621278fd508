/* Decompresses a file a chunk at a time, ahead of its reader: gzip and zstd, and with libarchive xz and
 * bzip2. */
#ifndef EVT_FORMATS_COMMON_INPUT_DECOMPRESS_H
#define EVT_FORMATS_COMMON_INPUT_DECOMPRESS_H

#include "base/bytes.h"

enum { DECOMPRESS_CHUNK = 256 << 10, DECOMPRESS_MAGIC_SIZE = 10 };

struct decompressor;

/* `head` is what was already read from the descriptor, at most a chunk. Returns NULL if it is not the start
 * of compressed data. The descriptor and the name are borrowed. */
struct decompressor *decompressor_new(int descriptor, const char *name, const char *head, size_t head_size);

/* Copies up to a chunk to `to`. Damage fails only after everything before it has been delivered. */
enum step decompressor_next(struct decompressor *decompressor, char *to, size_t *size, struct fault *fault);

/* It accepts NULL too. */
void decompressor_free(struct decompressor *decompressor);

enum compression { COMPRESSION_ZLIB, COMPRESSION_ZSTD };

/* Decompresses a part of a file, and replaces the content of `to` with the result. Returns false if the part
 * is damaged or cut short. It also does so if the result exceeds `limit` bytes, and then `to` is longer than
 * the limit too. */
bool decompress_whole(enum compression compression, struct cursor packed, size_t limit, struct bytes *to);

#endif

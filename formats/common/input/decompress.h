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

/* Takes NULL too. */
void decompressor_free(struct decompressor *decompressor);

enum compression { COMPRESSION_ZLIB, COMPRESSION_ZSTD };

/* For a compressed part of a file: replaces `to` by its content. False if it is damaged or cut, or if it
 * holds more than `limit` bytes, in which case `to` does too. */
bool decompress_whole(enum compression compression, struct cursor packed, size_t limit, struct bytes *to);

#endif

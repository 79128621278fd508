/* Compressing what goes out, at the fastest level: with zlib, or with ISA-L where the build has it. */
#ifndef EVT_BASE_FILES_DEFLATE_H
#define EVT_BASE_FILES_DEFLATE_H

#include "base/files/output.h"

/* Makes an output that was just opened a gzip file. output_size still counts the bytes before compression. */
void output_gzip(struct output *output);

struct deflater;

struct deflater *deflater_new(void);

/* Takes NULL too. */
void deflater_free(struct deflater *deflater);

/* Appends the bytes to `to` as one whole zlib stream. */
void deflate_zlib(struct deflater *deflater, const void *bytes, size_t size, struct bytes *to);

#endif

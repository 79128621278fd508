/* Compresses output at the fastest level, with ISA-L where the build has it, and otherwise with zlib. */
#ifndef EVT_BASE_FILES_DEFLATE_H
#define EVT_BASE_FILES_DEFLATE_H

#include "base/files/output.h"

struct deflater;

/* Makes the working memory for one thread. Release it with free(). */
struct deflater *deflater_new(void);

/* Appends the bytes to `to` as one whole zlib stream. */
void deflate_zlib(struct deflater *deflater, const struct bytes *from, struct bytes *to);

/* The checksum and the size of some uncompressed bytes. Zeroed, it stands for no bytes. */
struct gzip_sum {
    uint32_t checksum;
    uint64_t size;
};

/* A gzip file can be made of pieces that are compressed apart, and so on several threads. It is still a
 * single gzip member, which every reader understands. */
struct gzip_piece {
    struct bytes deflated;
    struct gzip_sum sum;
};

/* Replaces what the piece holds. */
void gzip_compress(struct deflater *deflater, const struct bytes *from, struct gzip_piece *piece);

/* These write the file. `total` starts zeroed, and sums up the pieces. */
void gzip_begin(struct output *output);
void gzip_add(struct output *output, struct gzip_sum *total, const struct gzip_piece *piece);
void gzip_end(struct output *output, struct gzip_sum total);

#endif

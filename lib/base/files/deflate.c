#include "base/files/deflate.h"

#include <zlib.h>

#include "optional_libraries.h"

/* A piece has no header, and ends on a byte boundary with a block that is not marked as the last. */
enum form { WHOLE_ZLIB_STREAM, GZIP_PIECE };

/* Bytes that cannot be compressed grow by less than this. */
static size_t room_for(size_t size)
{
    return size + size / 8 + 1024;
}

#if HAVE_LIBISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

struct deflater {
    struct isal_zstream stream;
    uint8_t work[ISAL_DEF_LVL1_DEFAULT];
};

static void compress_as(struct deflater *deflater, enum form form, const struct bytes *from, struct bytes *to)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = deflater->work;
    stream->level_buf_size = sizeof deflater->work;
    stream->gzip_flag = form == GZIP_PIECE ? IGZIP_DEFLATE : IGZIP_ZLIB;
    stream->flush = form == GZIP_PIECE ? FULL_FLUSH : NO_FLUSH;
    stream->next_in = from->items;
    stream->avail_in = (uint32_t)from->count;
    stream->next_out = bytes_room(to, room_for(from->count));
    stream->avail_out = (uint32_t)room_for(from->count);
    isal_deflate_stateless(stream); /* It fails only on wrong parameters or too little room. */
    bytes_end_at(to, stream->next_out);
}

static uint32_t checksum_of(const struct bytes *bytes)
{
    return crc32_gzip_refl(0, bytes->items, bytes->count);
}

#else
struct deflater {
    z_stream stream;
};

static void compress_as(struct deflater *deflater, enum form form, const struct bytes *from, struct bytes *to)
{
    enum { MEMORY_LEVEL = 8 };
    z_stream *stream = &deflater->stream;
    *stream = (z_stream){.next_in = from->items,
                         .avail_in = (uint32_t)from->count,
                         .next_out = bytes_room(to, room_for(from->count)),
                         .avail_out = (uint32_t)room_for(from->count)};
    if (deflateInit2(stream, Z_BEST_SPEED, Z_DEFLATED, form == GZIP_PIECE ? -MAX_WBITS : MAX_WBITS,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        memory_checked(NULL);
    deflate(stream, form == GZIP_PIECE ? Z_SYNC_FLUSH : Z_FINISH);
    bytes_end_at(to, stream->next_out);
    deflateEnd(stream);
}

static uint32_t checksum_of(const struct bytes *bytes)
{
    return (uint32_t)crc32_z(0, bytes->items, bytes->count);
}
#endif

struct deflater *deflater_new(void)
{
    return memory_zeroed(1, sizeof(struct deflater));
}

void deflate_zlib(struct deflater *deflater, const struct bytes *from, struct bytes *to)
{
    compress_as(deflater, WHOLE_ZLIB_STREAM, from, to);
}

void gzip_compress(struct deflater *deflater, const struct bytes *from, struct gzip_piece *piece)
{
    piece->deflated.count = 0;
    piece->sum = (struct gzip_sum){checksum_of(from), from->count};
    if (from->count)
        compress_as(deflater, GZIP_PIECE, from, &piece->deflated);
}

void gzip_begin(struct output *output)
{
    enum { MADE_ON_UNIX = 3 };
    static const uint8_t header[10] = {0x1f, 0x8b, Z_DEFLATED, [9] = MADE_ON_UNIX};
    output_write(output, header, sizeof header);
}

void gzip_add(struct output *output, struct gzip_sum *total, const struct gzip_piece *piece)
{
    output_send(output, &piece->deflated);
    total->checksum = (uint32_t)crc32_combine(total->checksum, piece->sum.checksum, (z_off_t)piece->sum.size);
    total->size += piece->sum.size;
}

void gzip_end(struct output *output, struct gzip_sum total)
{
    uint8_t trailer[10] = {3, 0}; /* an empty last block */
    store_le32(trailer + 2, total.checksum);
    store_le32(trailer + 6, (uint32_t)total.size);
    output_write(output, trailer, sizeof trailer);
}

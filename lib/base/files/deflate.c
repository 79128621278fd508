#include "base/files/deflate.h"

#include <isa-l/igzip_lib.h>

#include "base/files/file.h"

enum { LARGEST_PIECE = 1 << 20, OUT_SIZE = 128 << 10 };

struct deflater {
    struct output_filter filter; /* first, so that the two share their address */
    struct isal_zstream stream;
    uint8_t work[ISAL_DEF_LVL1_DEFAULT];
    uint8_t out[OUT_SIZE];
};

static void start(struct deflater *deflater, uint16_t wrapper)
{
    isal_deflate_init(&deflater->stream);
    deflater->stream.level = 1;
    deflater->stream.level_buf = deflater->work;
    deflater->stream.level_buf_size = sizeof deflater->work;
    deflater->stream.gzip_flag = wrapper;
}

/* Compresses some of the input into `out`, and returns the size there. */
static size_t advance(struct deflater *deflater, struct cursor *input, bool is_last)
{
    struct isal_zstream *stream = &deflater->stream;
    size_t size = min_size(cursor_left(input), LARGEST_PIECE);
    stream->next_in = (uint8_t *)input->at;
    stream->avail_in = (uint32_t)size;
    stream->end_of_stream = is_last && size == cursor_left(input);
    stream->next_out = deflater->out;
    stream->avail_out = sizeof deflater->out;
    isal_deflate(stream); /* it fails only on parameters, and those are fixed */
    input->at = stream->next_in;
    return sizeof deflater->out - stream->avail_out;
}

static bool has_ended(const struct deflater *deflater)
{
    return deflater->stream.internal_state.state == ZSTATE_END;
}

static bool write_gzip(struct output_filter *filter, int descriptor, const void *bytes, size_t size,
                       bool is_last)
{
    struct deflater *deflater = (struct deflater *)filter;
    struct cursor input = cursor_over(bytes, size);
    while (is_last ? !has_ended(deflater) : cursor_left(&input))
        if (!file_write(descriptor, deflater->out, advance(deflater, &input, is_last)))
            return false;
    return true;
}

struct deflater *deflater_new(void)
{
    return memory_zeroed(1, sizeof(struct deflater));
}

void output_gzip(struct output *output)
{
    struct deflater *deflater = deflater_new();
    start(deflater, IGZIP_GZIP);
    deflater->filter.write = write_gzip;
    output->filter = &deflater->filter;
}

void deflate_zlib(struct deflater *deflater, const void *bytes, size_t size, struct bytes *to)
{
    struct cursor input = cursor_over(bytes, size);
    for (start(deflater, IGZIP_ZLIB); !has_ended(deflater);)
        bytes_add(to, deflater->out, advance(deflater, &input, true));
}

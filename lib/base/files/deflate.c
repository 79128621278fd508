#include "base/files/deflate.h"

#include "base/files/file.h"
#include "optional_libraries.h"

enum { LARGEST_PIECE = 1 << 20, OUT_SIZE = 128 << 10 };

enum wrapper { WRAP_IN_GZIP, WRAP_IN_ZLIB };

#if HAVE_LIBISAL
#include <isa-l/igzip_lib.h>

struct back_end {
    struct isal_zstream stream;
    uint8_t work[ISAL_DEF_LVL1_DEFAULT];
};

static void back_end_start(struct back_end *back_end, enum wrapper wrapper)
{
    isal_deflate_init(&back_end->stream);
    back_end->stream.level = 1;
    back_end->stream.level_buf = back_end->work;
    back_end->stream.level_buf_size = sizeof back_end->work;
    back_end->stream.gzip_flag = wrapper == WRAP_IN_GZIP ? IGZIP_GZIP : IGZIP_ZLIB;
}

static bool back_end_deflate(struct back_end *back_end, bool is_last)
{
    back_end->stream.end_of_stream = is_last;
    isal_deflate(&back_end->stream); /* it fails only on parameters, and those are fixed */
    return back_end->stream.internal_state.state == ZSTATE_END;
}

static void back_end_release(struct back_end *back_end)
{
    (void)back_end;
}

#else
#include <zlib.h>

struct back_end {
    z_stream stream;
};

static void back_end_release(struct back_end *back_end)
{
    deflateEnd(&back_end->stream); /* it leaves a zeroed stream alone */
}

static void back_end_start(struct back_end *back_end, enum wrapper wrapper)
{
    enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 };
    back_end_release(back_end);
    if (deflateInit2(&back_end->stream, Z_BEST_SPEED, Z_DEFLATED,
                     MAX_WBITS + (wrapper == WRAP_IN_GZIP ? GZIP_WRAPPER : 0), MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        memory_checked(NULL);
}

static bool back_end_deflate(struct back_end *back_end, bool is_last)
{
    return deflate(&back_end->stream, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END;
}
#endif

struct deflater {
    struct output_filter filter; /* first, so that the two share their address */
    struct back_end back_end;
    bool has_ended;
    uint8_t out[OUT_SIZE];
};

/* Compresses some of the input into `out`, and returns the size there. Both libraries name the members of
 * their streams alike. */
static size_t advance(struct deflater *deflater, struct cursor *input, bool is_last)
{
    struct back_end *back_end = &deflater->back_end;
    size_t size = min_size(cursor_left(input), LARGEST_PIECE);
    back_end->stream.next_in = (uint8_t *)input->at;
    back_end->stream.avail_in = (uint32_t)size;
    back_end->stream.next_out = deflater->out;
    back_end->stream.avail_out = sizeof deflater->out;
    deflater->has_ended = back_end_deflate(back_end, is_last && size == cursor_left(input));
    input->at = back_end->stream.next_in;
    return sizeof deflater->out - back_end->stream.avail_out;
}

static bool write_gzip(struct output_filter *filter, int descriptor, const void *bytes, size_t size,
                       bool is_last)
{
    struct deflater *deflater = (struct deflater *)filter;
    struct cursor input = cursor_over(bytes, size);
    while (is_last ? !deflater->has_ended : cursor_left(&input))
        if (!file_write(descriptor, deflater->out, advance(deflater, &input, is_last)))
            return false;
    return true;
}

struct deflater *deflater_new(void)
{
    return memory_zeroed(1, sizeof(struct deflater));
}

void deflater_free(struct deflater *deflater)
{
    if (deflater)
        back_end_release(&deflater->back_end);
    free(deflater);
}

static void release_gzip(struct output_filter *filter)
{
    deflater_free((struct deflater *)filter);
}

void output_gzip(struct output *output)
{
    struct deflater *deflater = deflater_new();
    back_end_start(&deflater->back_end, WRAP_IN_GZIP);
    deflater->filter = (struct output_filter){write_gzip, release_gzip};
    output->filter = &deflater->filter;
}

void deflate_zlib(struct deflater *deflater, const void *bytes, size_t size, struct bytes *to)
{
    struct cursor input = cursor_over(bytes, size);
    back_end_start(&deflater->back_end, WRAP_IN_ZLIB);
    do
        bytes_add(to, deflater->out, advance(deflater, &input, true));
    while (!deflater->has_ended);
}

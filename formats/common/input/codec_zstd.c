#include <zstd.h>
#include <zstd_errors.h>

#include "formats/common/input/codec.h"

struct zstd {
    ZSTD_DCtx *context;
    bool is_in_frame;
};

/* pzstd begins with a frame that decoders skip. */
static bool recognises(const char *head, size_t size)
{
    uint32_t magic = size >= sizeof magic ? load_le32((const uint8_t *)head) : 0;
    return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* Large traces are often packed with --long=31, whose window is past the library's default limit. */
static void *start(void)
{
    struct zstd *zstd = memory_zeroed(1, sizeof *zstd);
    zstd->context = memory_checked(ZSTD_createDCtx());
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return zstd;
}

static bool advance(void *state, struct packed_file *file, struct room *room)
{
    struct zstd *zstd = state;
    bool has_input = packed_fill(file, 1);
    if (!has_input && !zstd->is_in_frame)
        return false;
    ZSTD_inBuffer in = {file->unread.at, cursor_left(&file->unread), 0};
    ZSTD_outBuffer out = {room->at, (size_t)(room->end - room->at), 0};
    size_t result = ZSTD_decompressStream(zstd->context, &out, &in);
    file->unread.at += in.pos;
    room->at += out.pos;
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_checked(NULL);
    if (ZSTD_isError(result))
        return packed_fail(file, "zstd", "damaged");
    zstd->is_in_frame = result != 0;
    return has_input || out.pos > 0 || !zstd->is_in_frame || packed_fail(file, "zstd", "cut short");
}

static void release(void *state)
{
    struct zstd *zstd = state;
    ZSTD_freeDCtx(zstd->context);
    free(zstd);
}

const struct codec codec_zstd = {recognises, start, advance, release};

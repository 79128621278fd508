/* Decompresses gzip and zlib streams with zlib, or with the faster ISA-L if the build has it. */
#include "formats/common/input/codec.h"
#include "optional_libraries.h"

enum progress { MEMBER_GOES_ON, MEMBER_ENDED, MEMBER_DAMAGED };

#if HAVE_LIBISAL
#include <isa-l/igzip_lib.h>

struct gzip {
    struct inflate_state state;
    bool is_in_member, is_zlib;
};

static void *start(void)
{
    struct gzip *gzip = memory_zeroed(1, sizeof *gzip);
    isal_inflate_init(&gzip->state);
    return gzip;
}

static void release(void *state)
{
    free(state);
}

/* ISA-L 2.30 forgets a header's flags between calls, so it must get all of the header in one. */
static void start_member(struct gzip *gzip, struct packed_file *file)
{
    enum { HEADER_ROOM = 4096 };
    packed_fill(file, HEADER_ROOM);
    isal_inflate_reset(&gzip->state);
    gzip->state.crc_flag = gzip->is_zlib ? ISAL_ZLIB : ISAL_GZIP;
}

static enum progress inflate_some(struct gzip *gzip, struct cursor *packed, struct room *room)
{
    struct inflate_state *state = &gzip->state;
    state->next_in = (uint8_t *)packed->at;
    state->avail_in = (uint32_t)cursor_left(packed);
    state->next_out = room->at;
    state->avail_out = (uint32_t)(room->end - room->at);
    int result = isal_inflate(state);
    packed->at = packed->end - state->avail_in;
    room->at = room->end - state->avail_out;
    if (result != ISAL_DECOMP_OK)
        return MEMBER_DAMAGED;
    return state->block_state == ISAL_BLOCK_FINISH ? MEMBER_ENDED : MEMBER_GOES_ON;
}

#else
#define ZLIB_CONST
#include <zlib.h>

struct gzip {
    z_stream state;
    bool is_in_member, is_zlib;
};

static void *start(void)
{
    enum { EITHER_WRAPPER = 32 };
    struct gzip *gzip = memory_zeroed(1, sizeof *gzip);
    return memory_checked(inflateInit2(&gzip->state, MAX_WBITS + EITHER_WRAPPER) == Z_OK ? gzip : NULL);
}

static void release(void *state)
{
    struct gzip *gzip = state;
    inflateEnd(&gzip->state);
    free(gzip);
}

static void start_member(struct gzip *gzip, struct packed_file *file)
{
    (void)file;
    inflateReset(&gzip->state);
}

static enum progress inflate_some(struct gzip *gzip, struct cursor *packed, struct room *room)
{
    z_stream *state = &gzip->state;
    state->next_in = packed->at;
    state->avail_in = (uInt)cursor_left(packed);
    state->next_out = room->at;
    state->avail_out = (uInt)(room->end - room->at);
    int result = inflate(state, Z_NO_FLUSH);
    packed->at = state->next_in;
    room->at = state->next_out;
    if (result == Z_MEM_ERROR)
        memory_checked(NULL);
    if (result == Z_STREAM_END)
        return MEMBER_ENDED;
    return result == Z_OK || result == Z_BUF_ERROR ? MEMBER_GOES_ON : MEMBER_DAMAGED;
}
#endif

static bool recognises(const char *head, size_t size)
{
    return size >= 2 && memcmp(head, "\x1f\x8b", 2) == 0;
}

/* A file may hold several members, and zeros after them. Returns false if no member follows. */
static bool find_member(struct packed_file *file)
{
    for (; packed_fill(file, 1); file->unread.at++)
        if (*file->unread.at != 0)
            return true;
    return false;
}

static bool advance(void *state, struct packed_file *file, struct room *room)
{
    struct gzip *gzip = state;
    if (!gzip->is_in_member) {
        if (!find_member(file))
            return false;
        start_member(gzip, file);
    }
    bool has_input = packed_fill(file, 1);
    const uint8_t *before = room->at;
    enum progress progress = inflate_some(gzip, &file->unread, room);
    if (progress == MEMBER_DAMAGED)
        return packed_fail(file, "gzip", "damaged");
    gzip->is_in_member = progress == MEMBER_GOES_ON;
    return has_input || room->at > before || !gzip->is_in_member || packed_fail(file, "gzip", "cut short");
}

static void *start_zlib(void)
{
    struct gzip *gzip = start();
    gzip->is_zlib = true;
    return gzip;
}

const struct codec codec_gzip = {recognises, start, advance, release};
const struct codec codec_zlib = {NULL, start_zlib, advance, release};

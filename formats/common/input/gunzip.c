#include "formats/common/input/gunzip.h"

#include <isa-l/igzip_lib.h>

#include "base/files/file.h"
#include "base/memory.h"
#include "engine/ahead.h"

enum { RING_CHUNKS = 8, HEADER_ROOM = 4096 };

struct chunk {
    size_t size;
    uint8_t bytes[GUNZIP_CHUNK];
};

struct gunzip {
    int descriptor;
    const char *name;
    struct inflate_state state;
    uint64_t packed_size; /* read so far */
    uint8_t *packed;
    struct fault fault; /* belongs to the reader once it has seen the last chunk */

    struct chunk *ring;
    struct ahead *ahead;
};

bool gunzip_has_magic(const char *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* False at the end of the file. */
static bool refill(struct gunzip *gunzip)
{
    if (gunzip->state.avail_in)
        return true;
    ssize_t got = file_read(gunzip->descriptor, gunzip->packed, 1, GUNZIP_CHUNK);
    if (got < 0)
        return fail_errno(&gunzip->fault, gunzip->name);
    gunzip->state.next_in = gunzip->packed;
    gunzip->state.avail_in = (uint32_t)got;
    gunzip->packed_size += (uint64_t)got;
    return got > 0;
}

/* ISA-L 2.30 forgets a header's flags between calls, so it must get all of the header in one. */
static bool load_header(struct gunzip *gunzip)
{
    struct inflate_state *state = &gunzip->state;
    size_t held = state->avail_in;
    if (held >= HEADER_ROOM)
        return true;
    state->next_in = memmove(gunzip->packed, state->next_in, held);
    ssize_t got =
        file_read(gunzip->descriptor, gunzip->packed + held, HEADER_ROOM - held, GUNZIP_CHUNK - held);
    if (got < 0)
        return fail_errno(&gunzip->fault, gunzip->name);
    state->avail_in += (uint32_t)got;
    gunzip->packed_size += (uint64_t)got;
    return true;
}

/* A file may hold several members, and zeros after them. False if no member follows. */
static bool start_next_member(struct gunzip *gunzip)
{
    struct inflate_state *state = &gunzip->state;
    for (; refill(gunzip); state->next_in++, state->avail_in--) {
        if (*state->next_in != 0) {
            isal_inflate_reset(state);
            state->crc_flag = ISAL_GZIP;
            return load_header(gunzip);
        }
    }
    return false;
}

/* False once nothing more can come. */
static bool inflate_some(struct gunzip *gunzip)
{
    struct inflate_state *state = &gunzip->state;
    if (state->block_state == ISAL_BLOCK_FINISH && !start_next_member(gunzip))
        return false;
    bool has_input = refill(gunzip);
    uint32_t room = state->avail_out;
    int result = isal_inflate(state);
    uint64_t offset = gunzip->packed_size - state->avail_in;
    if (result != ISAL_DECOMP_OK)
        return fail_at_byte(&gunzip->fault, gunzip->name, offset, "the gzip data is damaged%s",
                            result == ISAL_INCORRECT_CHECKSUM ? ": wrong checksum" : "");
    if (!has_input && state->avail_out == room && state->block_state != ISAL_BLOCK_FINISH)
        return fail_at_byte(&gunzip->fault, gunzip->name, offset, "the gzip data is cut short");
    return true;
}

static bool make_chunk(void *context, size_t slot)
{
    struct gunzip *gunzip = context;
    struct chunk *chunk = &gunzip->ring[slot];
    gunzip->state.next_out = chunk->bytes;
    gunzip->state.avail_out = GUNZIP_CHUNK;
    bool goes_on = true;
    while (goes_on && gunzip->state.avail_out)
        goes_on = inflate_some(gunzip);
    chunk->size = GUNZIP_CHUNK - gunzip->state.avail_out;
    return goes_on;
}

struct gunzip *gunzip_new(int descriptor, const char *name, const char *head, size_t head_size)
{
    struct gunzip *gunzip = memory_zeroed(1, sizeof *gunzip);
    gunzip->descriptor = descriptor;
    gunzip->name = name;
    gunzip->ring = memory_resize(NULL, RING_CHUNKS, sizeof *gunzip->ring);
    gunzip->packed = memcpy(memory_resize(NULL, GUNZIP_CHUNK, 1), head, head_size);
    gunzip->packed_size = head_size;
    isal_inflate_init(&gunzip->state);
    gunzip->state.block_state = ISAL_BLOCK_FINISH; /* the first member starts like any other */
    gunzip->state.next_in = gunzip->packed;
    gunzip->state.avail_in = (uint32_t)head_size;
    gunzip->ahead = ahead_new(RING_CHUNKS, true, make_chunk, gunzip);
    return gunzip;
}

enum step gunzip_next(struct gunzip *gunzip, char *to, size_t *size, struct fault *fault)
{
    size_t slot;
    *size = ahead_next(gunzip->ahead, &slot) ? gunzip->ring[slot].size : 0;
    if (*size) {
        memcpy(to, gunzip->ring[slot].bytes, *size);
        return STEP_ITEM;
    }
    return fault_forward(fault, &gunzip->fault) ? STEP_END : STEP_FAILED;
}

void gunzip_free(struct gunzip *gunzip)
{
    if (!gunzip)
        return;
    ahead_free(gunzip->ahead);
    free(gunzip->packed);
    free(gunzip->ring);
    free(gunzip);
}

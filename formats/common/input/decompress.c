#include "formats/common/input/decompress.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "engine/producer.h"
#include "formats/common/input/codec.h"
#include "optional_libraries.h"

enum { RING_CHUNKS = 8 };

static const struct codec *const codecs[] = {
    &codec_gzip,
    &codec_zstd,
#if HAVE_LIBARCHIVE
    &codec_xz_or_bzip2,
#endif
};

struct chunk {
    size_t size;
    uint8_t bytes[DECOMPRESS_CHUNK];
};

struct decompressor {
    /* The reading thread may look at the file's fault only after it has taken the last chunk. */
    struct packed_file file;
    const struct codec *codec;
    void *state;
    struct chunk *ring;
    struct producer *producer;
};

bool packed_fill(struct packed_file *file, size_t wanted)
{
    size_t held = cursor_left(&file->unread);
    if (held >= wanted || file->descriptor < 0)
        return held > 0;
    memmove(file->buffer, file->unread.at, held);
    ssize_t got = file_read(file->descriptor, file->buffer + held, wanted - held, DECOMPRESS_CHUNK - held);
    if (got < 0) {
        fault_set_errno(&file->fault, file->name);
        got = 0;
    }
    file->size_read += (uint64_t)got;
    file->unread = cursor_over(file->buffer, held + (size_t)got);
    return cursor_left(&file->unread) > 0;
}

bool packed_fail(struct packed_file *file, const char *compression, const char *problem)
{
    return fail_at_byte(&file->fault, file->name, file->size_read - cursor_left(&file->unread),
                        "the %s data is %s", compression, problem);
}

static bool make_chunk(void *context, size_t slot)
{
    struct decompressor *decompressor = context;
    struct chunk *chunk = &decompressor->ring[slot];
    struct room room = {chunk->bytes, chunk->bytes + sizeof chunk->bytes};
    bool goes_on = true;
    while (goes_on && room.at < room.end)
        goes_on = decompressor->codec->advance(decompressor->state, &decompressor->file, &room);
    chunk->size = (size_t)(room.at - chunk->bytes);
    return goes_on;
}

static const struct codec *codec_for(const char *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i]->recognises(head, size))
            return codecs[i];
    return NULL;
}

struct decompressor *decompressor_new(int descriptor, const char *name, const char *head, size_t head_size)
{
    const struct codec *codec = codec_for(head, head_size);
    if (!codec)
        return NULL;
    struct decompressor *decompressor = memory_zeroed(1, sizeof *decompressor);
    struct packed_file *file = &decompressor->file;
    file->descriptor = descriptor;
    file->name = name;
    file->buffer = memcpy(memory_resize(NULL, DECOMPRESS_CHUNK, 1), head, head_size);
    file->unread = cursor_over(file->buffer, head_size);
    file->size_read = head_size;
    decompressor->codec = codec;
    decompressor->state = codec->start();
    decompressor->ring = memory_resize(NULL, RING_CHUNKS, sizeof *decompressor->ring);
    decompressor->producer = producer_new(RING_CHUNKS, true, make_chunk, decompressor);
    return decompressor;
}

enum step decompressor_next(struct decompressor *decompressor, char *to, size_t *size, struct fault *fault)
{
    size_t slot;
    *size = producer_next(decompressor->producer, &slot) ? decompressor->ring[slot].size : 0;
    if (*size) {
        memcpy(to, decompressor->ring[slot].bytes, *size);
        return STEP_ITEM;
    }
    return fault_forward(fault, &decompressor->file.fault) ? STEP_END : STEP_FAILED;
}

void decompressor_free(struct decompressor *decompressor)
{
    if (!decompressor)
        return;
    producer_free(decompressor->producer);
    decompressor->codec->release(decompressor->state);
    free(decompressor->file.buffer);
    free(decompressor->ring);
    free(decompressor);
}

bool decompress_whole(enum compression compression, struct cursor packed, size_t limit, struct bytes *to)
{
    const struct codec *codec = compression == COMPRESSION_ZSTD ? &codec_zstd : &codec_zlib;
    struct packed_file file = {.unread = packed, .name = "", .descriptor = -1};
    void *state = codec->start();
    to->count = 0;
    for (bool goes_on = true; goes_on && to->count <= limit;) {
        uint8_t *start = bytes_room(to, DECOMPRESS_CHUNK);
        struct room room = {start, start + DECOMPRESS_CHUNK};
        goes_on = codec->advance(state, &file, &room);
        bytes_end_at(to, room.at);
    }
    codec->release(state);
    return file.fault.kind == FAULT_NONE && to->count <= limit;
}

#include "evt/prefetch.h"

#include <errno.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "engine/ahead.h"
#include "engine/parallel.h"

enum { SLOTS = 8, READ_AHEAD = 128 << 10, WORTH_A_THREAD = 256 << 10 };

/* Small blocks change threads several at a time, as waking one takes longer than decoding them. */
enum { BLOCKS_PER_SLOT = 8, WORTH_A_SLOT = 8 << 10 };

struct slot {
    struct fetched blocks[BLOCKS_PER_SLOT];
    size_t count;
};

struct prefetch {
    int descriptor;
    const char *name;
    const struct evt_reader_options *options;

    /* The fetching thread's. */
    struct bytes buffer; /* read from the file, and not yet taken */
    size_t position;
    uint64_t offset;
    uint32_t serial;
    struct bytes compressed;
    ZSTD_DCtx *decompressor;

    bool is_threaded;
    struct ahead *ahead;
    struct slot slots[SLOTS];
    struct fetched *next, *end; /* the reader's: what is left of its slot */
};

ssize_t prefetch_read(int descriptor, const struct evt_reader_options *options, void *bytes, size_t needed,
                      size_t room)
{
    size_t done = 0;
    do {
        ssize_t got = file_read(descriptor, (char *)bytes + done, needed - done, room - done);
        if (got < 0)
            return got;
        done += (size_t)got;
    } while (done < needed && options->await_more && options->await_more(options->context));
    return (ssize_t)done;
}

/* Reads through a buffer that holds several blocks, as each read from a pipe may cost a change of process. */
static ssize_t take(struct prefetch *prefetch, uint8_t *to, size_t size)
{
    struct bytes *buffer = &prefetch->buffer;
    size_t done = 0;
    while (done < size) {
        if (prefetch->position == buffer->count) {
            ssize_t got =
                prefetch_read(prefetch->descriptor, prefetch->options, buffer->items, 1, READ_AHEAD);
            if (got <= 0)
                return got < 0 ? got : (ssize_t)done;
            buffer->count = (size_t)got;
            prefetch->position = 0;
        }
        size_t part = min_size(size - done, buffer->count - prefetch->position);
        memcpy(to + done, buffer->items + prefetch->position, part);
        prefetch->position += part;
        prefetch->offset += part;
        done += part;
    }
    return (ssize_t)done;
}

static bool take_exactly(struct prefetch *prefetch, uint8_t *to, size_t size, struct fault *fault)
{
    ssize_t got = take(prefetch, to, size);
    if (got < 0)
        return fail_at_byte(fault, prefetch->name, prefetch->offset, "%s", strerror(errno));
    return (size_t)got == size ||
           fail_at_byte(
               fault, prefetch->name, prefetch->offset,
               "the stream ends without its end mark: it was cut, or the program that wrote it failed");
}

static bool reject(const struct prefetch *prefetch, struct fetched *fetched, const char *problem)
{
    return fail_at_byte(&fetched->fault, prefetch->name, fetched->offset, "damaged stream: %s", problem);
}

static bool fetch_header(struct prefetch *prefetch, struct fetched *fetched)
{
    const struct frame_header *header = &fetched->header;
    uint8_t packed[FRAME_HEADER_SIZE];
    fetched->offset = prefetch->offset;
    if (!take_exactly(prefetch, packed, sizeof packed, &fetched->fault))
        return false;
    if (!frame_unpack_header(packed, &fetched->header))
        return reject(prefetch, fetched, "the checksum of a block's header is wrong");
    if (header->serial != prefetch->serial++)
        return reject(prefetch, fetched, "a block is missing or out of place");
    if (header->size > EVT_BLOCK_MAX_SIZE || header->stored_size > header->size ||
        (!(header->flags & FRAME_COMPRESSED) && header->stored_size != header->size))
        return reject(prefetch, fetched, "a block's size is out of range");
    return true;
}

static bool fetch_payload(struct prefetch *prefetch, struct fetched *fetched)
{
    const struct frame_header *header = &fetched->header;
    bool is_compressed = header->flags & FRAME_COMPRESSED;
    uint8_t *payload = array_reserve(&fetched->payload, header->size + CODEC_PADDING);
    uint8_t *stored = is_compressed ? array_reserve(&prefetch->compressed, header->stored_size) : payload;
    fetched->payload.count = header->size;
    memset(payload + header->size, 0, CODEC_PADDING);
    if (!take_exactly(prefetch, stored, header->stored_size, &fetched->fault))
        return false;
    if (hash_bytes(stored, header->stored_size) != header->checksum)
        return reject(prefetch, fetched, "the checksum of a block is wrong");
    if (!is_compressed)
        return true;
    if (!prefetch->decompressor)
        prefetch->decompressor = memory_checked(ZSTD_createDCtx());
    size_t size =
        ZSTD_decompressDCtx(prefetch->decompressor, payload, header->size, stored, header->stored_size);
    return size == header->size || reject(prefetch, fetched, "a block does not decompress");
}

/* Streams that were joined with cat would otherwise lose all but the first, in silence. */
static void expect_end_of_file(struct prefetch *prefetch, struct fetched *fetched)
{
    uint64_t offset = prefetch->offset;
    uint8_t byte;
    if (!prefetch->options->await_more && take(prefetch, &byte, 1) != 0)
        fault_set_at(&fetched->fault, prefetch->name, "byte", offset,
                     "data follows the end mark; evt-merge joins streams");
}

/* False if nothing follows. */
static bool fetch(struct prefetch *prefetch, struct fetched *fetched)
{
    if (!fetch_header(prefetch, fetched) || !fetch_payload(prefetch, fetched))
        return false;
    if (fetched->header.type == FRAME_END) {
        expect_end_of_file(prefetch, fetched);
        return false;
    }
    if (fetched->header.type != FRAME_RECORDS)
        return true;
    const char *problem =
        decode_block(&fetched->decoder, fetched->payload.items, fetched->payload.count, &fetched->block);
    fetched->block.last = fetched->header.flags & FRAME_LAST;
    return !problem || reject(prefetch, fetched, problem);
}

/* Without a thread one slot serves, and stays in the cache. */
static struct slot *slot_numbered(struct prefetch *prefetch, size_t number)
{
    return &prefetch->slots[prefetch->is_threaded ? number : 0];
}

static bool fill_slot(void *context, size_t number)
{
    struct prefetch *prefetch = context;
    struct slot *slot = slot_numbered(prefetch, number);
    slot->count = 1;
    if (!prefetch->is_threaded)
        return fetch(prefetch, slot->blocks);
    for (size_t size = 0;; slot->count++) {
        struct fetched *fetched = &slot->blocks[slot->count - 1];
        ahead_reclaim(&fetched->block.records);
        ahead_reclaim(&fetched->block.details);
        bool goes_on = fetch(prefetch, fetched);
        size += fetched->header.size;
        if (!goes_on || size >= WORTH_A_SLOT || slot->count == BLOCKS_PER_SLOT)
            return goes_on;
    }
}

/* On a pipe the other stages keep the processors busy already, and a second thread only adds hand-overs.
 * It could also wait there for ever, as it could on a growing file. */
static bool wants_thread(int descriptor, const struct evt_reader_options *options)
{
    struct stat status;
    return !options->await_more && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > WORTH_A_THREAD && parallel_cpus() > 1;
}

struct prefetch *prefetch_start(int descriptor, const char *name, const struct evt_reader_options *options)
{
    struct prefetch *prefetch = memory_zeroed(1, sizeof *prefetch);
    prefetch->descriptor = descriptor;
    prefetch->name = name;
    prefetch->options = options;
    prefetch->offset = STREAM_HEADER_SIZE;
    array_reserve(&prefetch->buffer, READ_AHEAD);
    prefetch->is_threaded = wants_thread(descriptor, options);
    prefetch->ahead = ahead_new(SLOTS, prefetch->is_threaded, fill_slot, prefetch);
    return prefetch;
}

struct fetched *prefetch_next(struct prefetch *prefetch)
{
    if (prefetch->next == prefetch->end) {
        size_t number;
        ahead_next(prefetch->ahead, &number);
        struct slot *slot = slot_numbered(prefetch, number);
        prefetch->next = slot->blocks;
        prefetch->end = slot->blocks + slot->count;
    }
    return prefetch->next++;
}

void prefetch_stop(struct prefetch *prefetch)
{
    if (!prefetch)
        return;
    ahead_free(prefetch->ahead);
    for (size_t i = 0; i < (size_t)SLOTS * BLOCKS_PER_SLOT; i++) {
        struct fetched *fetched = &prefetch->slots[i / BLOCKS_PER_SLOT].blocks[i % BLOCKS_PER_SLOT];
        array_free(&fetched->payload);
        evt_block_free(&fetched->block);
        decoder_free(&fetched->decoder);
    }
    array_free(&prefetch->buffer);
    array_free(&prefetch->compressed);
    ZSTD_freeDCtx(prefetch->decompressor);
    free(prefetch);
}

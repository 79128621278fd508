#include "evt/spool.h"

#include <unistd.h>

#include "base/files/file.h"

enum { HELD_IN_MEMORY = 1 << 20 };

struct spooled {
    uint64_t offset;
    uint32_t size, location;
    bool last;
};

struct evt_spool {
    ARRAY(struct spooled) index;
    size_t next;
    int descriptor;
    uint64_t file_size;
    struct bytes recent; /* the blocks after those in the file */
    struct encoder encoder;
    struct spool_reader reader;
};

struct evt_spool *evt_spool_new(void)
{
    struct evt_spool *spool = memory_zeroed(1, sizeof *spool);
    spool->descriptor = -1;
    return spool;
}

static bool move_to_file(struct evt_spool *spool, struct fault *fault)
{
    if (spool->descriptor < 0 && !scratch_open(&spool->descriptor, fault))
        return false;
    if (!file_write(spool->descriptor, spool->recent.items, spool->recent.count))
        return scratch_failed(fault);
    spool->file_size += spool->recent.count;
    spool->recent.count = 0;
    return true;
}

bool evt_spool_add(struct evt_spool *spool, const struct evt_block *block, struct fault *fault)
{
    if (!encode_block(&spool->encoder, block))
        return failf(fault, "time runs backwards, or is out of range");
    const struct bytes *payload = &spool->encoder.payload;
    *array_push(&spool->index) = (struct spooled){.offset = spool->file_size + spool->recent.count,
                                                  .size = (uint32_t)payload->count,
                                                  .location = block->location,
                                                  .last = block->last};
    bytes_add(&spool->recent, payload->items, payload->count);
    return spool->recent.count < HELD_IN_MEMORY || move_to_file(spool, fault);
}

static bool load(const struct evt_spool *spool, const struct spooled *spooled, struct spool_reader *reader,
                 struct fault *fault)
{
    uint8_t *payload = array_reserve(&reader->payload, spooled->size + CODEC_PADDING);
    memset(payload + spooled->size, 0, CODEC_PADDING);
    if (spooled->offset >= spool->file_size)
        memcpy(payload, spool->recent.items + (spooled->offset - spool->file_size), spooled->size);
    else if (!file_read_at(spool->descriptor, payload, spooled->size, spooled->offset))
        return scratch_failed(fault);
    const char *problem = decode_block(&reader->decoder, payload, spooled->size, &reader->block);
    reader->block.location = spooled->location;
    reader->block.last = spooled->last;
    return !problem || failf(fault, "%s: temporary file: %s", scratch_folder(), problem);
}

size_t evt_spool_count(const struct evt_spool *spool)
{
    return spool->index.count;
}

struct evt_block *evt_spool_get(struct evt_spool *spool, size_t number, struct fault *fault)
{
    return evt_spool_read(spool, number, &spool->reader, fault);
}

struct evt_block *evt_spool_read(const struct evt_spool *spool, size_t number, struct spool_reader *reader,
                                 struct fault *fault)
{
    return load(spool, &spool->index.items[number], reader, fault) ? &reader->block : NULL;
}

void spool_reader_free(struct spool_reader *reader)
{
    decoder_free(&reader->decoder);
    array_free(&reader->payload);
    evt_block_free(&reader->block);
}

enum step evt_spool_next(struct evt_spool *spool, struct evt_block **block, struct fault *fault)
{
    if (spool->next == spool->index.count)
        return STEP_END;
    *block = evt_spool_get(spool, spool->next++, fault);
    return *block ? STEP_ITEM : STEP_FAILED;
}

void evt_spool_free(struct evt_spool *spool)
{
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    array_free(&spool->index);
    array_free(&spool->recent);
    encoder_free(&spool->encoder);
    spool_reader_free(&spool->reader);
    free(spool);
}

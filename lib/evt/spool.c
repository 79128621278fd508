#include "evt/spool.h"

#include "base/files/file.h"
#include "spill/hoard.h"

enum { HELD_IN_MEMORY = 1 << 20 };

struct spooled {
    struct spill_extent extent;
    uint32_t location;
    bool last;
};

struct evt_spool {
    ARRAY(struct spooled) index;
    size_t next;
    struct hoard payloads;
    struct encoder encoder;
    struct spool_reader reader;
};

struct evt_spool *evt_spool_new(void)
{
    struct evt_spool *spool = memory_zeroed(1, sizeof *spool);
    spool->payloads.memory = HELD_IN_MEMORY;
    return spool;
}

bool evt_spool_add(struct evt_spool *spool, const struct evt_block *block, struct fault *fault)
{
    if (!encode_block(&spool->encoder, block))
        return failf(fault, "time runs backwards, or is out of range");
    struct spooled *spooled = array_push(&spool->index);
    *spooled = (struct spooled){.location = block->location, .last = block->last};
    return hoard_add(&spool->payloads, &spool->encoder.payload, &spooled->extent, fault);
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
    const struct spooled *spooled = &spool->index.items[number];
    uint8_t *payload = array_reserve(&reader->payload, spooled->extent.size + CODEC_PADDING);
    memset(payload + spooled->extent.size, 0, CODEC_PADDING);
    if (!hoard_read(&spool->payloads, spooled->extent, payload, fault))
        return NULL;
    const char *problem = decode_block(&reader->decoder, payload, spooled->extent.size, &reader->block);
    reader->block.location = spooled->location;
    reader->block.last = spooled->last;
    return !problem || failf(fault, "%s: temporary file: %s", scratch_folder(), problem) ? &reader->block
                                                                                         : NULL;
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
    array_free(&spool->index);
    hoard_free(&spool->payloads);
    encoder_free(&spool->encoder);
    spool_reader_free(&spool->reader);
    free(spool);
}

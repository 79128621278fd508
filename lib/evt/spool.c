#include "evt/spool.h"

#include <unistd.h>

#include "base/files/file.h"
#include "evt/codec.h"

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
    struct decoder decoder;
    struct bytes payload;
    struct evt_block block;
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

static int compare_spooled(const void *first, const void *second, void *locations)
{
    const struct evt_location *all = locations;
    const struct spooled *a = first;
    const struct spooled *b = second;
    if (a->location == b->location)
        return COMPARE(a->offset, b->offset);
    int order = evt_compare_locations(&all[a->location], &all[b->location]);
    return order ? order : COMPARE(a->location, b->location);
}

void evt_spool_sort(struct evt_spool *spool, const struct evt_trace *trace)
{
    if (spool->index.count)
        qsort_r(spool->index.items, spool->index.count, sizeof *spool->index.items, compare_spooled,
                trace->locations.items);
}

static bool load(struct evt_spool *spool, const struct spooled *spooled, struct fault *fault)
{
    uint8_t *payload = array_reserve(&spool->payload, spooled->size + CODEC_PADDING);
    memset(payload + spooled->size, 0, CODEC_PADDING);
    if (spooled->offset >= spool->file_size)
        memcpy(payload, spool->recent.items + (spooled->offset - spool->file_size), spooled->size);
    else if (!file_read_at(spool->descriptor, payload, spooled->size, spooled->offset))
        return scratch_failed(fault);
    const char *problem = decode_block(&spool->decoder, payload, spooled->size, &spool->block);
    spool->block.location = spooled->location;
    spool->block.last = spooled->last;
    return !problem || failf(fault, "%s: temporary file: %s", scratch_folder(), problem);
}

size_t evt_spool_count(const struct evt_spool *spool)
{
    return spool->index.count;
}

struct evt_block *evt_spool_get(struct evt_spool *spool, size_t number, struct fault *fault)
{
    return load(spool, &spool->index.items[number], fault) ? &spool->block : NULL;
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
    decoder_free(&spool->decoder);
    array_free(&spool->payload);
    evt_block_free(&spool->block);
    free(spool);
}

#include "tests/support/stored_blocks.h"

#include "base/hash.h"

struct stored_blocks stored_blocks_split(const struct bytes *stream)
{
    struct stored_blocks blocks = {0};
    for (size_t offset = STREAM_HEADER_SIZE; offset < stream->count;) {
        struct stored_block *block = array_push(&blocks.list);
        frame_unpack_header(stream->items + offset, &block->header);
        bytes_add(&block->payload, stream->items + offset + FRAME_HEADER_SIZE, block->header.size);
        offset += FRAME_HEADER_SIZE + block->header.size;
    }
    return blocks;
}

void stored_blocks_write(const struct stored_blocks *blocks, struct output *output)
{
    uint8_t start[STREAM_HEADER_SIZE] = FRAME_MAGIC;
    store_le32(start + MAGIC_SIZE, FRAME_VERSION);
    output_write(output, start, sizeof start);
    for (uint32_t i = 0; i < blocks->list.count; i++) {
        const struct bytes *payload = &blocks->list.items[i].payload;
        struct frame_header header = blocks->list.items[i].header;
        header.serial = i;
        header.size = header.stored_size = (uint32_t)payload->count;
        header.checksum = hash_bytes(payload->items, payload->count);
        uint8_t packed[FRAME_HEADER_SIZE];
        frame_pack_header(&header, packed);
        output_write(output, packed, sizeof packed);
        if (payload->count)
            output_write(output, payload->items, payload->count);
    }
}

void stored_blocks_free(struct stored_blocks *blocks)
{
    for (size_t i = 0; i < blocks->list.count; i++)
        array_free(&blocks->list.items[i].payload);
    array_free(&blocks->list);
}

#include "evt/parked.h"

static size_t payload_size(const struct parked_block *parked)
{
    return parked->column_ends[CODEC_COLUMNS - 1];
}

bool evt_park_block(struct encoder *encoder, const struct evt_block *block, struct bytes *to)
{
    if (!encode_block(encoder, block))
        return false;
    struct block_summary summary;
    summarise_block(&summary, block, &encoder->contents);
    struct parked_block parked;
    memset(&parked, 0, sizeof parked); /* its padding may be written to a file too */
    parked.location = block->location;
    parked.records = summary.records;
    parked.is_last = block->last;
    memcpy(parked.column_ends, encoder->column_ends, sizeof parked.column_ends);
    bytes_add(to, &parked, sizeof parked);
    bytes_add(to, encoder->payload.items, encoder->payload.count);
    summary_write_section(&summary, to);
    return true;
}

struct parked_block evt_next_parked(struct cursor *from)
{
    struct parked_block parked;
    memcpy(&parked, cursor_take(from, sizeof parked).at, sizeof parked);
    parked.payload = cursor_take(from, payload_size(&parked)).at;
    parked.summary = codec_take_section(from);
    return parked;
}

/* Only the first time has to change, because the others are stored as steps from it. It follows the counts,
 * the dictionary and the ops. */
static struct cursor find_first_time(const struct parked_block *parked)
{
    struct cursor rest =
        cursor_over(parked->payload + CODEC_SECTION_HEADER, payload_size(parked) - CODEC_SECTION_HEADER);
    uint64_t count = cursor_varint(&rest), ops = cursor_varint(&rest);
    for (uint64_t i = 0; i < 2 * ops; i++)
        cursor_varint(&rest);
    rest.at += ops > CODEC_NARROW_OPS ? 2 * count : count;
    return rest;
}

bool evt_shift_parked(const struct parked_block *parked, int64_t offset, struct encoder *encoder,
                      struct block_summary *summary)
{
    if (!summary_read(summary, parked->summary, parked->records, &encoder->contents.edges))
        return false;
    memcpy(encoder->column_ends, parked->column_ends, sizeof encoder->column_ends);

    struct bytes *payload = &encoder->payload;
    payload->count = 0;
    if (summary->records == 0) {
        bytes_add(payload, parked->payload, payload_size(parked));
        return true;
    }
    summary->span = (struct evt_span){summary->span.start + offset, summary->span.end + offset};
    struct cursor rest = find_first_time(parked);
    bytes_add(payload, parked->payload, (size_t)(rest.at - parked->payload));
    bytes_add_varint(payload, zigzag(summary->span.start));
    cursor_varint(&rest);
    bytes_add(payload, rest.at, cursor_left(&rest));

    for (size_t column = 1; column < CODEC_COLUMNS; column++)
        encoder->column_ends[column] += payload->count - payload_size(parked);
    store_le32(payload->items, (uint32_t)(encoder->column_ends[1] - CODEC_SECTION_HEADER));
    return evt_span_is_valid(summary->span);
}

const char *evt_decode_parked(struct decoder *decoder, const struct parked_block *parked,
                              struct evt_block *block)
{
    const char *problem = decode_block(decoder, parked->payload, payload_size(parked), block);
    block->location = parked->location;
    block->last = parked->is_last;
    return problem;
}

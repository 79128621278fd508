#include "evt/unpacker.h"

#include <zstd.h>

#include "base/hash.h"

static const uint64_t profile_kinds = EVT_KIND_BIT(EVT_ROW) | EVT_KIND_BIT(EVT_ROW_VALUE) |
                                      EVT_KIND_BIT(EVT_TRAFFIC) | EVT_KIND_BIT(EVT_STATISTIC);
static const uint64_t shared_kinds = EVT_KIND_BIT(EVT_ATTRIBUTE) | EVT_KIND_BIT(EVT_SKIPPED);

const char *unpack_payload(struct unpacker *unpacker, const struct frame_header *header,
                           const uint8_t **payload)
{
    const uint8_t *stored = *payload;
    if (hash_bytes(stored, header->stored_size) != header->checksum)
        return "the checksum of a block is wrong";
    if (!(header->flags & FRAME_COMPRESSED))
        return NULL;
    if (!unpacker->decompressor)
        unpacker->decompressor = memory_checked(ZSTD_createDCtx());
    uint8_t *plain = array_reserve(&unpacker->decompressed, header->size + CODEC_PADDING);
    memset(plain + header->size, 0, CODEC_PADDING);
    *payload = plain;
    size_t size =
        ZSTD_decompressDCtx(unpacker->decompressor, plain, header->size, stored, header->stored_size);
    return size == header->size ? NULL : "a block cannot be decompressed";
}

static const char *check_contents(const struct unpacker *unpacker, const struct defined *defined)
{
    for (enum evt_table table = EVT_NO_TABLE; table < EVT_TABLE_COUNT; table++)
        if (unpacker->decoder.table_needs[table] > defined->table_sizes[table])
            return "a record's subject is not defined";
    uint64_t kinds = unpacker->block.kinds & ~shared_kinds;
    if (kinds & (defined->is_profile ? ~profile_kinds : profile_kinds))
        return "records of a timeline and of a profile are mixed";
    const struct evt_block *block = &unpacker->block;
    if (unpacker->span && block->records.count &&
        (block->records.items[0].time < unpacker->span->start ||
         block->records.items[block->records.count - 1].time > unpacker->span->end))
        return "a record's time lies outside the span that the end mark gives";
    return NULL;
}

static const char *check_order(struct unpacker *unpacker)
{
    const struct evt_block *block = &unpacker->block;
    struct location_progress *progress = array_at(&unpacker->locations, block->location);
    if (progress->phase == LOCATION_ENDED)
        return "a location goes on after its last block";
    if (progress->phase == LOCATION_NOT_BEGUN) {
        *progress = (struct location_progress){.phase = LOCATION_UNDER_WAY, .last_time = INT64_MIN};
        unpacker->totals.open_locations++;
    }
    if (block->records.count) {
        if (block->records.items[0].time < progress->last_time)
            return "time runs backwards";
        progress->last_time = block->records.items[block->records.count - 1].time;
    }
    if (block->last) {
        progress->phase = LOCATION_ENDED;
        unpacker->totals.open_locations--;
    }
    return NULL;
}

static void describe_block(struct unpacker *unpacker, const struct packed_block *packed)
{
    struct location_progress *progress = &unpacker->locations.items[packed->location];
    unpacker->entry = index_describe(&progress->index, &packed->header, &unpacker->summary);
    progress->is_tangled |= (unpacker->entry.flags & INDEX_TANGLED) != 0;
    unpacker->totals.compressed_blocks += packed->header.flags & FRAME_COMPRESSED;
    unpacker->totals.entry_hashes += index_entry_hash(&unpacker->entry, packed->offset);
    frame_add_totals(&unpacker->totals.records,
                     &(struct frame_totals){unpacker->entry.records, unpacker->entry.span});
}

/* Tries to make a sketch of the block, and returns whether that serves as well as decoding it. It does so
 * before a window if no value of a counter or attribute is needed, and elsewhere if the matcher will not
 * change the block. */
static bool sketch_serves(struct unpacker *unpacker, const struct packed_block *packed,
                          const uint8_t *payload)
{
    const struct location_progress *progress = array_at(&unpacker->locations, packed->location);
    struct evt_block *block = &unpacker->block;
    if ((!packed->is_before_window && (unpacker->decoding != DECODE_SKETCH || progress->is_tangled)) ||
        !sketch_block(&unpacker->decoder, payload, packed->header.size, block))
        return false;
    if (packed->is_before_window)
        return !block->details.count && !(block->kinds & EVT_KIND_BIT(EVT_ATTRIBUTE));
    return index_nests_plainly(&progress->index, &unpacker->decoder.contents.edges,
                               packed->header.flags & FRAME_LAST);
}

const char *unpack_records(struct unpacker *unpacker, const struct packed_block *packed)
{
    struct evt_block *block = &unpacker->block;
    const uint8_t *payload = packed->payload;
    const char *problem = unpack_payload(unpacker, &packed->header, &payload);
    if (problem)
        return problem;
    unpacker->decoder.unwanted_kinds = unpacker->decoding == DECODE_WITHOUT_MESSAGES ? EVT_MESSAGE_KINDS : 0;
    bool is_sketch = sketch_serves(unpacker, packed, payload);
    if (!is_sketch && (problem = decode_block(&unpacker->decoder, payload, packed->header.size, block)))
        return problem;
    block->location = packed->location;
    block->last = packed->header.flags & FRAME_LAST;
    summarise_block(&unpacker->summary, block, &unpacker->decoder.contents);
    if ((problem = check_contents(unpacker, &packed->defined)) || (problem = check_order(unpacker)))
        return problem;
    if (!is_sketch && !summary_agrees(&unpacker->summary, unpacker->decoder.rest, &unpacker->due_summary))
        return "a block's summary does not describe its records";
    describe_block(unpacker, packed);
    for (size_t i = 0; block->kinds & EVT_KIND_BIT(EVT_SKIPPED) && i < block->records.count; i++)
        unpacker->totals.skipped_records += block->records.items[i].kind == EVT_SKIPPED;
    return NULL;
}

void unpacked_totals_add(struct unpacked_totals *sum, const struct unpacked_totals *part)
{
    frame_add_totals(&sum->records, &part->records);
    sum->skipped_records += part->skipped_records;
    sum->compressed_blocks += part->compressed_blocks;
    sum->entry_hashes += part->entry_hashes;
    sum->open_locations += part->open_locations;
}

void unpacker_free(struct unpacker *unpacker)
{
    for (size_t i = 0; i < unpacker->locations.count; i++)
        location_index_free(&unpacker->locations.items[i].index);
    array_free(&unpacker->locations);
    array_free(&unpacker->due_summary);
    evt_block_free(&unpacker->block);
    ZSTD_freeDCtx(unpacker->decompressor);
    array_free(&unpacker->decompressed);
    decoder_free(&unpacker->decoder);
    *unpacker = (struct unpacker){0};
}

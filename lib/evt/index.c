#include "evt/index.h"

#include "base/hash.h"

bool index_nests_plainly(const struct location_index *location, const struct call_edges *edges, bool is_last)
{
    size_t depth = location->open_regions.count, next = 0;
    for (; next < edges->count && !edges->items[next].opens; next++)
        if (!depth || location->open_regions.items[--depth] != edges->items[next].region)
            return false;
    for (; next < edges->count; next++, depth++)
        if (!edges->items[next].opens)
            return false;
    return !is_last || !depth;
}

struct index_entry index_plain_entry(const struct frame_header *header)
{
    return (struct index_entry){
        .type = header->type, .stored_size = header->stored_size, .checksum = (uint32_t)header->checksum};
}

static void follow_calls(struct location_index *location, const struct call_edges *edges,
                         struct index_entry *entry)
{
    size_t before = location->open_regions.count, depth = before, lowest = before, strays = 0;
    uint32_t *regions = array_reserve(&location->open_regions, before + edges->count);
    for (const struct call_edge *edge = edges->items, *end = edge + edges->count; edge < end; edge++) {
        if (edge->opens) {
            regions[depth++] = edge->region;
            continue;
        }
        strays += !depth;
        if (UNLIKELY(!depth || regions[--depth] != edge->region))
            entry->flags |= INDEX_TANGLED;
        lowest = min_size(lowest, depth);
    }
    location->open_regions.count = depth;
    entry->closes = (uint32_t)(before - lowest + strays);
    entry->opens = (uint32_t)(depth - lowest);
}

struct index_entry index_describe(struct location_index *location, const struct frame_header *header,
                                  const struct block_summary *summary)
{
    struct index_entry entry = index_plain_entry(header);
    entry.location = header->location;
    entry.flags = (header->flags & FRAME_LAST ? INDEX_LAST : 0) |
                  (summary->kinds & EVT_MESSAGE_KINDS ? INDEX_MESSAGES : 0) |
                  (summary->kinds & EVT_KIND_BIT(EVT_TASK_SWITCH) ? INDEX_TANGLED : 0);
    entry.records = summary->records;
    if (entry.records) {
        entry.span = summary->span;
        follow_calls(location, summary->edges, &entry);
    }
    for (uint32_t i = 0; i < summary->level_count; i++) {
        size_t bit = summary_find_level(location->levels.items, location->levels.count, summary->levels[i]);
        if (bit == location->levels.count && bit < INDEX_LEVEL_BITS - 1)
            *array_push(&location->levels) = summary->levels[i];
        entry.levels |= UINT64_C(1) << bit;
    }
    if (entry.flags & INDEX_LAST)
        location_index_free(location);
    return entry;
}

void location_index_free(struct location_index *location)
{
    array_free(&location->open_regions);
    array_free(&location->levels);
}

uint32_t index_entry_own_hash(const struct index_entry *entry)
{
    const uint64_t values[] = {entry->checksum,
                               entry->flags & ~(uint32_t)INDEX_TANGLED,
                               entry->records,
                               (uint64_t)entry->span.start,
                               (uint64_t)entry->span.end,
                               entry->closes,
                               entry->opens};
    return (uint32_t)hash_bytes(values, sizeof values);
}

uint64_t index_entry_hash(const struct index_entry *entry, uint64_t offset)
{
    const uint64_t values[] = {index_entry_own_hash(entry),
                               offset,
                               entry->type,
                               entry->stored_size,
                               entry->location,
                               entry->flags,
                               entry->levels};
    return hash_bytes(values, sizeof values);
}

void index_write_entry(struct bytes *payload, const struct index_entry *entry)
{
    const uint64_t values[] = {
        entry->type,
        entry->stored_size,
        entry->checksum,
        entry->location,
        entry->flags,
        entry->records,
        zigzag(entry->span.start),
        (uint64_t)(entry->span.end - entry->span.start),
        entry->closes,
        entry->opens,
        entry->levels,
    };
    /* The values take fewer than 128 bytes, so their size is a varint of one byte. */
    uint8_t *size = bytes_room(payload, 1 + COUNT_OF(values) * VARINT_MAX_SIZE), *to = size + 1;
    for (size_t i = 0; i < (entry->type == FRAME_RECORDS ? COUNT_OF(values) : 3); i++)
        to = store_varint(to, values[i]);
    *size = (uint8_t)(to - size - 1);
    bytes_end_at(payload, to);
}

static uint32_t take_u32(struct cursor *values)
{
    uint64_t value = cursor_varint(values);
    values->overrun |= value > UINT32_MAX;
    return (uint32_t)value;
}

bool index_read_entry(struct cursor *payload, struct index_entry *entry)
{
    struct cursor values = cursor_take(payload, cursor_varint(payload));
    *entry = (struct index_entry){.type = take_u32(&values)};
    entry->stored_size = take_u32(&values);
    entry->checksum = take_u32(&values);
    if (entry->type == FRAME_RECORDS) {
        entry->location = take_u32(&values);
        entry->flags = take_u32(&values);
        entry->records = take_u32(&values);
        entry->span.start = unzigzag(cursor_varint(&values));
        entry->span.end = entry->span.start + (int64_t)cursor_varint(&values);
        entry->closes = take_u32(&values);
        entry->opens = take_u32(&values);
        entry->levels = cursor_varint(&values);
    }
    return !payload->overrun && !values.overrun && entry->stored_size <= EVT_BLOCK_MAX_SIZE;
}

void index_write_trailer(struct bytes *payload, const struct index_link *previous)
{
    uint8_t *to = bytes_room(payload, INDEX_TRAILER_SIZE);
    payload->count += INDEX_TRAILER_SIZE;
    store_le64(to, previous->offset);
    store_le32(to + 8, previous->size);
    store_le32(to + 12, (uint32_t)payload->count);
}

bool index_read_trailer(struct cursor *payload, struct index_link *previous)
{
    size_t size = cursor_left(payload);
    if (size < INDEX_TRAILER_SIZE)
        return false;
    payload->end -= INDEX_TRAILER_SIZE;
    *previous = (struct index_link){load_le64(payload->end), load_le32(payload->end + 8)};
    return load_le32(payload->end + 12) == size;
}

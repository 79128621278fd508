/* Follows a file's index instead of its blocks. */
#include "evt/reader_private.h"

struct index_walk {
    struct evt_reader *reader;
    index_visitor *visit;
    void *context;
    ARRAY(struct index_link) links; /* the index's blocks, from the last to the first */
    struct frame_header index_header;
    struct bytes index_buffer, buffer;
    struct unpacker unpacker;

    /* These belong to the block that the next entry describes. */
    uint64_t offset;
    uint32_t serial;
    struct frame_totals totals;
    uint64_t entry_hashes; /* the sum over the blocks of records so far */
};

bool reader_reject_index(const struct evt_reader *reader, uint64_t offset, struct fault *fault)
{
    return frame_input_reject(&reader->input, offset, "the index does not describe the blocks", fault);
}

/* Reads and checks a block that is expected at an offset. Returns NULL on failure. */
static const uint8_t *load(struct index_walk *walk, struct index_link link, uint32_t type,
                           struct frame_header *header, struct bytes *buffer, struct fault *fault)
{
    const struct frame_input *input = &walk->reader->input;
    if (link.offset > input->size || link.size > min_size(input->size - link.offset, EVT_BLOCK_MAX_SIZE)) {
        reader_reject_index(walk->reader, input->size - END_MARK_SIZE, fault);
        return NULL;
    }
    const uint8_t *payload = frame_input_block_at(input, link.offset, link.size, header, buffer, fault);
    if (!payload)
        return NULL;
    if (header->type != type || (type == FRAME_INDEX && header->flags & FRAME_COMPRESSED)) {
        reader_reject_index(walk->reader, link.offset, fault);
        return NULL;
    }
    const char *problem = unpack_payload(&walk->unpacker, header, &payload);
    return !problem || frame_input_reject(input, link.offset, problem, fault) ? payload : NULL;
}

/* The last block of an index lies just before the end mark, and ends with its own size. If anything else is
 * found there, the stream is read in full. That shows whether it is damaged or merely has no index. */
static bool find_last_link(struct index_walk *walk, struct index_link *link, struct frame_totals *totals,
                           uint32_t *serial)
{
    struct fault ignored = {0};
    struct frame_header header;
    uint8_t size[sizeof link->size];
    uint64_t end = walk->reader->input.size - END_MARK_SIZE;
    if (!reader_peek_end_mark(walk->reader, totals, serial) ||
        !frame_input_bytes_at(&walk->reader->input, end - sizeof size, size, sizeof size))
        return false;
    link->size = load_le32(size);
    link->offset = end - link->size - FRAME_HEADER_SIZE;
    return load(walk, *link, FRAME_INDEX, &header, &walk->buffer, &ignored);
}

static bool load_entries(struct index_walk *walk, struct index_link link, struct cursor *entries,
                         struct index_link *previous, struct fault *fault)
{
    const uint8_t *payload = load(walk, link, FRAME_INDEX, &walk->index_header, &walk->index_buffer, fault);
    if (!payload)
        return false;
    *entries = cursor_over(payload, link.size);
    return (index_read_trailer(entries, previous) && previous->offset < link.offset &&
            (previous->offset || !previous->size)) ||
           reader_reject_index(walk->reader, link.offset, fault);
}

/* Takes definitions, or only checks a block of a type that this version does not know. */
static bool take_other_block(struct index_walk *walk, const struct index_entry *entry, struct fault *fault)
{
    struct evt_reader *reader = walk->reader;
    struct frame_header *header = &reader->reading.header;
    const uint8_t *payload = load(walk, (struct index_link){walk->offset, entry->stored_size}, entry->type,
                                  header, &walk->buffer, fault);
    if (!payload)
        return false;
    if (entry->type == FRAME_END || entry->type == FRAME_INDEX || header->serial != walk->serial ||
        (uint32_t)header->checksum != entry->checksum)
        return reader_reject_index(reader, walk->offset, fault);
    reader->reading.offset = walk->offset;
    return entry->type != FRAME_DEFINITIONS || reader_enter_definitions(reader, payload, NULL, fault);
}

static bool take_records(struct index_walk *walk, const struct index_entry *entry, struct fault *fault)
{
    struct evt_reader *reader = walk->reader;
    struct listed_block listed = {.offset = walk->offset,
                                  .stored_size = entry->stored_size,
                                  .serial = walk->serial,
                                  .location = map_get(&reader->entries.locations, entry->location),
                                  .definitions = reader->reading.definitions,
                                  .entry_hash = index_entry_own_hash(entry),
                                  .open_calls = WHOLE_BLOCK};
    if (listed.location == MAP_ABSENT)
        return reader_reject_index(reader, walk->offset, fault);
    reader->reading.totals.blocks++;
    frame_add_totals(&walk->totals, &(struct frame_totals){entry->records, entry->span});
    walk->entry_hashes += index_entry_hash(entry, walk->offset);
    walk->visit(walk->context, &listed, entry);
    return true;
}

/* The entries of one block of the index describe all blocks since the previous one. */
static bool take_entries(struct index_walk *walk, struct index_link link, struct fault *fault)
{
    struct cursor entries;
    if (!load_entries(walk, link, &entries, &(struct index_link){0}, fault))
        return false;
    for (; cursor_left(&entries); walk->serial++) {
        struct index_entry entry;
        if (!index_read_entry(&entries, &entry) ||
            walk->offset + FRAME_HEADER_SIZE + entry.stored_size > link.offset)
            return reader_reject_index(walk->reader, link.offset, fault);
        if (!(entry.type == FRAME_RECORDS ? take_records : take_other_block)(walk, &entry, fault))
            return false;
        walk->offset += FRAME_HEADER_SIZE + entry.stored_size;
    }
    if (walk->offset != link.offset || walk->serial != walk->index_header.serial)
        return reader_reject_index(walk->reader, link.offset, fault);
    walk->offset += FRAME_HEADER_SIZE + link.size;
    walk->serial++;
    return true;
}

static enum step walk_index(struct index_walk *walk, struct fault *fault)
{
    struct evt_reader *reader = walk->reader;
    struct index_link link;
    struct frame_totals promised;
    uint32_t end_serial;
    if (!find_last_link(walk, &link, &promised, &end_serial))
        return STEP_END;
    struct index_link last = link;
    for (struct cursor entries; link.offset;) {
        *array_push(&walk->links) = link;
        if (!load_entries(walk, link, &entries, &link, fault))
            return STEP_FAILED;
    }
    reader->reading.definitions = 0;
    reader->reading.totals.blocks = 0;
    while (walk->links.count)
        if (!take_entries(walk, walk->links.items[--walk->links.count], fault))
            return STEP_FAILED;
    if (walk->serial != end_serial || memcmp(&walk->totals, &promised, sizeof promised) != 0 ||
        !reader_take_span(reader, promised.span)) {
        reader_reject_index(reader, walk->offset, fault);
        return STEP_FAILED;
    }
    /* This leaves the reading as if it had passed every header. */
    reader->reading.offset = walk->offset;
    reader->reading.promised = promised;
    reader->reading.last_index = last;
    reader->reading.due_hashes = walk->entry_hashes;
    reader->reading.totals.bytes = reader->input.size;
    return STEP_ITEM;
}

/* Whatever else is wrong with a stream also makes its index look wrong. The headers then tell more. */
static void explain_failure(struct evt_reader *reader, const struct fault *damage, struct fault *fault)
{
    if (evt_reader_rewind(reader, fault))
        for (struct listed_block listed; reader_next_listed(reader, &listed, fault) == STEP_ITEM;)
            continue;
    fault_forward(fault, damage);
}

enum step reader_walk_index(struct evt_reader *reader, index_visitor *visit, void *context,
                            struct fault *fault)
{
    struct index_walk walk = {
        .reader = reader, .visit = visit, .context = context, .offset = STREAM_HEADER_SIZE};
    struct fault damage = {0};
    enum step step = walk_index(&walk, &damage);
    if (step == STEP_FAILED)
        explain_failure(reader, &damage, fault);
    array_free(&walk.links);
    array_free(&walk.index_buffer);
    array_free(&walk.buffer);
    unpacker_free(&walk.unpacker);
    return step;
}

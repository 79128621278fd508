/* Follows a stream from block to block. It adds the definitions to the trace, and checks the records against
 * the end mark. */
#include "evt/reader_private.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/order.h"

static const uint32_t early_flags = EVT_MATCHED | EVT_NUMBERED | EVT_PROFILE | EVT_UNALIGNED;

static bool reject(const struct evt_reader *reader, const char *problem, struct fault *fault)
{
    return frame_input_reject(&reader->input, reader->reading.offset, problem, fault);
}

bool evt_is_stream(const char *path)
{
    char magic[MAGIC_SIZE];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_stream =
        file_read_at(descriptor, magic, sizeof magic, 0) && memcmp(magic, FRAME_MAGIC, sizeof magic) == 0;
    close(descriptor);
    return is_stream;
}

void reader_set_decoding(struct evt_reader *reader, enum decoding decoding)
{
    reader->decoding = decoding;
}

bool reader_is_file(const struct evt_reader *reader)
{
    const struct frame_input *input = &reader->input;
    return input->is_file && !input->options.await_more && !input->options.salvage;
}

bool reader_take_span(struct evt_reader *reader, struct evt_span span)
{
    reader->knows_span = evt_span_is_valid(span);
    if (reader->knows_span)
        reader->trace->span = span;
    return reader->knows_span;
}

bool reader_peek_end_mark(struct evt_reader *reader, struct frame_totals *totals, uint32_t *serial)
{
    struct frame_header header = {0};
    struct bytes buffer = {0};
    const uint8_t *payload = frame_input_block_at(&reader->input, reader->input.size - END_MARK_SIZE,
                                                  END_PAYLOAD_SIZE, &header, &buffer, &(struct fault){0});
    bool is_sound = payload && header.type == FRAME_END && header.size == END_PAYLOAD_SIZE &&
                    !unpack_payload(&reader->reading.unpacker, &header, &payload);
    if (is_sound)
        *totals = frame_unpack_totals(payload);
    *serial = header.serial;
    array_free(&buffer);
    return is_sound;
}

/* Returns the payload of the current block, checked and decompressed, or NULL on failure. */
static const uint8_t *take_payload(struct evt_reader *reader, struct fault *fault)
{
    struct reading *reading = &reader->reading;
    const uint8_t *payload = frame_input_payload(&reader->input, &reading->header, fault);
    const char *problem = payload ? unpack_payload(&reading->unpacker, &reading->header, &payload) : NULL;
    return !problem || reject(reader, problem, fault) ? payload : NULL;
}

bool reader_enter_definitions(struct evt_reader *reader, const uint8_t *payload, pthread_rwlock_t *tables,
                              struct fault *fault)
{
    if (++reader->reading.definitions < reader->defined.count)
        return true;
    uint32_t flags = reader->entries.flags;
    if (tables)
        pthread_rwlock_wrlock(tables);
    const char *problem =
        entries_read(&reader->entries, reader->trace, cursor_over(payload, reader->reading.header.size));
    if (tables)
        pthread_rwlock_unlock(tables);
    if (!problem && reader->reading.totals.blocks && (flags ^ reader->entries.flags) & early_flags)
        problem = "a flag is set after the first record, but must come before it";

    struct defined *defined = array_push(&reader->defined);
    defined->is_profile = reader->entries.flags & EVT_PROFILE;
    for (enum evt_table table = EVT_NO_TABLE; table < EVT_TABLE_COUNT; table++)
        defined->table_sizes[table] = (uint32_t)evt_table_size(reader->trace, table);
    return !problem || reject(reader, problem, fault);
}

/* A reading that goes from header to header does not use the index, but checks it. The hashes of its entries
 * must have the same sum as the hashes of the entries that are worked out from the blocks. */
static bool sum_index(struct evt_reader *reader, const uint8_t *payload, struct fault *fault)
{
    struct reading *reading = &reader->reading;
    struct cursor entries = cursor_over(payload, reading->header.size);
    struct index_link previous;
    bool is_sound = index_read_trailer(&entries, &previous) &&
                    previous.offset == reading->last_index.offset &&
                    previous.size == reading->last_index.size;
    uint64_t offset = reading->last_index.offset
                          ? reading->last_index.offset + FRAME_HEADER_SIZE + reading->last_index.size
                          : STREAM_HEADER_SIZE;
    for (struct index_entry entry; is_sound && cursor_left(&entries);
         offset += FRAME_HEADER_SIZE + entry.stored_size) {
        is_sound = index_read_entry(&entries, &entry);
        reading->due_hashes += index_entry_hash(&entry, offset);
    }
    reading->last_index = (struct index_link){reading->offset, reading->header.stored_size};
    return is_sound || reader_reject_index(reader, reading->offset, fault);
}

static bool take_other_block(struct evt_reader *reader, pthread_rwlock_t *tables, struct fault *fault)
{
    struct reading *reading = &reader->reading;
    const uint8_t *payload = take_payload(reader, fault);
    if (!payload)
        return false;
    if (reading->header.type == FRAME_INDEX)
        return sum_index(reader, payload, fault);
    struct index_entry entry = index_plain_entry(&reading->header);
    reading->due_hashes -= index_entry_hash(&entry, reading->offset);
    return reading->header.type != FRAME_DEFINITIONS ||
           reader_enter_definitions(reader, payload, tables, fault);
}

/* Goes on to the header of the next block of records, or of the end mark. */
static bool find_records(struct evt_reader *reader, pthread_rwlock_t *tables, struct fault *fault)
{
    struct reading *reading = &reader->reading;
    while (!reading->has_header) {
        reading->offset = reader->input.offset;
        if (!frame_input_header(&reader->input, &reading->header, fault))
            return false;
        reading->totals.bytes = reader->input.offset + reading->header.stored_size;
        reading->has_header = reading->header.type == FRAME_RECORDS || reading->header.type == FRAME_END;
        if (!reading->has_header && !take_other_block(reader, tables, fault))
            return false;
    }
    return true;
}

static bool take_end_mark(struct evt_reader *reader, struct fault *fault)
{
    const uint8_t *payload = take_payload(reader, fault);
    if (!payload)
        return false;
    if (reader->reading.header.size != END_PAYLOAD_SIZE)
        return reject(reader, "the end mark has the wrong size", fault);
    reader->reading.promised = frame_unpack_totals(payload);
    return frame_input_expect_end(&reader->input, fault);
}

/* Fills in the packed block except for its payload, which comes next in the input. */
static enum step next_header(struct evt_reader *reader, struct packed_block *packed, pthread_rwlock_t *tables,
                             struct fault *fault)
{
    struct reading *reading = &reader->reading;
    if (!find_records(reader, tables, fault))
        return STEP_FAILED;
    reading->has_header = false;
    if (reading->header.type == FRAME_END)
        return take_end_mark(reader, fault) ? STEP_END : STEP_FAILED;
    *packed = (struct packed_block){
        .offset = reading->offset,
        .header = reading->header,
        .location = map_get(&reader->entries.locations, reading->header.location),
        .defined = reader->defined.items[reading->definitions],
    };
    reading->totals.blocks++;
    return packed->location != MAP_ABSENT || reject(reader, "a block's location is not defined", fault)
               ? STEP_ITEM
               : STEP_FAILED;
}

enum step reader_next_packed(struct evt_reader *reader, struct packed_block *packed, pthread_rwlock_t *tables,
                             struct fault *fault)
{
    enum step step = next_header(reader, packed, tables, fault);
    if (step != STEP_ITEM)
        return step;
    packed->payload = frame_input_payload(&reader->input, &packed->header, fault);
    return packed->payload ? STEP_ITEM : STEP_FAILED;
}

enum step reader_next_listed(struct evt_reader *reader, struct listed_block *listed, struct fault *fault)
{
    struct packed_block packed;
    enum step step = next_header(reader, &packed, NULL, fault);
    if (step != STEP_ITEM)
        return step;
    frame_input_skip(&reader->input, &packed.header);
    *listed = (struct listed_block){.offset = packed.offset,
                                    .stored_size = packed.header.stored_size,
                                    .serial = packed.header.serial,
                                    .location = packed.location,
                                    .definitions = reader->reading.definitions,
                                    .open_calls = WHOLE_BLOCK};
    return STEP_ITEM;
}

static uint64_t end_of(const struct listed_block *listed)
{
    return listed->offset + FRAME_HEADER_SIZE + listed->stored_size;
}

/* Reads the first few wanted blocks, with one call for each stretch of them that lies together in the file.
 */
static bool read_batch(const struct frame_input *input, const struct listed_block *list,
                       const uint32_t *wanted, size_t count, struct block_batch *batch, struct fault *fault)
{
    enum { USUAL_BATCH_SIZE = 64 << 10, LONGEST_GAP = 2 << 10 };
    struct order order = {0};
    for (size_t size = 0; order.count < min_size(count, BATCH_MAX_BLOCKS);) {
        const struct listed_block *listed = &list[wanted[order.count]];
        if ((size += listed->stored_size) > USUAL_BATCH_SIZE && order.count)
            break;
        order_add(&order, listed->offset, (uint32_t)order.count);
    }
    order_sort(&order);
    batch->buffer.count = batch->next = 0;
    batch->count = order.count;
    bool done = true;
    for (size_t i = 0; done && i < order.count;) {
        uint64_t start = order.items[i].key, end = start;
        for (; i < order.count && order.items[i].key <= end + LONGEST_GAP; i++) {
            batch->starts[order.items[i].index] = batch->buffer.count + (order.items[i].key - start);
            end = end_of(&list[wanted[order.items[i].index]]);
        }
        done = frame_input_stretch(input, start, end - start, &batch->buffer, fault);
    }
    array_free(&order);
    return done;
}

bool reader_load(const struct evt_reader *reader, const struct listed_block *list, const uint32_t *wanted,
                 size_t count, struct block_batch *batch, struct packed_block *packed, struct fault *fault)
{
    const struct listed_block *listed = &list[*wanted];
    if (batch->next == batch->count && !read_batch(&reader->input, list, wanted, count, batch, fault))
        return false;
    *packed = (struct packed_block){.offset = listed->offset,
                                    .location = listed->location,
                                    .defined = reader->defined.items[listed->definitions],
                                    .is_before_window = listed->open_calls != WHOLE_BLOCK};
    packed->payload = frame_input_block_in(&reader->input, batch->buffer.items + batch->starts[batch->next++],
                                           listed->offset, listed->stored_size, &packed->header, fault);
    if (!packed->payload)
        return false;
    return (packed->header.type == FRAME_RECORDS && packed->header.serial == listed->serial &&
            map_get(&reader->entries.locations, packed->header.location) == listed->location) ||
           frame_input_reject(&reader->input, listed->offset, "a block is missing or out of place", fault);
}

bool reader_unpack(const struct evt_reader *reader, struct unpacker *unpacker,
                   const struct packed_block *packed, struct fault *fault)
{
    unpacker->span = reader->knows_span ? &reader->trace->span : NULL;
    unpacker->decoding = reader->decoding;
    const char *problem = unpack_records(unpacker, packed);
    return !problem || frame_input_reject(&reader->input, packed->offset, problem, fault);
}

static void keep_totals(struct evt_reader *reader, const struct unpacked_totals *seen)
{
    if (!reader->knows_span)
        reader->trace->span = seen->records.span;
    reader->reading.totals.records = seen->records.records;
    reader->reading.totals.compressed_blocks = seen->compressed_blocks;
    if (!reader->has_noted_skipped)
        evt_note(reader->trace, EVT_DROPPED, "records of kinds that need a newer evtools",
                 seen->skipped_records);
    reader->has_noted_skipped = true;
}

bool reader_end(struct evt_reader *reader, const struct unpacked_totals *seen, struct fault *fault)
{
    if (memcmp(&seen->records, &reader->reading.promised, sizeof seen->records) != 0)
        return reject(reader, "the totals in the end mark do not match the blocks", fault);
    if (seen->open_locations)
        return reject(reader, "a location lacks its last block", fault);
    if (reader->reading.last_index.offset && seen->entry_hashes != reader->reading.due_hashes)
        return reader_reject_index(reader, reader->reading.last_index.offset, fault);
    keep_totals(reader, seen);
    return true;
}

void reader_end_excerpt(struct evt_reader *reader, const struct unpacked_totals *seen, uint64_t bytes)
{
    keep_totals(reader, seen);
    reader->reading.totals.bytes = bytes;
}

/* After damage, the locations that were under way get an empty last block. */
static enum step end_next_location(struct reading *reading)
{
    struct unpacker *unpacker = &reading->unpacker;
    while (reading->next_to_end < unpacker->locations.count) {
        if (unpacker->locations.items[reading->next_to_end++].phase == LOCATION_UNDER_WAY) {
            evt_block_clear(&unpacker->block);
            unpacker->block.location = reading->next_to_end - 1;
            unpacker->block.last = true;
            return STEP_ITEM;
        }
    }
    return STEP_END;
}

static enum step read_block(struct evt_reader *reader, struct fault *fault)
{
    struct unpacker *unpacker = &reader->reading.unpacker;
    struct packed_block packed;
    enum step step = reader_next_packed(reader, &packed, NULL, fault);
    bool is_sound = step == STEP_ITEM ? reader_unpack(reader, unpacker, &packed, fault)
                                      : step == STEP_END && reader_end(reader, &unpacker->totals, fault);
    return is_sound ? step : STEP_FAILED;
}

/* Ends the stream here if the options allow salvage, and otherwise reports the damage. */
static bool salvage(struct evt_reader *reader, const struct fault *damage, struct fault *fault)
{
    if (!reader->input.options.salvage)
        return fault_forward(fault, damage);
    evt_set_flags(reader->trace, EVT_PARTIAL);
    keep_totals(reader, &reader->reading.unpacker.totals);
    reader->reading.has_ended = true;
    return true;
}

enum step evt_read(struct evt_reader *reader, struct evt_block **block, struct fault *fault)
{
    struct reading *reading = &reader->reading;
    *block = &reading->unpacker.block;
    if (!reading->has_ended) {
        struct fault damage = {0};
        enum step step = read_block(reader, &damage);
        if (step == STEP_ITEM || (step == STEP_FAILED && !salvage(reader, &damage, fault)))
            return step;
        reading->has_ended = true;
    }
    return end_next_location(reading);
}

static bool begin_reading(struct evt_reader *reader, struct fault *fault)
{
    struct fault damage = {0};
    unpacker_free(&reader->reading.unpacker);
    reader->reading = (struct reading){.totals.version = FRAME_VERSION};
    return find_records(reader, NULL, &damage) || salvage(reader, &damage, fault);
}

bool evt_reader_rewind(struct evt_reader *reader, struct fault *fault)
{
    if (!reader->input.is_file)
        return failf(fault, "%s: cannot be read a second time", reader->input.name);
    frame_input_seek(&reader->input, STREAM_HEADER_SIZE, 0);
    return begin_reading(reader, fault);
}

/* If there is no sound end mark, only reading the whole stream can tell what is wrong, or how far a salvaged
 * stream reaches. */
static bool learn_span(struct evt_reader *reader, struct fault *fault)
{
    struct frame_totals totals;
    if (reader_peek_end_mark(reader, &totals, &(uint32_t){0}) && reader_take_span(reader, totals.span))
        return true;
    struct evt_block *block;
    enum step step;
    while ((step = evt_read(reader, &block, fault)) == STEP_ITEM)
        continue;
    reader->knows_span = true;
    return step == STEP_END && evt_reader_rewind(reader, fault);
}

/* Takes over the input, even if it could not be opened. */
static struct evt_reader *new_reader(const struct frame_input *input, bool is_open, struct evt_trace *trace,
                                     struct fault *fault)
{
    struct evt_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->input = *input;
    reader->trace = trace;
    array_extend(&reader->defined, 1);
    if (is_open && begin_reading(reader, fault) && (!input->options.rewindable || learn_span(reader, fault)))
        return reader;
    evt_reader_close(reader);
    return NULL;
}

struct evt_reader *evt_reader_open(const char *path, struct evt_trace *trace,
                                   const struct evt_reader_options *options, struct fault *fault)
{
    static const struct evt_reader_options defaults;
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    struct frame_input input;
    bool is_open = frame_input_open(&input, path, options ? options : &defaults, fault);
    return new_reader(&input, is_open, trace, fault);
}

struct evt_reader *evt_reader_duplicate(const struct evt_reader *original, struct evt_trace *trace,
                                        struct fault *fault)
{
    struct frame_input input;
    bool is_open = frame_input_duplicate(&input, &original->input, fault);
    return new_reader(&input, is_open, trace, fault);
}

const char *evt_reader_name(const struct evt_reader *reader)
{
    return reader->input.name;
}

struct evt_reader_totals evt_reader_totals(const struct evt_reader *reader)
{
    return reader->reading.totals;
}

void evt_reader_close(struct evt_reader *reader)
{
    if (!reader)
        return;
    unpacker_free(&reader->reading.unpacker);
    frame_input_close(&reader->input);
    map_free(&reader->entries.locations);
    array_free(&reader->defined);
    free(reader);
}

/* Threads encode and compress on their own, and take the lock only to send a finished block. */
#include "evt/writer_private.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <zstd.h>

#include "base/hash.h"
#include "evt/entries.h"
#include "evt/index.h"
#include "evt/parked.h"

enum { COMPRESSION_LEVEL = 1, USUAL_DEFINITIONS_SIZE = 256 << 10, FLUSH_SLACK = 256 };

/* The index goes out in blocks of this size, so that it takes no more memory for a longer stream. */
enum { USUAL_INDEX_SIZE = 64 << 10 };

/* The buffers with which one thread prepares a block. */
struct packer {
    struct encoder encoder;
    struct block_summary summary;
    ZSTD_CCtx *compressor;
    struct bytes compressed;
    struct frame_header header;
    const uint8_t *stored;
    struct packer *next;
};

struct location_state {
    bool is_kept, has_ended, has_records;
    int64_t last_time;
    struct location_index index;
};

struct evt_writer {
    struct output *output;
    struct evt_trace *trace;
    struct evt_writer_options options;
    atomic_size_t open_tracks;
    void (*diversion)(void *context, const struct evt_block *block);
    void *diversion_context;
    void (*interceptor)(void *context, struct evt_block *block);
    void *interceptor_context;

    pthread_mutex_t pool_lock;
    struct packer *idle_packers;

    pthread_mutex_t lock;
    struct packer definitions;
    size_t entries_written;
    ARRAY(struct location_state) locations;
    struct interner own_paths; /* as entries */
    size_t own_paths_written;
    struct packer index;
    struct index_link last_index;
    uint64_t offset;
    uint32_t serial;
    struct frame_totals totals;
    struct fault fault;
};

/* Flushing after each column gives it an entropy table of its own. Returns false if compression gains
 * nothing. */
static bool compress(struct packer *packer)
{
    const struct encoder *encoder = &packer->encoder;
    if (!packer->compressor) {
        packer->compressor = memory_checked(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(packer->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    }
    ZSTD_CCtx_reset(packer->compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(packer->compressor, encoder->payload.count);
    size_t room = ZSTD_compressBound(encoder->payload.count) + FLUSH_SLACK;
    ZSTD_outBuffer out = {.dst = array_reserve(&packer->compressed, room), .size = room};
    ZSTD_inBuffer in = {.src = encoder->payload.items};
    for (size_t column = 0; column < CODEC_COLUMNS; column++) {
        in.size = column + 1 < CODEC_COLUMNS ? encoder->column_ends[column] : encoder->payload.count;
        ZSTD_EndDirective directive = column + 1 < CODEC_COLUMNS ? ZSTD_e_flush : ZSTD_e_end;
        if (ZSTD_compressStream2(packer->compressor, &out, &in, directive) != 0)
            return false;
    }
    packer->compressed.count = out.pos;
    return out.pos < encoder->payload.count;
}

/* Makes the header for the encoder's payload. */
static void pack(struct packer *packer, enum frame_type type, bool compressed)
{
    compressed = compressed && compress(packer);
    const struct bytes *stored = compressed ? &packer->compressed : &packer->encoder.payload;
    packer->stored = stored->items;
    packer->header = (struct frame_header){
        .type = (uint16_t)type,
        .flags = compressed ? FRAME_COMPRESSED : 0,
        .stored_size = (uint32_t)stored->count,
        .size = (uint32_t)packer->encoder.payload.count,
        .checksum = hash_bytes(stored->items, stored->count),
    };
}

static void free_packer(struct packer *packer)
{
    encoder_free(&packer->encoder);
    ZSTD_freeCCtx(packer->compressor);
    array_free(&packer->compressed);
}

static struct packer *borrow_packer(struct evt_writer *writer)
{
    pthread_mutex_lock(&writer->pool_lock);
    struct packer *packer = writer->idle_packers;
    if (packer)
        writer->idle_packers = packer->next;
    pthread_mutex_unlock(&writer->pool_lock);
    return packer ? packer : memory_zeroed(1, sizeof *packer);
}

static void return_packer(struct evt_writer *writer, struct packer *packer)
{
    pthread_mutex_lock(&writer->pool_lock);
    packer->next = writer->idle_packers;
    writer->idle_packers = packer;
    pthread_mutex_unlock(&writer->pool_lock);
}

/* This and the following functions need the writer's lock. */
static void send_block(struct evt_writer *writer, struct packer *packer)
{
    if (packer->header.size > EVT_BLOCK_MAX_SIZE)
        fault_set(&writer->fault, FAULT_INPUT, "a block is past the limit of %d bytes", EVT_BLOCK_MAX_SIZE);
    if (writer->fault.kind != FAULT_NONE)
        return;
    uint8_t packed[FRAME_HEADER_SIZE];
    packer->header.serial = writer->serial++;
    frame_pack_header(&packer->header, packed);
    output_write(writer->output, packed, sizeof packed);
    output_write(writer->output, packer->stored, packer->header.stored_size);
    writer->offset += sizeof packed + packer->header.stored_size;
}

static void send_index(struct evt_writer *writer)
{
    struct bytes *payload = &writer->index.encoder.payload;
    index_write_trailer(payload, &writer->last_index);
    writer->last_index = (struct index_link){writer->offset, (uint32_t)payload->count};
    pack(&writer->index, FRAME_INDEX, false);
    send_block(writer, &writer->index);
    payload->count = 0;
}

static void send_with_entry(struct evt_writer *writer, struct packer *packer, struct index_entry entry)
{
    if (writer->index.encoder.payload.count >= USUAL_INDEX_SIZE)
        send_index(writer);
    send_block(writer, packer);
    index_write_entry(&writer->index.encoder.payload, &entry);
}

/* Sends the entries collected so far, if they make at least `size` bytes. */
static void send_entries(struct evt_writer *writer, size_t size)
{
    struct encoder *encoder = &writer->definitions.encoder;
    if (encoder->payload.count < size)
        return;
    pack(&writer->definitions, FRAME_DEFINITIONS, writer->options.compress);
    send_with_entry(writer, &writer->definitions, index_plain_entry(&writer->definitions.header));
    encoder->payload.count = 0;
}

static bool keeps_entry(struct evt_writer *writer, size_t entry)
{
    const struct evt_trace *trace = writer->trace;
    char tag = trace->entries.keys.items[entry].bytes[0];
    if (tag == ENTRY_PATH)
        return !writer->options.has_own_paths;
    if (tag != ENTRY_LOCATION && tag != ENTRY_LANE)
        return true;
    uint32_t id = trace->entry_ids.items[entry];
    bool kept =
        !writer->options.keeps || writer->options.keeps(writer->options.context, &trace->locations.items[id]);
    array_at(&writer->locations, id)->is_kept = kept;
    return kept;
}

static void send_definitions(struct evt_writer *writer)
{
    struct evt_trace *trace = writer->trace;
    pthread_mutex_lock(&trace->lock);
    fault_forward(&writer->fault, &trace->fault);
    for (; writer->entries_written < trace->entry_ids.count; writer->entries_written++) {
        const struct interned *entry = &trace->entries.keys.items[writer->entries_written];
        if (keeps_entry(writer, writer->entries_written))
            entries_write(&writer->definitions.encoder.payload, entry->bytes, entry->size);
        send_entries(writer, USUAL_DEFINITIONS_SIZE);
    }
    pthread_mutex_unlock(&trace->lock);
    for (; writer->own_paths_written < writer->own_paths.keys.count; writer->own_paths_written++) {
        const struct interned *entry = &writer->own_paths.keys.items[writer->own_paths_written];
        entries_write(&writer->definitions.encoder.payload, entry->bytes, entry->size);
        send_entries(writer, USUAL_DEFINITIONS_SIZE);
    }
    send_entries(writer, 1);
}

static void fail_on_location(struct evt_writer *writer, uint32_t id, const char *problem)
{
    pthread_mutex_lock(&writer->trace->lock);
    const struct evt_location *location = &writer->trace->locations.items[id];
    fault_set(&writer->fault, FAULT_INPUT, "rank %" PRIu32 ", thread %" PRIu32 ": %s", location->rank,
              location->thread, problem);
    pthread_mutex_unlock(&writer->trace->lock);
}

/* Sends the block that the packer holds, or records a failure if it could not be encoded. */
static void send_records(struct evt_writer *writer, struct packer *packer, uint32_t location, bool is_last,
                         bool is_encoded)
{
    send_definitions(writer);
    struct location_state *state = &writer->locations.items[location];
    const struct block_summary *summary = &packer->summary;
    if (!state->is_kept)
        return;
    if (!is_encoded || (summary->records && state->has_records && summary->span.start < state->last_time))
        fail_on_location(writer, location, "time runs backwards, or is out of range");
    if (state->has_ended)
        fail_on_location(writer, location, "records follow the location's end");
    if (!is_encoded)
        return;
    state->has_ended = is_last;
    if (summary->records) {
        state->has_records = true;
        state->last_time = summary->span.end;
        frame_add_totals(&writer->totals, &(struct frame_totals){summary->records, summary->span});
    }
    packer->header.location = location;
    packer->header.flags |= state->has_ended ? FRAME_LAST : 0;
    send_with_entry(writer, packer, index_describe(&state->index, &packer->header, summary));
}

struct evt_writer *evt_writer_new(struct output *output, struct evt_trace *trace,
                                  const struct evt_writer_options *options)
{
    struct evt_writer *writer = memory_zeroed(1, sizeof *writer);
    writer->output = output;
    writer->trace = trace;
    if (options)
        writer->options = *options;
    pthread_mutex_init(&writer->pool_lock, NULL);
    pthread_mutex_init(&writer->lock, NULL);
    uint8_t header[STREAM_HEADER_SIZE] = FRAME_MAGIC;
    store_le32(header + MAGIC_SIZE, FRAME_VERSION);
    output_write(output, header, sizeof header);
    writer->offset = sizeof header;
    return writer;
}

uint32_t evt_writer_define_path(struct evt_writer *writer, uint32_t parent, uint32_t region)
{
    uint8_t entry[1 + 2 * VARINT_MAX_SIZE] = {ENTRY_PATH};
    const uint8_t *end = store_varint(store_varint(entry + 1, (uint32_t)(parent + 1)), region);
    pthread_mutex_lock(&writer->lock);
    uint32_t id = interner_add(&writer->own_paths, entry, (size_t)(end - entry));
    pthread_mutex_unlock(&writer->lock);
    return id;
}

void evt_writer_divert(struct evt_writer *writer, void (*take)(void *context, const struct evt_block *block),
                       void *context)
{
    writer->diversion = take;
    writer->diversion_context = context;
}

/* Finishes and sends the packer's block, and returns the packer to the pool. */
static void write_packer(struct evt_writer *writer, struct packer *packer, uint32_t location, bool is_last,
                         bool is_encoded)
{
    if (is_encoded) {
        summary_write(&packer->summary, &packer->encoder.payload);
        pack(packer, FRAME_RECORDS, writer->options.compress);
    }
    pthread_mutex_lock(&writer->lock);
    send_records(writer, packer, location, is_last, is_encoded);
    pthread_mutex_unlock(&writer->lock);
    return_packer(writer, packer);
}

void evt_write_block(struct evt_writer *writer, const struct evt_block *block)
{
    if (writer->diversion) {
        writer->diversion(writer->diversion_context, block);
        return;
    }
    struct packer *packer = borrow_packer(writer);
    bool is_encoded = encode_block(&packer->encoder, block);
    if (is_encoded)
        summarise_block(&packer->summary, block, &packer->encoder.contents);
    write_packer(writer, packer, block->location, block->last, is_encoded);
}

void evt_write_parked(struct evt_writer *writer, const struct parked_block *parked, int64_t offset)
{
    struct packer *packer = borrow_packer(writer);
    write_packer(writer, packer, parked->location, parked->is_last,
                 evt_shift_parked(parked, offset, &packer->encoder, &packer->summary));
}

void evt_writer_intercept_tracks(struct evt_writer *writer,
                                 void (*take)(void *context, struct evt_block *block), void *context)
{
    writer->interceptor = take;
    writer->interceptor_context = context;
}

void writer_take_track_block(struct evt_writer *writer, struct evt_block *block)
{
    if (writer->interceptor)
        writer->interceptor(writer->interceptor_context, block);
    else
        evt_write_block(writer, block);
}

void evt_writer_flush(struct evt_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    send_definitions(writer);
    output_flush(writer->output);
    pthread_mutex_unlock(&writer->lock);
}

bool evt_writer_ok(struct evt_writer *writer, struct fault *fault)
{
    pthread_mutex_lock(&writer->lock);
    bool ok = fault_forward(fault, &writer->fault) && output_ok(writer->output, fault);
    pthread_mutex_unlock(&writer->lock);
    return ok;
}

/* A filter may leave out a location's last block; the end of the stream then ends the location. */
static void end_open_locations(struct evt_writer *writer)
{
    for (uint32_t id = 0; id < writer->locations.count; id++)
        if (writer->locations.items[id].has_records && !writer->locations.items[id].has_ended)
            evt_write_block(writer, &(struct evt_block){.location = id, .last = true});
}

bool evt_writer_finish(struct evt_writer *writer, struct fault *fault)
{
    end_open_locations(writer);
    send_definitions(writer);
    struct bytes *payload = &writer->definitions.encoder.payload;
    struct evt_note *notes = evt_sorted_notes(writer->trace);
    for (size_t i = 0; i < writer->trace->notes.count; i++) {
        entries_write_note(payload, &notes[i]);
        send_entries(writer, USUAL_DEFINITIONS_SIZE);
    }
    free(notes);
    send_entries(writer, 1);
    send_index(writer);

    frame_pack_totals(&writer->totals, bytes_room(payload, END_PAYLOAD_SIZE));
    payload->count = END_PAYLOAD_SIZE;
    pack(&writer->definitions, FRAME_END, false);
    send_block(writer, &writer->definitions);
    output_flush(writer->output);
    return evt_writer_ok(writer, fault);
}

void evt_writer_free(struct evt_writer *writer)
{
    if (!writer)
        return;
    while (writer->idle_packers) {
        struct packer *packer = borrow_packer(writer);
        free_packer(packer);
        free(packer);
    }
    free_packer(&writer->definitions);
    free_packer(&writer->index);
    interner_free(&writer->own_paths);
    for (size_t i = 0; i < writer->locations.count; i++)
        location_index_free(&writer->locations.items[i].index);
    array_free(&writer->locations);
    pthread_mutex_destroy(&writer->pool_lock);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

size_t writer_count_tracks(struct evt_writer *writer, int change)
{
    return atomic_fetch_add(&writer->open_tracks, (size_t)change) + (size_t)change;
}

struct evt_trace *writer_trace(const struct evt_writer *writer)
{
    return writer->trace;
}

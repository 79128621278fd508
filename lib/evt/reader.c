/* Holds fetched blocks against the definitions and against each other. */
#include "evt/reader.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/hash.h"
#include "evt/entries.h"
#include "evt/prefetch.h"

#define KIND_BIT(kind) (UINT64_C(1) << (kind))

static const uint64_t profile_kinds =
    KIND_BIT(EVT_ROW) | KIND_BIT(EVT_ROW_VALUE) | KIND_BIT(EVT_TRAFFIC) | KIND_BIT(EVT_STATISTIC);
static const uint64_t shared_kinds = KIND_BIT(EVT_ATTRIBUTE) | KIND_BIT(EVT_SKIPPED);
static const uint32_t early_flags = EVT_MATCHED | EVT_PROFILE | EVT_UNALIGNED;

enum location_phase { NOT_BEGUN, UNDER_WAY, ENDED };

struct location_state {
    enum location_phase phase;
    int64_t last_time;
};

/* What starts afresh with a rewind. */
struct pass {
    struct prefetch *prefetch;
    struct fetched *waiting; /* the first block of records, which opening has fetched */
    bool has_ended;
    uint64_t offset;
    struct frame_totals seen;
    struct evt_reader_totals totals;
    ARRAY(struct location_state) locations;
    size_t open_locations;
    uint32_t next_to_end; /* after salvage: locations below it have had their last block */
};

struct evt_reader {
    struct evt_trace *trace;
    struct evt_reader_options options;
    char *name;
    int descriptor;
    off_t start; /* of the first block in a rewindable file */
    bool knows_span;
    uint64_t entered_until; /* the offset up to which definitions are in the trace */
    struct entry_reader entries;
    struct pass pass;
    struct evt_block ending;
};

static bool reject(const struct evt_reader *reader, const char *problem, struct fault *fault)
{
    return fail_at_byte(fault, reader->name, reader->pass.offset, "damaged stream: %s", problem);
}

static bool refuse_foreign(const struct evt_reader *reader, const char *path, struct fault *fault)
{
    return fail_at_byte(
        fault, reader->name, 0,
        "not an evt stream; for a trace in another format, begin the pipe with: trace2evt %s |",
        path ? path : "TRACE");
}

static bool read_stream_header(const struct evt_reader *reader, const char *path, struct fault *fault)
{
    uint8_t header[STREAM_HEADER_SIZE];
    ssize_t got = prefetch_read(reader->descriptor, &reader->options, header, sizeof header, sizeof header);
    if (got < 0)
        return fail_errno(fault, reader->name);
    if (got == 0)
        return fail_at_byte(fault, reader->name, 0,
                            "the input is empty; the program that wrote it may have failed");
    if (memcmp(header, FRAME_MAGIC, min_size((size_t)got, MAGIC_SIZE)) != 0)
        return refuse_foreign(reader, path, fault);
    if (got < STREAM_HEADER_SIZE)
        return fail_at_byte(fault, reader->name, (uint64_t)got, "the stream ends inside its header");
    uint32_t version = load_le32(header + MAGIC_SIZE);
    if (version != FRAME_VERSION)
        return fail_at_byte(fault, reader->name, MAGIC_SIZE,
                            "the stream is damaged, or its format version %" PRIu32 " needs a newer evtools",
                            version);
    if (load_le32(header + MAGIC_SIZE + 4) != 0)
        return fail_at_byte(fault, reader->name, MAGIC_SIZE + 4,
                            "the stream is damaged, or has a feature that needs a newer evtools");
    return true;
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

/* Takes the span from the end mark. If that is not there, reading the stream will say what is wrong. */
static void peek_span(struct evt_reader *reader)
{
    uint8_t tail[FRAME_HEADER_SIZE + END_PAYLOAD_SIZE];
    const uint8_t *payload = tail + FRAME_HEADER_SIZE;
    struct stat status;
    struct frame_header header;
    if (fstat(reader->descriptor, &status) != 0 || status.st_size < (off_t)sizeof tail ||
        !file_read_at(reader->descriptor, tail, sizeof tail, (uint64_t)status.st_size - sizeof tail) ||
        !frame_unpack_header(tail, &header) || header.type != FRAME_END ||
        header.checksum != hash_bytes(payload, END_PAYLOAD_SIZE))
        return;
    struct evt_span span = frame_unpack_totals(payload).span;
    reader->knows_span = span.start > -EVT_TIME_LIMIT && span.start <= span.end && span.end < EVT_TIME_LIMIT;
    if (reader->knows_span)
        reader->trace->span = span;
}

static bool open_input(struct evt_reader *reader, const char *path, struct fault *fault)
{
    reader->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (reader->descriptor < 0 || fstat(reader->descriptor, &status) != 0)
        return fail_errno(fault, reader->name);
    if (S_ISDIR(status.st_mode))
        return refuse_foreign(reader, path, fault);
    file_widen_pipe(reader->descriptor);
    if (!read_stream_header(reader, path, fault))
        return false;
    if (!reader->options.rewindable)
        return true;
    if (!S_ISREG(status.st_mode)) {
        int pipe = reader->descriptor;
        bool copied = scratch_copy(pipe, reader->name, &reader->descriptor, fault);
        close(pipe);
        if (!copied)
            return false;
    }
    reader->start = lseek(reader->descriptor, 0, SEEK_CUR);
    peek_span(reader);
    return true;
}

static bool enter_definitions(struct evt_reader *reader, const struct fetched *slot, struct fault *fault)
{
    if (slot->offset < reader->entered_until)
        return true;
    reader->entered_until = slot->offset + 1;
    uint32_t flags = reader->entries.flags;
    const char *problem =
        entries_read(&reader->entries, reader->trace, cursor_over(slot->payload.items, slot->payload.count));
    if (!problem && reader->pass.totals.blocks && (flags ^ reader->entries.flags) & early_flags)
        problem = "a flag that must precede all records follows some";
    return !problem || reject(reader, problem, fault);
}

static bool check_end(struct evt_reader *reader, const struct fetched *slot, struct fault *fault)
{
    uint8_t seen[END_PAYLOAD_SIZE];
    frame_pack_totals(&reader->pass.seen, seen);
    if (slot->payload.count != sizeof seen || memcmp(slot->payload.items, seen, sizeof seen) != 0)
        return reject(reader, "the end mark's totals are not those of the blocks", fault);
    return reader->pass.open_locations == 0 || reject(reader, "a location lacks its last block", fault);
}

/* The next block of records or the end mark, after the definitions before it. NULL on failure. */
static struct fetched *fetch_records(struct evt_reader *reader, struct fault *fault)
{
    struct pass *pass = &reader->pass;
    for (;;) {
        struct fetched *slot = prefetch_next(pass->prefetch);
        pass->offset = slot->offset;
        if (slot->fault.kind != FAULT_NONE)
            return slot;
        pass->totals.bytes = slot->offset + FRAME_HEADER_SIZE + slot->header.stored_size;
        if (slot->header.type == FRAME_RECORDS || slot->header.type == FRAME_END)
            return slot;
        if (slot->header.type == FRAME_DEFINITIONS && !enter_definitions(reader, slot, fault))
            return NULL;
    }
}

static const char *check_contents(const struct evt_reader *reader, const struct fetched *slot)
{
    for (enum evt_table table = EVT_NO_TABLE; table < EVT_TABLE_COUNT; table++)
        if (slot->decoder.table_needs[table] > evt_table_size(reader->trace, table))
            return "a record's subject is not defined";
    uint64_t kinds = slot->decoder.kinds & ~shared_kinds;
    if (kinds & (reader->entries.flags & EVT_PROFILE ? ~profile_kinds : profile_kinds))
        return "records of a timeline and of a profile are mixed";
    const struct evt_block *block = &slot->block;
    const struct evt_span *span = &reader->trace->span;
    if (reader->knows_span && block->records.count &&
        (block->records.items[0].time < span->start ||
         block->records.items[block->records.count - 1].time > span->end))
        return "a record lies outside the end mark's span";
    return NULL;
}

static const char *check_sequence(struct pass *pass, const struct evt_block *block)
{
    struct location_state *state = array_at(&pass->locations, block->location);
    if (state->phase == ENDED)
        return "a block follows its location's last";
    if (state->phase == NOT_BEGUN) {
        *state = (struct location_state){.phase = UNDER_WAY, .last_time = INT64_MIN};
        pass->open_locations++;
    }
    if (block->records.count) {
        if (block->records.items[0].time < state->last_time)
            return "time runs backwards";
        state->last_time = block->records.items[block->records.count - 1].time;
    }
    if (block->last) {
        state->phase = ENDED;
        pass->open_locations--;
    }
    return NULL;
}

static void note_skipped(struct evt_trace *trace, const struct evt_block *block)
{
    uint64_t skipped = 0;
    for (size_t i = 0; i < block->records.count; i++)
        skipped += block->records.items[i].kind == EVT_SKIPPED;
    evt_note(trace, EVT_DROPPED, "records of kinds that need a newer evtools", skipped);
}

static bool accept_records(struct evt_reader *reader, struct fetched *slot, struct fault *fault)
{
    struct pass *pass = &reader->pass;
    struct evt_block *block = &slot->block;
    block->location = map_get(&reader->entries.locations, slot->header.location);
    if (block->location == MAP_ABSENT)
        return reject(reader, "a block's location is not defined", fault);
    const char *problem = check_contents(reader, slot);
    if (problem || (problem = check_sequence(pass, block)))
        return reject(reader, problem, fault);
    if (slot->decoder.kinds & KIND_BIT(EVT_SKIPPED) && slot->offset >= reader->entered_until)
        note_skipped(reader->trace, block);
    reader->entered_until = max_size(reader->entered_until, slot->offset + 1);
    frame_add_records(&pass->seen, block->records.items, block->records.count);
    pass->totals.records = pass->seen.records;
    pass->totals.blocks++;
    pass->totals.compressed_blocks += slot->header.flags & FRAME_COMPRESSED;
    return true;
}

/* After damage, the locations that were under way get an empty last block. */
static enum step end_next_location(struct evt_reader *reader, struct evt_block **block)
{
    struct pass *pass = &reader->pass;
    reader->trace->span = pass->seen.span;
    while (pass->next_to_end < pass->locations.count) {
        if (pass->locations.items[pass->next_to_end++].phase == UNDER_WAY) {
            reader->ending = (struct evt_block){.location = pass->next_to_end - 1, .last = true};
            *block = &reader->ending;
            return STEP_ITEM;
        }
    }
    return STEP_END;
}

enum step evt_read(struct evt_reader *reader, struct evt_block **block, struct fault *fault)
{
    struct pass *pass = &reader->pass;
    if (pass->has_ended)
        return end_next_location(reader, block);
    struct fetched *slot = pass->waiting ? pass->waiting : fetch_records(reader, fault);
    pass->waiting = NULL;
    if (!slot)
        return STEP_FAILED;
    if (slot->fault.kind != FAULT_NONE) {
        if (!reader->options.salvage) {
            fault_forward(fault, &slot->fault);
            return STEP_FAILED;
        }
        evt_set_flags(reader->trace, EVT_PARTIAL);
    } else if (slot->header.type == FRAME_RECORDS) {
        *block = &slot->block;
        return accept_records(reader, slot, fault) ? STEP_ITEM : STEP_FAILED;
    } else if (!check_end(reader, slot, fault)) {
        return STEP_FAILED;
    }
    pass->has_ended = true;
    return end_next_location(reader, block);
}

static void end_pass(struct evt_reader *reader)
{
    prefetch_stop(reader->pass.prefetch);
    array_free(&reader->pass.locations);
    reader->pass = (struct pass){0};
}

static bool begin_pass(struct evt_reader *reader, struct fault *fault)
{
    reader->pass.totals.version = FRAME_VERSION;
    reader->pass.prefetch = prefetch_start(reader->descriptor, reader->name, &reader->options);
    reader->pass.waiting = fetch_records(reader, fault);
    return reader->pass.waiting &&
           (reader->options.salvage || fault_forward(fault, &reader->pass.waiting->fault));
}

bool evt_reader_rewind(struct evt_reader *reader, struct fault *fault)
{
    end_pass(reader);
    if (!reader->options.rewindable || lseek(reader->descriptor, reader->start, SEEK_SET) < 0)
        return failf(fault, "%s: cannot be read a second time", reader->name);
    return begin_pass(reader, fault);
}

/* Without a sound end mark only a whole pass can tell what is wrong, or how far a salvaged stream reaches. */
static bool learn_span(struct evt_reader *reader, struct fault *fault)
{
    if (!reader->options.rewindable || reader->knows_span)
        return true;
    struct evt_block *block;
    enum step step;
    while ((step = evt_read(reader, &block, fault)) == STEP_ITEM)
        continue;
    reader->knows_span = true;
    return step == STEP_END && evt_reader_rewind(reader, fault);
}

struct evt_reader *evt_reader_open(const char *path, struct evt_trace *trace,
                                   const struct evt_reader_options *options, struct fault *fault)
{
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    struct evt_reader *reader = memory_zeroed(1, sizeof *reader);
    reader->trace = trace;
    reader->name = memory_printf("%s", path ? path : "standard input");
    if (options)
        reader->options = *options;
    if (open_input(reader, path, fault) && begin_pass(reader, fault) && learn_span(reader, fault))
        return reader;
    evt_reader_close(reader);
    return NULL;
}

const char *evt_reader_name(const struct evt_reader *reader)
{
    return reader->name;
}

struct evt_reader_totals evt_reader_totals(const struct evt_reader *reader)
{
    return reader->pass.totals;
}

void evt_reader_close(struct evt_reader *reader)
{
    if (!reader)
        return;
    end_pass(reader);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    map_free(&reader->entries.locations);
    free(reader->name);
    free(reader);
}

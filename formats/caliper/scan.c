/* Makes the only pass over the text of a .cali file. The records go to a scratch file, in pieces that are
 * each in the order of time. */
#include <inttypes.h>

#include "formats/caliper/shape.h"

#define RECORD_KEY "__rec="

/* A file from which records were filtered has a gap at every other one. Once there are this many pieces, a
 * gap no longer starts a new one. */
enum { MANY_PIECES = 1 << 16 };

/* This limit leaves room to add a clock's offset. */
#define TIME_LIMIT (EVT_TIME_LIMIT / 4)

struct scanner {
    struct cali_file *file;
    struct import *import;
    struct spill *spill;
    struct cali_document document;
    struct cali_shapes shapes;
    struct cali_piece *piece;    /* the one that the previous record went to, or NULL */
    struct spill_extent *extent; /* likewise, also for a record without a time */
    bool has_rank, has_globals, has_activities;
};

static void end_extent(struct scanner *scanner)
{
    if (scanner->extent)
        scanner->extent->size = output_size(&scanner->spill->output) - scanner->extent->offset;
}

static void start_extent(struct scanner *scanner, struct spill_extent *extent)
{
    scanner->extent = extent;
    extent->offset = output_size(&scanner->spill->output);
}

static void spill_record(struct scanner *scanner, const struct cali_shape *shape, int64_t step)
{
    struct output *output = &scanner->spill->output;
    uint8_t *at = (uint8_t *)output_room(output, (2 + shape->operand_count) * VARINT_MAX_SIZE);
    at = store_varint(store_varint(at, shape->number), (uint64_t)step);
    for (size_t i = 0; i < shape->operand_count; i++)
        at = store_varint(at, zigzag(shape->operands[i]));
    output_end_at(output, (char *)at);
}

static bool continues_piece(const struct scanner *scanner, const struct cali_shape *shape)
{
    const struct cali_piece *piece = scanner->piece;
    const int64_t *coordinates = shape->coordinates;
    if (!piece || coordinates[CALI_TIME] < piece->last_time)
        return false;
    if (cali_shape_has(shape, CALI_RANK) && piece->rank != EVT_NONE && piece->rank != coordinates[CALI_RANK])
        return false;
    if (cali_shape_has(shape, CALI_THREAD) && piece->has_thread_id &&
        piece->thread_id != coordinates[CALI_THREAD])
        return false;
    if (piece->previous == EVT_UNKNOWN)
        return true;
    if (!cali_shape_has(shape, CALI_DURATION))
        return !shape->is_marked; /* old versions give a thread's first event no duration */
    int64_t previous = coordinates[CALI_TIME] - coordinates[CALI_DURATION];
    return previous == piece->last_time ||
           (previous > piece->last_time && scanner->file->pieces.count > MANY_PIECES);
}

static void start_piece(struct scanner *scanner, int64_t time)
{
    end_extent(scanner);
    struct cali_piece *piece = scanner->piece = array_push(&scanner->file->pieces);
    *piece = (struct cali_piece){.first_time = time, .previous = EVT_UNKNOWN, .rank = EVT_NONE};
    start_extent(scanner, &piece->extent);
}

static void describe_piece(struct cali_piece *piece, const struct cali_shape *shape)
{
    const int64_t *coordinates = shape->coordinates;
    if (UNLIKELY(piece->previous == EVT_UNKNOWN) && cali_shape_has(shape, CALI_DURATION))
        piece->previous = max_i64(coordinates[CALI_TIME] - coordinates[CALI_DURATION], 0);
    if (cali_shape_has(shape, CALI_RANK))
        piece->rank = (uint32_t)coordinates[CALI_RANK];
    if (cali_shape_has(shape, CALI_THREAD)) {
        piece->has_thread_id = true;
        piece->thread_id = coordinates[CALI_THREAD];
    }
    piece->is_master |= shape->is_master;
    piece->has_messages |= shape->is_message;
}

static bool add_event(struct scanner *scanner, const struct cali_shape *shape, struct fault *fault)
{
    struct cali_file *file = scanner->file;
    int64_t time = shape->coordinates[CALI_TIME];
    if (UNLIKELY(time < 0 || time >= TIME_LIMIT))
        return cali_fail(&scanner->document, fault, "the time offset is out of range");
    if (UNLIKELY(cali_shape_has(shape, CALI_GPU_CLOCK) && !file->has_gpu_clock)) {
        file->has_gpu_clock = true;
        file->gpu_clock_shift = time - shape->coordinates[CALI_GPU_CLOCK];
    }
    /* Umpire's records borrow the time of the one after them, and must not break the chain of durations. */
    if (UNLIKELY(!continues_piece(scanner, shape)))
        start_piece(scanner, time);
    else if (!cali_shape_has(shape, CALI_DURATION) && scanner->piece->previous != EVT_UNKNOWN)
        time = scanner->piece->last_time;
    describe_piece(scanner->piece, shape);
    spill_record(scanner, shape, time - scanner->piece->last_time);
    scanner->piece->last_time = time;
    return true;
}

static void add_untimed(struct scanner *scanner, const struct cali_shape *shape)
{
    if (scanner->piece || !scanner->extent) {
        end_extent(scanner);
        start_extent(scanner, array_push(&scanner->file->untimed));
        scanner->piece = NULL;
    }
    scanner->has_activities |= shape->form == CALI_GPU_WORK;
    spill_record(scanner, shape, 0);
}

static bool add_record(struct scanner *scanner, char *fields, char *end, struct fault *fault)
{
    const struct cali_shape *shape = cali_read_record(&scanner->shapes, fields, end, fault);
    if (!shape)
        return false;
    if (cali_shape_has(shape, CALI_RANK)) {
        int64_t rank = shape->coordinates[CALI_RANK];
        if (UNLIKELY(rank < 0 || rank >= EVT_MAX_RANKS))
            return cali_fail(&scanner->document, fault, "%" PRId64 " is not a rank", rank);
        scanner->file->rank = scanner->has_rank ? scanner->file->rank : (uint32_t)rank;
        scanner->has_rank = true;
    }
    if (shape->form == CALI_EVENT)
        return add_event(scanner, shape, fault);
    add_untimed(scanner, shape);
    return true;
}

static bool add_globals(struct scanner *scanner, const char *fields, struct fault *fault)
{
    struct cali_snapshot *snapshot = &scanner->shapes.snapshot;
    struct cali_file *file = scanner->file;
    if (!cali_snapshot_read(snapshot, &scanner->document, fields, fault))
        return false;
    for (size_t i = 0; i < snapshot->entries.count; i++) {
        const char *key = snapshot->entries.items[i].attribute->name,
                   *value = snapshot->entries.items[i].text;
        *array_push(&file->globals) =
            (struct evt_metadata){.key = arena_copy(&file->arena, key, strlen(key)),
                                  .value = arena_copy(&file->arena, value, strlen(value))};
    }
    scanner->has_globals = true;
    return true;
}

/* Returns the fields of a line that holds this kind of record, or NULL if it holds another kind. */
static inline char *after_kind(char *line, const char *kind)
{
    size_t size = strlen(kind);
    return memcmp(line, kind, size) == 0 && (line[size] == ',' || !line[size]) ? line + size : NULL;
}

static bool read_line(struct scanner *scanner, char *line, size_t length, bool is_ended, struct fault *fault)
{
    char *fields;
    if (LIKELY(is_ended && (fields = after_kind(line, RECORD_KEY "ctx"))))
        return add_record(scanner, fields, line + length, fault);
    if ((fields = after_kind(line, RECORD_KEY "globals")))
        return add_globals(scanner, fields, fault);
    if (strspn(line, " \t") == length)
        return true;
    if (!is_ended)
        return cali_fail(&scanner->document, fault, "%s",
                         memchr(line, '\r', length - 1) ? "lines end in CR alone; convert them to LF"
                                                        : "the file is cut inside a record");
    if ((fields = after_kind(line, RECORD_KEY "node")))
        return cali_add_node(&scanner->document, fields, fault);
    return cali_fail(&scanner->document, fault, "expected " RECORD_KEY "node, ctx or globals");
}

/* The versions of Caliper that have globals always end a file with them. So even a file that is cut between
 * two lines can be recognised. */
static bool is_whole(const struct scanner *scanner, struct fault *fault)
{
    return scanner->has_globals || !scanner->document.has_global_attribute ||
           cali_fail(&scanner->document, fault,
                     "the file is cut: its last record must be " RECORD_KEY "globals");
}

static bool read_lines(struct scanner *scanner, struct input *input, struct fault *fault)
{
    char *line;
    size_t length;
    bool is_ended;
    enum step step;
    while ((step = input_line(input, &line, &length, &is_ended, fault)) == STEP_ITEM)
        if (!read_line(scanner, line, length, is_ended, fault))
            return false;
    return step == STEP_END && is_whole(scanner, fault);
}

#define spill_array(spill, array) spill_add(spill, (array)->items, (array)->count * sizeof *(array)->items)

static bool spill_actions(struct scanner *scanner, struct fault *fault)
{
    struct cali_file *file = scanner->file;
    struct cali_shapes *shapes = &scanner->shapes;
    struct cali_translator translator = {.import = scanner->import,
                                         .document = &scanner->document,
                                         .has_events = file->pieces.count > 0,
                                         .has_activities = scanner->has_activities,
                                         .devices = &file->devices};
    bool ok = true;
    for (size_t i = 0; ok && i < shapes->keys.keys.count; i++)
        if ((ok = cali_snapshot_read(&shapes->snapshot, &scanner->document, shapes->keys.keys.items[i].bytes,
                                     fault)))
            cali_translate(&translator, &shapes->snapshot);
    file->action_list = spill_array(scanner->spill, &translator.actions.list);
    file->operands = spill_array(scanner->spill, &translator.actions.operands);
    file->members = spill_array(scanner->spill, &translator.actions.members);
    cali_translator_free(&translator);
    return ok && spill_flush(scanner->spill, fault);
}

bool cali_scan(struct cali_file *file, struct import *import, struct spill *spill, struct fault *fault)
{
    struct input *input = import_open(import, file->path, fault);
    if (!input)
        return false;
    struct scanner scanner = {
        .file = file, .import = import, .spill = spill, .shapes.document = &scanner.document};
    file->spill = spill;
    cali_document_open(&scanner.document, input);
    bool ok = read_lines(&scanner, input, fault) || import_salvage(import, fault);
    end_extent(&scanner);
    ok = ok && spill_actions(&scanner, fault);
    cali_shapes_free(&scanner.shapes);
    cali_document_close(&scanner.document);
    input_close(input);
    return ok;
}

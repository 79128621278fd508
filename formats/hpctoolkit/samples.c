#include "formats/hpctoolkit/samples.h"

#include <inttypes.h>

#include "base/files/file.h"

enum { CHUNK_BYTES = 4096 * SAMPLE_SIZE };

struct stack_writer {
    const struct sample_source *source;
    struct evt_track track;
    uint32_t frame;
    int64_t now;
    ARRAY(uint32_t) entering;
};

uint64_t samples_start(struct database *file, const struct trace_line *line)
{
    for (uint64_t at = line->start; at < line->end; at += SAMPLE_SIZE)
        if (database_number(file, at + SAMPLE_CONTEXT, sizeof(uint32_t)) != 0)
            return database_number(file, at, sizeof(uint64_t));
    return UINT64_MAX;
}

/* Frames are compared, not names: two calls from different lines of one caller are two calls. */
static void move_to(struct stack_writer *writer, uint32_t target)
{
    const struct frame_tree *tree = writer->source->tree;
    const struct stack_frame *frames = tree->frames.items;
    uint32_t from = writer->frame, to = target;
    size_t entering = 0;
    array_reserve(&writer->entering, (size_t)frames[target].depth + 1);
    while (from != to) {
        if (frames[from].depth >= frames[to].depth) {
            evt_leave(&writer->track, writer->now, frames[from].region);
            from = frames[from].parent;
        } else {
            writer->entering.items[entering++] = to;
            to = frames[to].parent;
        }
    }
    while (entering > 0)
        evt_enter(&writer->track, writer->now,
                  frame_region(tree, writer->source->import, writer->entering.items[--entering]));
    writer->frame = target;
}

static bool add_sample(struct stack_writer *writer, const uint8_t *sample, uint64_t offset,
                       struct fault *fault)
{
    const struct sample_source *source = writer->source;
    uint32_t context = load_le32(sample + SAMPLE_CONTEXT);
    uint32_t frame = map_get(&source->tree->by_context, context);
    if (frame == NO_FRAME && writer->frame == NO_FRAME)
        return true;
    if (frame == MAP_ABSENT)
        return fail_at_byte(fault, source->file->path, offset, "context %" PRIu32 " is not in meta.db",
                            context);
    int64_t time = (int64_t)(load_le64(sample) - source->origin);
    if (time < writer->now || time >= EVT_TIME_LIMIT)
        return fail_at_byte(fault, source->file->path, offset, "a sample's time is out of order");
    writer->now = time;
    move_to(writer, frame);
    return true;
}

/* The samples are read into a buffer and not through the mapping, so that memory does not grow with the
 * file. */
static bool add_chunk(struct stack_writer *writer, uint64_t offset, size_t size, struct fault *fault)
{
    const struct sample_source *source = writer->source;
    uint8_t chunk[CHUNK_BYTES];
    if (!file_read_at(source->file->descriptor, chunk, size, offset))
        return fail_errno(fault, source->file->path);
    for (size_t at = 0; at < size; at += SAMPLE_SIZE)
        if (!add_sample(writer, chunk + at, offset + at, fault) && !import_salvage(source->import, fault))
            return false;
    return evt_writer_ok(source->import->writer, fault);
}

bool samples_write(const struct sample_source *source, const struct trace_line *line, uint32_t location,
                   struct fault *fault)
{
    struct stack_writer writer = {.source = source};
    evt_track_open(&writer.track, source->import->writer, location);
    bool done = true;
    for (uint64_t at = line->start; done && at < line->end; at += CHUNK_BYTES)
        done = add_chunk(&writer, at, min_size(CHUNK_BYTES, line->end - at), fault);
    move_to(&writer, NO_FRAME); /* nothing says how long the last sample lasted */
    evt_track_close(&writer.track);
    array_free(&writer.entering);
    return done;
}

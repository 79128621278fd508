#include "evt/frame_input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "evt/codec.h"

/* Each read from a pipe may cost a switch between processes, so it takes several blocks at once. In a file
 * the payload after a header may be skipped, so little more is read than is needed. */
enum { PIPE_READ_AHEAD = 256 << 10, FILE_READ_AHEAD = 1 << 10 };

static evt_folder_opener *open_folder;

void evt_set_folder_opener(evt_folder_opener *opener)
{
    open_folder = opener;
}

bool frame_input_reject(const struct frame_input *input, uint64_t offset, const char *problem,
                        struct fault *fault)
{
    return fail_at_byte(fault, input->name, offset, "damaged stream: %s", problem);
}

/* Adds at most `room` bytes to the buffer. Returns 0 at the end of the input, and -1 with errno set. */
static ssize_t read_more(struct frame_input *input, size_t room)
{
    uint8_t *to = input->buffer.items + input->buffer.count;
    off_t from = input->file_start + (off_t)(input->offset + input->buffer.count);
    /* A file that is read twice must be the same both times, though a recording may still be growing. */
    if (input->is_file && input->options.rewindable)
        room = min_size(room, input->size - min_size(input->size, input->offset + input->buffer.count));
    for (;;) {
        ssize_t got =
            input->is_file ? pread(input->descriptor, to, room, from) : read(input->descriptor, to, room);
        bool tries_again = got < 0 ? errno == EINTR
                                   : got == 0 && input->options.await_more &&
                                         input->options.await_more(input->options.context);
        if (!tries_again)
            return got;
    }
}

/* Reads until the buffer holds the next `size` bytes, or the input ends. Returns false if reading fails. */
static bool fill(struct frame_input *input, size_t size, struct fault *fault)
{
    struct bytes *buffer = &input->buffer;
    if (buffer->count - input->position >= size)
        return true;
    size_t room = size + (input->is_file ? FILE_READ_AHEAD : PIPE_READ_AHEAD);
    array_reserve(buffer, room + CODEC_PADDING);
    buffer->count -= input->position;
    memmove(buffer->items, buffer->items + input->position, buffer->count);
    input->position = 0;
    for (ssize_t got = 1; got && buffer->count < size; buffer->count += (size_t)got)
        if ((got = read_more(input, room - buffer->count)) < 0)
            return fail_at_byte(fault, input->name, input->offset + buffer->count, "%s", strerror(errno));
    memset(buffer->items + buffer->count, 0, CODEC_PADDING);
    return true;
}

static const uint8_t *take(struct frame_input *input, size_t size, struct fault *fault)
{
    if (!fill(input, size, fault))
        return NULL;
    size_t left = input->buffer.count - input->position;
    if (left < size) {
        fault_set_at(fault, input->name, "byte", input->offset + left,
                     "the stream ends without its end mark: it was cut, or the program that wrote it failed");
        return NULL;
    }
    input->position += size;
    input->offset += size;
    return input->buffer.items + input->position - size;
}

#define FOREIGN_ADVICE "for a trace in another format, begin the pipe with: trace2evt %s |"

static bool check_stream_header(struct frame_input *input, const char *path, struct fault *fault)
{
    if (!fill(input, STREAM_HEADER_SIZE, fault))
        return false;
    const uint8_t *header = input->buffer.items;
    size_t got = input->buffer.count;
    if (got == 0)
        return fail_at_byte(fault, input->name, 0,
                            "the input is empty; the program that wrote it may have failed");
    if (memcmp(header, FRAME_MAGIC, min_size(got, MAGIC_SIZE)) != 0)
        return fail_at_byte(fault, input->name, 0, "not an evt stream; " FOREIGN_ADVICE,
                            path ? path : "TRACE");
    if (got < STREAM_HEADER_SIZE)
        return fail_at_byte(fault, input->name, got, "the stream ends inside its header");
    uint32_t version = load_le32(header + MAGIC_SIZE);
    if (version != FRAME_VERSION)
        return fail_at_byte(fault, input->name, MAGIC_SIZE,
                            "the stream is damaged, or its format version %" PRIu32 " needs a newer evtools",
                            version);
    if (load_le32(header + MAGIC_SIZE + 4) != 0)
        return fail_at_byte(fault, input->name, MAGIC_SIZE + 4,
                            "the stream is damaged, or has a feature that needs a newer evtools");
    return true;
}

/* Copies what the buffer holds, and the rest of the pipe, to a scratch file, and goes on from there. */
static bool move_to_scratch(struct frame_input *input, struct fault *fault)
{
    int scratch;
    if (!scratch_open(&scratch, fault))
        return false;
    bool copied = true;
    while (copied && input->buffer.count) {
        input->offset = input->size += input->buffer.count;
        input->position = input->buffer.count;
        copied = (file_write(scratch, input->buffer.items, input->buffer.count) || scratch_failed(fault)) &&
                 fill(input, 1, fault);
    }
    close(input->descriptor);
    input->descriptor = scratch;
    input->is_file = true;
    frame_input_seek(input, 0, 0);
    return copied;
}

bool frame_input_open(struct frame_input *input, const char *path, const struct evt_reader_options *options,
                      struct fault *fault)
{
    *input = (struct frame_input){
        .name = memory_printf("%s", path ? path : "standard input"),
        .options = *options,
    };
    input->descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return fail_errno(fault, input->name);
    if (S_ISDIR(status.st_mode) && path && open_folder && !open_folder(path, &input->descriptor, fault))
        return false;
    if (fstat(input->descriptor, &status) != 0 || S_ISDIR(status.st_mode))
        return failf(fault, "%s: this folder holds no recording of evt-record; " FOREIGN_ADVICE, input->name,
                     path ? path : "TRACE");
    input->is_file = S_ISREG(status.st_mode);
    if (input->is_file) {
        input->file_start = lseek(input->descriptor, 0, SEEK_CUR);
        input->size = (uint64_t)(status.st_size - input->file_start);
    }
    file_widen_pipe(input->descriptor);
    return check_stream_header(input, path, fault) &&
           (input->is_file || !options->rewindable || move_to_scratch(input, fault)) &&
           take(input, STREAM_HEADER_SIZE, fault);
}

bool frame_input_duplicate(struct frame_input *input, const struct frame_input *original, struct fault *fault)
{
    *input = (struct frame_input){.name = memory_printf("%s", original->name),
                                  .options = original->options,
                                  .is_file = true,
                                  .file_start = original->file_start,
                                  .size = original->size,
                                  .offset = STREAM_HEADER_SIZE};
    input->descriptor = fcntl(original->descriptor, F_DUPFD_CLOEXEC, 0);
    return input->descriptor >= 0 || fail_errno(fault, input->name);
}

void frame_input_close(struct frame_input *input)
{
    if (input->descriptor >= 0)
        close(input->descriptor);
    array_free(&input->buffer);
    free(input->name);
}

static const char *unpack_header(const uint8_t *packed, struct frame_header *header)
{
    if (!frame_unpack_header(packed, header))
        return "the checksum of a block's header is wrong";
    if (header->size > EVT_BLOCK_MAX_SIZE || header->stored_size > header->size ||
        (!(header->flags & FRAME_COMPRESSED) && header->stored_size != header->size))
        return "a block's size is out of range";
    return NULL;
}

bool frame_input_header(struct frame_input *input, struct frame_header *header, struct fault *fault)
{
    uint64_t offset = input->offset;
    const uint8_t *packed = take(input, FRAME_HEADER_SIZE, fault);
    if (!packed)
        return false;
    const char *problem = unpack_header(packed, header);
    if (!problem && header->serial != input->serial++)
        problem = "a block is missing or out of place";
    return !problem || frame_input_reject(input, offset, problem, fault);
}

const uint8_t *frame_input_payload(struct frame_input *input, const struct frame_header *header,
                                   struct fault *fault)
{
    return take(input, header->stored_size, fault);
}

void frame_input_skip(struct frame_input *input, const struct frame_header *header)
{
    if (header->stored_size <= input->buffer.count - input->position) {
        input->position += header->stored_size;
        input->offset += header->stored_size;
    } else {
        frame_input_seek(input, min_size(input->offset + header->stored_size, input->size), input->serial);
    }
}

void frame_input_seek(struct frame_input *input, uint64_t offset, uint32_t serial)
{
    input->offset = offset;
    input->serial = serial;
    input->position = input->buffer.count = 0;
}

bool frame_input_bytes_at(const struct frame_input *input, uint64_t offset, void *bytes, size_t size)
{
    return file_read_at(input->descriptor, bytes, size, (uint64_t)input->file_start + offset);
}

bool frame_input_stretch(const struct frame_input *input, uint64_t offset, size_t size, struct bytes *buffer,
                         struct fault *fault)
{
    uint8_t *bytes = bytes_room(buffer, size + CODEC_PADDING);
    memset(bytes + size, 0, CODEC_PADDING);
    buffer->count += size;
    return frame_input_bytes_at(input, offset, bytes, size) ||
           fail_at_byte(fault, input->name, offset, "%s", strerror(errno));
}

const uint8_t *frame_input_block_in(const struct frame_input *input, const uint8_t *packed, uint64_t offset,
                                    uint32_t stored_size, struct frame_header *header, struct fault *fault)
{
    const char *problem = unpack_header(packed, header);
    if (!problem && header->stored_size != stored_size)
        problem = "a block is missing or out of place";
    return !problem || frame_input_reject(input, offset, problem, fault) ? packed + FRAME_HEADER_SIZE : NULL;
}

const uint8_t *frame_input_block_at(const struct frame_input *input, uint64_t offset, uint32_t stored_size,
                                    struct frame_header *header, struct bytes *buffer, struct fault *fault)
{
    buffer->count = 0;
    return frame_input_stretch(input, offset, FRAME_HEADER_SIZE + (size_t)stored_size, buffer, fault)
               ? frame_input_block_in(input, buffer->items, offset, stored_size, header, fault)
               : NULL;
}

/* Without this check, all but the first of several streams that were joined with cat would be lost
 * unnoticed. */
bool frame_input_expect_end(struct frame_input *input, struct fault *fault)
{
    if (input->options.await_more)
        return true;
    return fill(input, 1, fault) && (input->position == input->buffer.count ||
                                     fail_at_byte(fault, input->name, input->offset,
                                                  "data follows the end mark; evt-merge joins streams"));
}

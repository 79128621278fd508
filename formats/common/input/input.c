/* The window lies in one buffer. When that has no room for another chunk, the unread bytes move to its front.
 */
#include "formats/common/input/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/text.h"
#include "formats/common/input/decompress.h"

enum { READ_SIZE = DECOMPRESS_CHUNK, FIRST_READ_SIZE = 64 << 10 };

struct input_source {
    int descriptor;
    bool owns_descriptor, has_ended;
    char *name;
    struct decompressor *decompressor;
    char *buffer;
    size_t capacity;        /* without the padding */
    uint64_t buffer_offset; /* of the buffer's first byte in the decompressed data */
};

static size_t window_size(const struct input *input)
{
    return (size_t)(input->end - input->at);
}

static void end_window_at(struct input *input, char *end)
{
    input->end = end;
    memset(end, 0, INPUT_PADDING);
}

static void make_room(struct input *input)
{
    struct input_source *source = input->source;
    size_t held = window_size(input);
    if ((size_t)(input->end - source->buffer) + READ_SIZE <= source->capacity)
        return;
    source->buffer_offset += (uint64_t)(input->at - source->buffer);
    memmove(source->buffer, input->at, held);
    if (held + held / 2 + READ_SIZE > source->capacity) {
        source->capacity = 2 * held + READ_SIZE;
        source->buffer = memory_resize(source->buffer, source->capacity + INPUT_PADDING, 1);
    }
    input->at = source->buffer;
    end_window_at(input, source->buffer + held);
}

static enum step read_plain(struct input *input, size_t *size, struct fault *fault)
{
    struct input_source *source = input->source;
    ssize_t got = source->has_ended ? 0 : file_read(source->descriptor, input->end, 1, READ_SIZE);
    if (got < 0) {
        fault_set_errno(fault, input->name);
        return STEP_FAILED;
    }
    *size = (size_t)got;
    source->has_ended = got == 0;
    return got ? STEP_ITEM : STEP_END;
}

enum step input_more(struct input *input, struct fault *fault)
{
    if (window_size(input) >= INPUT_MAX_WINDOW) {
        fault_set_at(fault, input->name, "byte", input_offset(input, input->at),
                     "a line or item is longer than %d MiB", INPUT_MAX_WINDOW >> 20);
        return STEP_FAILED;
    }
    make_room(input);
    size_t size = 0;
    struct decompressor *decompressor = input->source->decompressor;
    enum step step = decompressor ? decompressor_next(decompressor, input->end, &size, fault)
                                  : read_plain(input, &size, fault);
    end_window_at(input, input->end + size);
    return step;
}

enum step input_need(struct input *input, size_t size, struct fault *fault)
{
    enum step step = STEP_ITEM;
    while (step == STEP_ITEM && window_size(input) < size)
        step = input_more(input, fault);
    return step;
}

static bool read_head(struct input *input, struct fault *fault)
{
    struct input_source *source = input->source;
    source->capacity = FIRST_READ_SIZE + READ_SIZE;
    input->at = source->buffer = memory_resize(NULL, source->capacity + INPUT_PADDING, 1);
    ssize_t got = file_read(source->descriptor, source->buffer, DECOMPRESS_MAGIC_SIZE, FIRST_READ_SIZE);
    if (got < 0)
        return fail_errno(fault, input->name);
    source->decompressor = decompressor_new(source->descriptor, input->name, source->buffer, (size_t)got);
    input->is_compressed = source->decompressor != NULL;
    end_window_at(input, source->buffer + (source->decompressor ? 0 : got));
    return true;
}

struct input *input_open(const char *path, struct fault *fault)
{
    bool is_stdin = text_equals(path, "-");
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fault_set_errno(fault, path);
        return NULL;
    }
    file_widen_pipe(descriptor);
    struct input *input = memory_zeroed(1, sizeof *input);
    input->source = memory_zeroed(1, sizeof *input->source);
    input->line_end = '\n';
    input->source->descriptor = descriptor;
    input->source->owns_descriptor = !is_stdin;
    input->name = input->source->name = memory_printf("%s", is_stdin ? "standard input" : path);
    if (read_head(input, fault))
        return input;
    input_close(input);
    return NULL;
}

bool input_is_pipe(const char *path)
{
    return text_equals(path, "-") || !path_is_file(path);
}

size_t input_mark_size(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return text_starts_with(text, mark) ? sizeof mark - 1 : 0;
}

const char *input_text_start(const char *head)
{
    head += input_mark_size(head);
    return head + strspn(head, " \t\r\n");
}

char input_line_end_of(const char *head)
{
    const char *first = head + strcspn(head, "\r\n");
    return first[0] == '\r' && first[strspn(first, "\r")] != '\n' ? '\r' : '\n';
}

/* A failure to read is ignored here, because the next read meets it again. */
void input_choose_line_end(struct input *input)
{
    enum { HEAD_SIZE = 4096 };
    struct fault ignored = {0};
    input_need(input, HEAD_SIZE, &ignored);
    input->line_end = input_line_end_of(input->at);
}

enum step input_line(struct input *input, char **line, size_t *length, bool *is_ended, struct fault *fault)
{
    char *feed;
    enum step step = STEP_ITEM;
    for (size_t seen = 0; !(feed = memchr(input->at + seen, input->line_end, window_size(input) - seen));) {
        seen = window_size(input);
        if ((step = input_more(input, fault)) != STEP_ITEM)
            break;
    }
    if (step == STEP_FAILED || input->at == input->end)
        return step;
    char *end = feed ? feed : input->end;
    *line = input->at + (input_offset(input, input->at) == 0 ? input_mark_size(input->at) : 0);
    input->at = feed ? feed + 1 : end;
    input->line++;
    end -= end > *line && end[-1] == '\r';
    *end = '\0';
    *length = (size_t)(end - *line);
    if (is_ended)
        *is_ended = feed != NULL;
    return STEP_ITEM;
}

uint64_t input_offset(const struct input *input, const char *position)
{
    return input->source->buffer_offset + (uint64_t)(position - input->source->buffer);
}

void input_close(struct input *input)
{
    if (!input)
        return;
    decompressor_free(input->source->decompressor);
    if (input->source->owns_descriptor)
        close(input->source->descriptor);
    free(input->source->buffer);
    free(input->source->name);
    free(input->source);
    free(input);
}

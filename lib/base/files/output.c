#include "base/files/output.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file.h"
#include "base/files/folder.h"
#include "base/text/decimal.h"
#include "base/text/text.h"

enum { BUFFER_SIZE = 128 << 10, USUAL_LINE = 256, WRITE_BACK_SIZE = 16 << 20 };

/* Each write to a pipe may wake its reader. Two buffers of this size fit in a widened one. */
enum { PIPE_BUFFER_SIZE = 512 << 10 };

static void attach(struct output *output, int descriptor, const char *name, bool owns_descriptor)
{
    output->descriptor = descriptor;
    output->owns_descriptor = owns_descriptor;
    output->is_terminal = isatty(descriptor);
    output->name = memory_printf("%s", name);
    output->is_wide_pipe = file_widen_pipe(descriptor);
}

void output_to_descriptor(struct output *output, int descriptor, const char *name)
{
    *output = (struct output){0};
    attach(output, descriptor, name, false);
}

void output_to_memory(struct output *output)
{
    *output = (struct output){.descriptor = -1};
}

char *output_as_text(struct output *output)
{
    output_char(output, '\0');
    return (char *)output->buffer.items;
}

static bool open_in_place(struct output *output, const char *path, int flags, struct fault *fault)
{
    *output = (struct output){0};
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return fail_errno(fault, path);
    attach(output, descriptor, path, true);
    return true;
}

bool output_create(struct output *output, const char *path, struct fault *fault)
{
    return open_in_place(output, path, O_CREAT | O_EXCL, fault);
}

bool output_append(struct output *output, const char *path, struct fault *fault)
{
    return open_in_place(output, path, O_CREAT | O_APPEND, fault);
}

/* Returns the descriptor that a name such as /dev/fd/3 stands for, or -1. Replacing the file behind it would
 * lose what the shell was asked to append to. */
static int named_descriptor(const char *path)
{
    if (text_equals(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (text_equals(path, "/dev/stderr"))
        return STDERR_FILENO;
    if (!text_starts_with(path, "/dev/fd/") && !text_starts_with(path, "/proc/self/fd/"))
        return -1;
    const char *digits = path_name(path);
    uint64_t number;
    const char *end = decimal_unsigned(digits, digits + strlen(digits), &number);
    return end && !*end && number <= INT32_MAX ? (int)number : -1;
}

bool output_is_descriptor(const char *path)
{
    return named_descriptor(path) >= 0;
}

bool output_open(struct output *output, const char *path, struct fault *fault)
{
    if (!path || strcmp(path, "-") == 0) {
        output_to_descriptor(output, STDOUT_FILENO, "standard output");
        return true;
    }
    if (named_descriptor(path) >= 0) {
        output_to_descriptor(output, named_descriptor(path), path);
        return true;
    }
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return open_in_place(output, path, 0, fault);
    *output = (struct output){0};
    int descriptor;
    if (!staged_file(&output->staged, path, &descriptor, fault))
        return false;
    attach(output, descriptor, path, true);
    return true;
}

static void write_out(struct output *output, const struct bytes *bytes)
{
    if (output->fault.kind == FAULT_NONE &&
        !(output->write ? output->write(output, bytes)
                        : file_write(output->descriptor, bytes->items, bytes->count)))
        fault_set_errno(&output->fault, output->name);
    if (output->staged.path && output->flushed % WRITE_BACK_SIZE + bytes->count >= WRITE_BACK_SIZE)
        file_start_sync(output->descriptor);
    output->flushed += bytes->count;
}

void output_flush(struct output *output)
{
    if (output->descriptor < 0 && !output->write)
        return;
    write_out(output, &output->buffer);
    output->buffer.count = 0;
}

void output_send(struct output *output, const struct bytes *bytes)
{
    if (output->descriptor < 0) {
        output_write(output, bytes->items, bytes->count);
        return;
    }
    output_flush(output);
    write_out(output, bytes);
}

void output_make_room(struct output *output, size_t size)
{
    output_flush(output);
    size_t usual = output->is_wide_pipe ? PIPE_BUFFER_SIZE : BUFFER_SIZE;
    bytes_room(&output->buffer, max_size(size + 1, output->descriptor < 0 ? USUAL_LINE : usual));
}

void output_printf(struct output *output, const char *format, ...)
{
    for (size_t room = USUAL_LINE;;) {
        char *start = output_room(output, room);
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)max_i64(vsnprintf(start, room, format, arguments), 0);
        va_end(arguments);
        if (length < room) {
            output_end_at(output, start + length);
            return;
        }
        room = length + 1;
    }
}

bool output_commit(struct output *output, struct fault *fault)
{
    output_flush(output);
    if (output->owns_descriptor && close(output->descriptor) != 0)
        fault_set_errno(&output->fault, output->name);
    output->owns_descriptor = false;
    bool done = output_ok(output, fault) && (!output->staged.path || staged_commit(&output->staged, fault));
    output_discard(output);
    return done;
}

void output_discard(struct output *output)
{
    if (output->owns_descriptor)
        close(output->descriptor);
    staged_discard(&output->staged);
    array_free(&output->buffer);
    free(output->name);
    *output = (struct output){0};
}

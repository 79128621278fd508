#include "tests/support/scratch.h"

#include <stdio.h>
#include <unistd.h>

#include "base/files/file.h"

static void require(bool done, const struct fault *fault)
{
    if (!done) {
        fprintf(stderr, "%s\n", fault->text);
        abort();
    }
}

void scratch_stream_open(struct scratch_stream *stream)
{
    struct fault fault = {0};
    require(scratch_open(&stream->descriptor, &fault), &fault);
    snprintf(stream->path, sizeof stream->path, "/proc/self/fd/%d", stream->descriptor);
    output_to_descriptor(&stream->output, stream->descriptor, stream->path);
}

void scratch_stream_close(struct scratch_stream *stream)
{
    output_discard(&stream->output);
    close(stream->descriptor);
}

struct input *scratch_input(const void *bytes, size_t size)
{
    struct scratch_stream file;
    struct fault fault = {0};
    scratch_stream_open(&file);
    require(file_write(file.descriptor, bytes, size) || scratch_failed(&fault), &fault);
    struct input *input = input_open(file.path, &fault);
    require(input != NULL, &fault);
    scratch_stream_close(&file);
    return input;
}

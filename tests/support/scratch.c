#include "tests/support/scratch.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

void scratch_stream_open(struct scratch_stream *stream)
{
    struct fault fault = {0};
    if (!scratch_open(&stream->descriptor, &fault)) {
        fprintf(stderr, "%s\n", fault.text);
        abort();
    }
    snprintf(stream->path, sizeof stream->path, "/proc/self/fd/%d", stream->descriptor);
    output_to_descriptor(&stream->output, stream->descriptor, stream->path);
}

void scratch_stream_close(struct scratch_stream *stream)
{
    output_discard(&stream->output);
    close(stream->descriptor);
}

/* Streams and inputs in scratch files, for unit tests. */
#ifndef EVT_TESTS_SCRATCH_H
#define EVT_TESTS_SCRATCH_H

#include "base/files/output.h"
#include "formats/common/input/input.h"

struct scratch_stream {
    int descriptor;
    char path[32]; /* opens the file again from its start */
    struct output output;
};

/* Aborts if no file can be made. */
void scratch_stream_open(struct scratch_stream *stream);
void scratch_stream_close(struct scratch_stream *stream);

/* Opens a file that holds these bytes, or aborts. */
struct input *scratch_input(const void *bytes, size_t size);

#endif

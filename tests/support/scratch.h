/* Streams in scratch files, for unit tests. */
#ifndef EVT_TESTS_SCRATCH_H
#define EVT_TESTS_SCRATCH_H

#include "base/output.h"

struct scratch_stream {
    int descriptor;
    char path[32]; /* opens the file again from its start */
    struct output output;
};

/* Aborts if no file can be made. */
void scratch_stream_open(struct scratch_stream *stream);
void scratch_stream_close(struct scratch_stream *stream);

#endif

/* Turns the samples of a trace line into calls. A sample says what the stack is from its time on. */
#ifndef EVT_FORMATS_HPCTOOLKIT_SAMPLES_H
#define EVT_FORMATS_HPCTOOLKIT_SAMPLES_H

#include "formats/hpctoolkit/frames.h"
#include "formats/hpctoolkit/lines.h"

/* What all lines share. */
struct sample_source {
    struct import *import;
    const struct database *file;
    const struct frame_tree *tree;
    uint64_t origin; /* time zero */
};

/* Returns the time of the line's first sample in which something runs; UINT64_MAX if there is none. */
uint64_t samples_start(struct database *file, const struct trace_line *line);

bool samples_write(const struct sample_source *source, const struct trace_line *line, uint32_t location,
                   struct fault *fault);

#endif

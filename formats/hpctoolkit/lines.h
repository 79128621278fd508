/* Reads the lines of trace.db, and the thread or GPU stream that profile.db says each belongs to. */
#ifndef EVT_FORMATS_HPCTOOLKIT_LINES_H
#define EVT_FORMATS_HPCTOOLKIT_LINES_H

#include "formats/hpctoolkit/database.h"

enum { SAMPLE_SIZE = 12, SAMPLE_CONTEXT = 8 }; /* u64 nanoseconds since 1970, u32 context id */

/* In the order in which a rank's locations are numbered. */
enum identifier { ID_RANK, ID_NODE, ID_DEVICE, ID_GPU_CONTEXT, ID_STREAM, ID_THREAD, IDENTIFIER_COUNT };

struct trace_line {
    uint64_t start, end;           /* of its samples in trace.db */
    int64_t ids[IDENTIFIER_COUNT]; /* logical; EVT_UNKNOWN where the profile has none */
    uint32_t profile;
    uint32_t rank, thread;
};

/* An ARRAY with a name. */
struct trace_lines {
    struct trace_line *items;
    size_t count, capacity;
};

/* Gives all lines, empty ones too, by rank and thread. */
bool trace_lines_read(struct trace_lines *lines, struct database *meta, struct database *profiles,
                      struct database *samples, struct fault *fault);

uint32_t trace_line_define(const struct trace_line *line, struct evt_trace *trace);

#endif

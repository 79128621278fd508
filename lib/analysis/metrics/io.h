/* File operations, by the part of the program that asked for them or by file. */
#ifndef EVT_ANALYSIS_METRICS_IO_H
#define EVT_ANALYSIS_METRICS_IO_H

#include "engine/place.h"
#include "evt/feed.h"

enum io_key { IO_BY_REGION = 1, IO_BY_FILE = 2 };

enum io_direction { IO_READING, IO_WRITING, IO_OTHER, IO_DIRECTION_COUNT };

struct io_total {
    int64_t count, time;
    int64_t sized_count, sized_time, bytes; /* of the operations whose size is known */
};

struct io_row {
    struct place place;
    const char *region, *file; /* "" unless it is a key */
    struct io_total totals[IO_DIRECTION_COUNT];
};

/* Empty when zeroed. */
struct io_summary {
    ARRAY(struct io_row) rows; /* by place and falling bytes */
};

/* `keys` is a set of enum io_key. */
bool io_summary_of(struct feed *feed, unsigned keys, enum view_by by, struct io_summary *summary,
                   struct fault *fault);

#endif

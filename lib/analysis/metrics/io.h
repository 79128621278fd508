/* Sums file operations by the part of the program that asked for them, or by file. */
#ifndef EVT_ANALYSIS_METRICS_IO_H
#define EVT_ANALYSIS_METRICS_IO_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

enum io_key { IO_BY_REGION = 1, IO_BY_FILE = 2 };

enum io_direction { IO_READING, IO_WRITING, IO_OTHER, IO_DIRECTION_COUNT };

struct io_total {
    int64_t count, time;
    int64_t sized_count, sized_time, bytes; /* these cover only the operations whose size is known */
};

struct io_row {
    struct place place;
    const char *region, *file; /* each is set only if it is one of the keys */
    struct io_total totals[IO_DIRECTION_COUNT];
};

/* Set the first two members, and zero the rest. */
struct io_summary {
    unsigned keys; /* a set of enum io_key */
    enum view_by by;
    struct keyed_rows rows; /* holds struct io_row, by place and then by falling bytes */
};

struct pass io_pass(struct io_summary *summary);
void io_summary_free(void *summary);

#endif

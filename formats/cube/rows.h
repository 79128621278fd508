/* Turns the values of a Cube profile into the rows of a profile stream. */
#ifndef EVT_FORMATS_CUBE_ROWS_H
#define EVT_FORMATS_CUBE_ROWS_H

#include "formats/cube/metric.h"

struct cube_metrics {
    struct cube_metric *items;
    size_t count, capacity;
};

/* What has been read and defined before any value is. */
struct cube_profile {
    struct import *import;
    struct cube_source source;
    struct cube_metrics metrics;
    uint32_t *locations; /* the ids in the stream, by Cube's id */
    bool is_our_own;
};

bool cube_write_rows(const struct cube_profile *profile, struct fault *fault);

#endif

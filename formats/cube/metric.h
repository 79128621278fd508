/* The stored values of one metric. N.index lists the call paths that have a row, and N.data holds those rows,
 * each with a value for every location. */
#ifndef EVT_FORMATS_CUBE_METRIC_H
#define EVT_FORMATS_CUBE_METRIC_H

#include "formats/cube/anchor.h"

enum cube_number_kind { CUBE_REAL, CUBE_SIGNED, CUBE_UNSIGNED };

struct cube_data_type {
    const char *name;
    enum cube_number_kind kind;
    uint8_t size;    /* of a value */
    uint8_t skipped; /* the bytes of a value before its number */
    uint8_t width;   /* of that number */
    bool is_extreme; /* a minimum or maximum, which must not be added up */
};

struct cube_metric {
    const struct cube_item *item;
    const struct cube_data_type *type;
    bool is_inclusive, is_big_endian;
    ARRAY(uint32_t) paths; /* by row */
    int descriptor;        /* the archive's, or that of the scratch file if the rows were compressed */
    uint64_t offset;       /* of the first row there */
    uint64_t stored_at;    /* where N.data begins in the archive, for messages */
};

/* What the metrics of one profile share. */
struct cube_source {
    struct cube_archive archive;
    struct cube_anchor anchor;
    uint32_t *inclusive_order; /* the call path at each position of an inclusive metric */
    struct spill inflated;
};

/* Returns NULL for a type whose values are not single numbers. */
const struct cube_data_type *cube_data_type_named(const char *name);

/* Finds the rows of a metric whose item and type are set. The caller frees `paths`, after a failure too. */
bool cube_metric_open(struct cube_metric *metric, struct cube_source *source, struct fault *fault);

/* Decodes `count` stored values, and puts them `stride` apart. Unsigned counters that have wrapped around
 * give negative numbers. */
void cube_decode(const struct cube_metric *metric, const uint8_t *bytes, size_t count, double *values,
                 size_t stride);

#endif

/* Reads ctx records quickly, by working out only once what each shape of record holds.
 *
 * A record's shape is its text without the numbers in its data field. */
#ifndef EVT_FORMATS_CALIPER_SHAPE_H
#define EVT_FORMATS_CALIPER_SHAPE_H

#include "formats/caliper/file.h"

struct cali_column {
    const struct cali_attribute *attribute;
    int64_t *target; /* where its value goes; NULL if it is of no use */
};

struct cali_shape {
    uint32_t number;
    enum cali_form form;
    size_t column_count, operand_count;
    struct cali_column *columns;
    int64_t *operands;
    bool has_text; /* Some immediate values are texts. Each distinct text then makes a shape of its own. */

    /* The time, rank and thread of its records. Each comes from the tree, or from the record that was read
     * last. */
    unsigned roles; /* a bit for each of these that it has */
    int64_t coordinates[CALI_GPU_CLOCK + 1];
    bool is_master, is_marked, is_message;
};

/* Set the document, and zero the rest. */
struct cali_shapes {
    struct cali_document *document;
    struct interner keys; /* the fields of each shape, which cali_snapshot_read takes */
    ARRAY(struct cali_shape *) list;
    struct cali_snapshot snapshot;
    struct bytes key;
    struct arena arena;
};

static inline bool cali_shape_has(const struct cali_shape *shape, enum cali_role role)
{
    return shape->roles >> role & 1;
}

/* Reads what follows "__rec=ctx", up to the NUL at `end`, into its shape. Returns NULL on failure. */
const struct cali_shape *cali_read_record(struct cali_shapes *shapes, char *fields, char *end,
                                          struct fault *fault);
void cali_shapes_free(struct cali_shapes *shapes);

#endif

/* Reads the two files beside a .prv. The .pcf names its numbers, and the .row its threads and nodes.
 *
 *     EVENT_TYPE                                   LEVEL NODE SIZE 1
 *     9  50000001  MPI Point-to-point              node17
 *     VALUES
 *     1  MPI_Send
 */
#ifndef EVT_FORMATS_PARAVER_LABELS_H
#define EVT_FORMATS_PARAVER_LABELS_H

#include "base/interner.h"
#include "formats/common/import/import.h"

struct labelled_type {
    const char *label;
    uint32_t list; /* types that share their values have the same */
};

/* It is empty when zeroed. Any thread may look things up. */
struct prv_labels {
    struct map type_numbers;
    ARRAY(struct labelled_type) types;
    ARRAY(bool) has_values;     /* by list; list 0 holds the states */
    struct interner value_keys; /* a list and a value */
    ARRAY(const char *) values, threads, nodes;
    struct arena texts;
};

/* Returns NAME.pcf for NAME.prv or NAME.prv.gz, and likewise for other endings. The caller frees it. */
char *path_beside_prv(const char *prv_path, const char *ending);

/* Either file may be missing. */
bool prv_labels_read(struct prv_labels *labels, struct import *import, const char *prv_path,
                     struct fault *fault);
void prv_labels_free(struct prv_labels *labels);

/* These give NULL where there is no label. */
const char *label_of_type(const struct prv_labels *labels, int64_t type);
const char *label_of_value(const struct prv_labels *labels, int64_t type, int64_t value);
const char *label_of_state(const struct prv_labels *labels, int64_t state);

bool prv_labels_name_values(const struct prv_labels *labels, int64_t type);

#endif

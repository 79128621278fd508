/* A table of texts by id, such as the names of threads. */
#ifndef EVT_FORMATS_COMMON_IMPORT_LABELS_H
#define EVT_FORMATS_COMMON_IMPORT_LABELS_H

#include "base/interner.h"

/* It is empty when zeroed. */
struct labels {
    struct map by_id;
    struct interner texts;
};

/* Does nothing if the text is NULL or empty. */
void labels_set(struct labels *labels, int64_t id, const char *text);

/* Returns NULL if there is none. */
const char *labels_get(const struct labels *labels, int64_t id);
void labels_free(struct labels *labels);

#endif

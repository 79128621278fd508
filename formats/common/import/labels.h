/* Texts by id, such as the names of threads. */
#ifndef EVT_FORMATS_COMMON_IMPORT_LABELS_H
#define EVT_FORMATS_COMMON_IMPORT_LABELS_H

#include "base/interner.h"

/* Empty when zeroed. */
struct labels {
    struct map by_id;
    struct interner texts;
};

/* NULL and the empty text set nothing. */
void labels_set(struct labels *labels, int64_t id, const char *text);

/* NULL if there is none. */
const char *labels_get(const struct labels *labels, int64_t id);
void labels_free(struct labels *labels);

#endif

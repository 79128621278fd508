/* Collects the metadata of a run from a source in which every rank repeats nearly the same keys and
 * values. */
#ifndef EVT_FORMATS_COMMON_IMPORT_METADATA_H
#define EVT_FORMATS_COMMON_IMPORT_METADATA_H

#include "evt/trace.h"

/* Set the trace, and zero the rest. Release `shared` with interner_free. */
struct run_metadata {
    struct evt_trace *trace;
    struct interner shared;
    bool has_rank;
    uint32_t first_rank;
};

/* The first rank's values describe the whole run. Later ranks keep only what differs from those. */
void run_metadata_add(struct run_metadata *run, uint32_t rank, const char *key, const char *value);

#endif

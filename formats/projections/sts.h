/* Reads a run's NAME.sts, which gives names to the numbers in its logs.
 *
 *     VERSION 11.0
 *     CHARE 5 "Tile" 2
 *     ENTRY CHARE 158 "step(int it)" 5 21
 *     EVENT 11 stencil sweep
 */
#ifndef EVT_FORMATS_PROJECTIONS_STS_H
#define EVT_FORMATS_PROJECTIONS_STS_H

#include "formats/common/import/import.h"

enum sts_table { STS_CHARE, STS_ENTRY, STS_EVENT, STS_STAT, STS_FUNCTION, STS_PAPI, STS_TABLE_COUNT };

/* Log versions, in tenths, that changed a layout. */
enum { VERSION_WITH_CPU_TIME = 65, VERSION_WITH_DIMENSIONS = 90 };

enum { MAX_PAPI_COUNTERS = 64 };

struct sts_item {
    const char *name;
    int64_t detail; /* a chare's dimensions, if it is an array; an entry's chare */
};

/* It is empty when zeroed. */
struct sts {
    int64_t version, processors, papi_counters;
    struct map by_id[STS_TABLE_COUNT];
    ARRAY(struct sts_item) items;
    struct arena names;
};

/* Also stores what it says about the run as metadata. */
bool sts_read(struct sts *sts, struct import *import, const char *path, struct fault *fault);
void sts_free(struct sts *sts);

/* Returns a name such as "Chare::entry", or "event 7" for an id that is not listed. The caller frees it. */
char *sts_name(const struct sts *sts, enum sts_table table, int64_t id);

/* Returns the number of indices that identify the array element on which an entry method ran, or 0. */
size_t sts_dimensions(const struct sts *sts, int64_t entry);

#endif

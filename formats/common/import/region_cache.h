/* A cache in front of import_region, for readers that meet a region's name at every event. */
#ifndef EVT_FORMATS_COMMON_IMPORT_REGION_CACHE_H
#define EVT_FORMATS_COMMON_IMPORT_REGION_CACHE_H

#include "formats/common/import/import.h"

/* Set the first three fields and zero the rest. Its size is bounded, because there can be as many names as
 * events before a rename rule folds them together. */
struct region_cache {
    struct import *import;
    enum evt_class category;
    const char *group;
    struct interner names;
    ARRAY(uint32_t) regions;
    size_t name_bytes;
};

uint32_t region_cache_find(struct region_cache *cache, const char *name, size_t size);
void region_cache_free(struct region_cache *cache);

#endif

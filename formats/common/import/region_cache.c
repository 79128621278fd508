#include "formats/common/import/region_cache.h"

enum { MAX_NAMES = 1 << 16, MAX_NAME_BYTES = 8 << 20 };

uint32_t region_cache_find(struct region_cache *cache, const char *name, size_t size)
{
    if (UNLIKELY(cache->regions.count == MAX_NAMES || cache->name_bytes > MAX_NAME_BYTES))
        region_cache_free(cache);
    uint32_t number = interner_add(&cache->names, name, size);
    if (UNLIKELY(number == cache->regions.count)) {
        struct evt_region region = {.name = cache->names.keys.items[number].bytes,
                                    .category = cache->category,
                                    .group = cache->group};
        *array_push(&cache->regions) = import_region(cache->import, &region);
        cache->name_bytes += size;
    }
    return cache->regions.items[number];
}

void region_cache_free(struct region_cache *cache)
{
    interner_free(&cache->names);
    array_free(&cache->regions);
    cache->name_bytes = 0;
}

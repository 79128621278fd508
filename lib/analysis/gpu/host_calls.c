#include "analysis/gpu/host_calls.h"

#include <ctype.h>

#include "base/text/text.h"

/* XLA learns through callbacks that work is done, so its waits contain no call into the GPU's runtime. */
static bool is_wait_of_xla(const char *name)
{
    return text_ends_with(name, "Buffer::Await") || text_ends_with(name, "UntilReady") ||
           text_ends_with(name, "block_until_ready");
}

bool call_awaits_gpu(const struct evt_region *region)
{
    const char *name = region->name;
    bool blocks = (strstr(name, "Memcpy") || text_ends_with(name, "Free")) && !strstr(name, "Async");
    return region->category == EVT_CLASS_GPU_API ? blocks || strcasestr(name, "Synchronize")
                                                 : is_wait_of_xla(name);
}

/* XLA and MTIA name a launch after its kernel or job, without a runtime's prefix. */
bool call_launches(const struct evt_region *region)
{
    /* A name may start with underscores, as __hipRegisterFunction does. */
    const char *name = region->name + strspn(region->name, "_");
    bool has_prefix =
        text_starts_with(name, "cu") || text_starts_with(name, "hip") || text_starts_with(name, "hsa_");
    return region->category == EVT_CLASS_GPU_API &&
           (!has_prefix || strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset"));
}

bool operator_awaits_gpu(const char *name)
{
    return text_equals(name, "aten::item") || text_equals(name, "aten::_local_scalar_dense");
}

/* The words are compared without letter case and separators, as in "Data loading" and "load_batch". */
bool call_loads_input(const char *name)
{
    static const char *const words[] = {"dataload", "loaddata",   "loadbatch",       "nextbatch",
                                        "getbatch", "fetchbatch", "iteratorgetnext", "inputpipeline"};
    char letters[256];
    size_t size = 0;
    for (; *name && size + 1 < sizeof letters; name++)
        if (!strchr("_- ", *name))
            letters[size++] = (char)tolower((unsigned char)*name);
    letters[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(letters, words[i]))
            return true;
    return false;
}

bool gpu_ranks_hold(struct gpu_ranks *ranks, const struct evt_trace *trace, uint32_t rank)
{
    for (; ranks->locations_seen < trace->locations.count; ranks->locations_seen++) {
        const struct evt_location *location = &trace->locations.items[ranks->locations_seen];
        if (location->kind == EVT_GPU_STREAM)
            map_put(&ranks->known, location->rank, 0);
    }
    return map_get(&ranks->known, rank) != MAP_ABSENT;
}

/* This is the recorder's half of sites.h. It is a separate file so that the recorder does not need libdw. */
#include "analysis/merge/sites.h"

#include <inttypes.h>
#include <sys/stat.h>

char *site_module_key(const char *module)
{
    struct stat status;
    if (stat(module, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return memory_printf("module.%jd.%jd:%s", (intmax_t)status.st_size, (intmax_t)status.st_mtime, module);
}

void site_describe(struct evt_trace *trace, struct output *text, const char *module, uint64_t offset)
{
    output_printf(text, "%s+0x%" PRIx64, module, offset);
    char *key = site_module_key(module);
    if (key)
        evt_add_metadata(trace, EVT_NONE, key, module);
    free(key);
}

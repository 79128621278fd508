/* Names call sites. The recorder writes "/path/of/module+0x1a2b", and evt-merge turns that into "solve at
 * main.c:42". */
#ifndef EVT_ANALYSIS_MERGE_SITES_H
#define EVT_ANALYSIS_MERGE_SITES_H

#include "base/files/output.h"
#include "evt/trace.h"

/* The group of regions that come from samples. */
#define SAMPLED_GROUP "sampled"

/* Writes one frame, and adds metadata by which the module can be recognised later. */
void site_describe(struct evt_trace *trace, struct output *text, const char *module, uint64_t offset);

/* Returns the metadata key that identifies the module's file as it is now, or NULL if the file cannot be
 * seen. The caller frees it. */
char *site_module_key(const char *module);

/* A zeroed struct is ready for use. */
struct site_resolver {
    struct interner paths;
    ARRAY(struct resolver_module) modules;
    struct interner sites;
    ARRAY(char *) resolved;
    struct interner addresses;
    ARRAY(size_t) first_functions; /* one for each sampled address */
    ARRAY(uint32_t) functions;
};

/* Returns the site in words. The text lives as long as the resolver. `trace` is the recording that the site
 * comes from. A frame keeps its offset if its module is gone or has changed. */
const char *site_resolve(struct site_resolver *resolver, const struct evt_trace *trace, const char *site);

/* Defines the functions at a sampled address as regions of `to`, which must be the same trace in every call.
 * Returns their ids, outermost first and ended by EVT_NONE. They are valid until the next call. */
const uint32_t *site_functions(struct site_resolver *resolver, const struct evt_trace *trace,
                               const struct evt_region *sampled, struct evt_trace *to);

void site_resolver_free(struct site_resolver *resolver);

#endif

/* Call sites. The recorder writes "/path/of/module+0x1a2b", and evt-merge turns that into "solve at
 * main.c:42". */
#ifndef EVT_ANALYSIS_MERGE_SITES_H
#define EVT_ANALYSIS_MERGE_SITES_H

#include "base/files/output.h"
#include "evt/trace.h"

/* The group of regions that come from samples. */
#define SAMPLED_GROUP "sampled"

/* Writes one frame, and adds metadata by which the module can be recognised later. */
void site_describe(struct evt_trace *trace, struct output *text, const char *module, uint64_t offset);

/* The metadata key that says a module is as it is now, for the caller to free; NULL if it cannot be seen. */
char *site_module_key(const char *module);

/* Ready when zeroed. */
struct site_resolver {
    struct interner paths;
    ARRAY(struct resolver_module) modules;
    struct interner sites;
    ARRAY(char *) resolved;
    struct interner addresses;
    ARRAY(size_t) first_functions; /* by address */
    ARRAY(uint32_t) functions;
};

/* The site in words, which lives as long as the resolver. `trace` is the recording that it comes from. Frames
 * in modules that are gone or changed keep their offset. */
const char *site_resolve(struct site_resolver *resolver, const struct evt_trace *trace, const char *site);

/* Defines the functions at a sampled address as regions of `to`, which must always be the same. Returns their
 * ids, outermost first and ended by EVT_NONE, which last until the next call. */
const uint32_t *site_functions(struct site_resolver *resolver, const struct evt_trace *trace,
                               const struct evt_region *sampled, struct evt_trace *to);

void site_resolver_free(struct site_resolver *resolver);

#endif

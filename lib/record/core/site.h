/* A region for each routine and call site. Sites are written as module and offset, which are equal on all
 * ranks wherever the modules are loaded. */
#ifndef EVT_RECORD_SITE_H
#define EVT_RECORD_SITE_H

#include "record/core/thread.h"

/* A loaded program or library. */
struct module {
    const char *path; /* NULL if there is none */
    uintptr_t bias;   /* what was added to the addresses in its file */
};

struct module module_at(const void *address);

/* What is called. It must be static, since its address stands for it. */
struct callee {
    const char *name;
    enum evt_class category;
};

/* Addresses have at most 48 bits, and the product spreads the callee's over all 64. */
static inline uint64_t site_key(const struct callee *callee, uint64_t site)
{
    return site ^ (uintptr_t)callee * 0x9e3779b97f4a7c15U;
}

/* MAP_ABSENT if this thread has not met the site yet. */
static inline uint32_t site_find(const struct thread *thread, const struct callee *callee, const void *site)
{
    return map_get(&thread->regions_by_site, site_key(callee, (uintptr_t)site));
}

uint32_t site_define(struct thread *thread, const struct callee *callee, const void *site);

/* `site` is a return address, or NULL if it is unknown. */
static inline uint32_t site_region(struct thread *thread, const struct callee *callee, const void *site)
{
    uint32_t region = site_find(thread, callee, site);
    return LIKELY(region != MAP_ABSENT) ? region : site_define(thread, callee, site);
}

/* The same for --depth, with the callers of the site, which must be on the stack. */
uint32_t site_region_with_callers(struct thread *thread, const struct callee *callee, const void *site);

#endif

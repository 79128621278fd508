/* Defines a region for each pair of routine and call site. A site is written as a module and an offset, which
 * are equal on all ranks wherever the modules are loaded. */
#ifndef EVT_RECORD_SITE_H
#define EVT_RECORD_SITE_H

#include "record/core/thread.h"

/* A module is a program or a library that has been loaded. */
struct module {
    const char *path; /* NULL if there is none */
    uintptr_t bias;   /* what was added to the addresses in its file */
};

struct module module_at(const void *address);

/* This describes a function that is called. It must be static, since its address stands for it. */
struct callee {
    const char *name;
    enum evt_class category;
};

/* An address has at most 48 bits, so the product spreads the callee's address over all 64. */
static inline uint64_t site_key(const struct callee *callee, uint64_t site)
{
    return site ^ (uintptr_t)callee * 0x9e3779b97f4a7c15U;
}

/* Returns the region of the site, or MAP_ABSENT if this thread has not met it yet. */
static inline uint32_t site_find(const struct thread *thread, const struct callee *callee, const void *site)
{
    return map_get(&thread->regions_by_site, site_key(callee, (uintptr_t)site));
}

uint32_t site_define(struct thread *thread, const struct callee *callee, const void *site);

/* Returns the region of the site, and defines it if need be. `site` is a return address, or NULL if that is
 * unknown. */
static inline uint32_t site_region(struct thread *thread, const struct callee *callee, const void *site)
{
    uint32_t region = site_find(thread, callee, site);
    return LIKELY(region != MAP_ABSENT) ? region : site_define(thread, callee, site);
}

/* With --depth, the region also names the callers of the site. The site must be on the stack. */
uint32_t site_region_with_callers(struct thread *thread, const struct callee *callee, const void *site);

#endif

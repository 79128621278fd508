#include "record/core/site.h"

#include <execinfo.h>
#include <link.h>

#include "analysis/merge/sites.h"
#include "base/files/folder.h"
#include "base/hash.h"

/* Up to this many frames, of the recorder and of a Fortran binding, lie between backtrace and the program. */
enum { OWN_FRAMES = 16 };

struct search {
    uintptr_t address;
    struct module found;
};

static int look_in_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            search->found = (struct module){module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe",
                                            module->dlpi_addr};
    }
    return search->found.path != NULL;
}

/* This avoids dladdr, which would wait while a library's constructor runs, and the constructor may be waiting
 * for this thread. */
struct module module_at(const void *address)
{
    struct search search = {(uintptr_t)address};
    dl_iterate_phdr(look_in_module, &search);
    return search.found;
}

static void describe_frame(struct output *text, const void *address)
{
    struct module module = module_at(address);
    if (!module.path) {
        output_text(text, "unknown");
        return;
    }
    char *path = path_real(module.path);
    site_describe(process.trace, text, path ? path : module.path, (uintptr_t)address - module.bias);
    free(path);
}

static uint32_t define_region(const struct callee *callee, const void *const *frames, size_t count)
{
    struct output site;
    output_to_memory(&site);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            output_char(&site, '\n');
        describe_frame(&site, frames[i]);
    }
    struct evt_region region = {
        .name = callee->name, .category = callee->category, .site = output_as_text(&site)};
    uint32_t id = evt_define_region(process.trace, &region);
    output_discard(&site);
    return id;
}

uint32_t site_define(struct thread *thread, const struct callee *callee, const void *site)
{
    uint32_t region = define_region(callee, &site, site ? 1 : 0);
    map_put(&thread->regions_by_site, site_key(callee, (uintptr_t)site), region);
    return region;
}

uint32_t site_region_with_callers(struct thread *thread, const struct callee *callee, const void *site)
{
    void *frames[OWN_FRAMES + MAX_SITE_DEPTH];
    size_t count = (size_t)backtrace(frames, OWN_FRAMES + (int)process.settings.depth);
    size_t first = 0;
    while (first < count && frames[first] != site)
        first++;
    if (first == count)
        return site_region(thread, callee, site);
    count = min_size(count - first, process.settings.depth);
    uint64_t key = site_key(callee, hash_bytes(frames + first, count * sizeof *frames));
    uint32_t region = map_get(&thread->regions_by_site, key);
    if (region == MAP_ABSENT) {
        region = define_region(callee, (const void *const *)frames + first, count);
        map_put(&thread->regions_by_site, key, region);
    }
    return region;
}

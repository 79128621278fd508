/* Call sites as module and offset, which are equal on all ranks wherever the modules are loaded. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include "analysis/merge/sites.h"
#include "base/hash.h"
#include "record/mpi/recorder.h"

/* Frames between backtrace and the program: the recorder's, and those of a Fortran binding. */
enum { OWN_FRAMES = 16 };

static void describe_frame(struct output *text, const void *address)
{
    Dl_info symbol;
    struct link_map *module = NULL;
    if (!dladdr1(address, &symbol, (void **)&module, RTLD_DL_LINKMAP) || !module) {
        output_text(text, "unknown");
        return;
    }
    char *path = realpath(module->l_name[0] ? module->l_name : "/proc/self/exe", NULL);
    site_describe(process.trace, text, path ? path : symbol.dli_fname, (uintptr_t)address - module->l_addr);
    free(path);
}

__attribute__((noinline)) static uint32_t define_region(enum routine routine, const void *const *frames,
                                                        size_t count)
{
    struct output site;
    output_to_memory(&site);
    for (size_t i = 0; i < count; i++) {
        describe_frame(&site, frames[i]);
        output_char(&site, i + 1 < count ? '\n' : '\0');
    }
    struct evt_region region = {
        .name = routine_names[routine], .category = EVT_CLASS_MPI, .site = (const char *)site.buffer.items};
    uint32_t id = evt_define_region(process.trace, &region);
    output_discard(&site);
    return id;
}

static inline uint32_t region_of(struct thread *thread, uint64_t key, enum routine routine,
                                 const void *const *frames, size_t count)
{
    key ^= (uint64_t)routine << 48;
    uint32_t region = map_get(&thread->regions_by_site, key);
    if (UNLIKELY(region == MAP_ABSENT))
        map_put(&thread->regions_by_site, key, region = define_region(routine, frames, count));
    return region;
}

__attribute__((noinline)) static uint32_t region_of_path(struct thread *thread, enum routine routine,
                                                         const void *site)
{
    void *frames[OWN_FRAMES + MAX_SITE_DEPTH];
    size_t count = (size_t)backtrace(frames, OWN_FRAMES + (int)process.settings.depth);
    size_t first = 0;
    while (first < count && frames[first] != site)
        first++;
    if (first == count)
        return region_of(thread, (uintptr_t)site, routine, &site, 1);
    count = min_size(count - first, (size_t)process.settings.depth);
    return region_of(thread, hash_bytes(frames + first, count * sizeof *frames), routine,
                     (const void *const *)frames + first, count);
}

uint32_t site_region(struct thread *thread, enum routine routine, const void *site)
{
    if (process.settings.depth > 1)
        return region_of_path(thread, routine, site);
    return region_of(thread, (uintptr_t)site, routine, &site, 1);
}

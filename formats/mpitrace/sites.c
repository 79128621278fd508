#include "formats/mpitrace/sites.h"

#include <inttypes.h>
#include <stdio.h>

enum { PAGE_BYTES = 4096 };

/* Tells apart a rank's addresses that share an offset in their page by the order in which they turn up. */
static uint64_t claim_page_offset(struct mpitrace_sites *sites, uint32_t scope, uint32_t address)
{
    uint32_t page_offset = address % PAGE_BYTES;
    uint32_t ordinal = map_get(&sites->ordinals, map_pair(scope, page_offset));
    if (ordinal == MAP_ABSENT)
        ordinal = 0;
    map_put(&sites->ordinals, map_pair(scope, page_offset), ordinal + 1);
    return map_pair(scope, ordinal * PAGE_BYTES + page_offset);
}

static uint32_t shown_address(struct mpitrace_sites *sites, uint32_t scope, uint32_t address)
{
    if (address == 0 || address == MAP_ABSENT)
        return 0;
    uint64_t key = map_pair(scope, address);
    uint32_t shown = map_get(&sites->translated, key);
    if (shown != MAP_ABSENT)
        return shown;

    uint64_t page_offset = claim_page_offset(sites, scope, address);
    shown = map_get(&sites->shown, key);
    if (shown == MAP_ABSENT)
        shown = map_get(&sites->by_page_offset, page_offset);
    if (shown == MAP_ABSENT) {
        shown = address;
        map_put(&sites->by_page_offset, page_offset, address);
        map_put(&sites->shown, key, address);
    }
    map_put(&sites->translated, key, shown);
    return shown;
}

static uint32_t define_region(struct mpitrace_sites *sites, struct import *import,
                              const struct mpitrace_record *record)
{
    uint32_t parent = shown_address(sites, record->routine, record->callers[0]);
    uint32_t grandparent = parent ? shown_address(sites, parent, record->callers[1]) : 0;
    char site[sizeof "0xffffffff\n0xffffffff"] = "";
    if (grandparent)
        (void)snprintf(site, sizeof site, "0x%08" PRIx32 "\n0x%08" PRIx32, parent, grandparent);
    else if (parent)
        (void)snprintf(site, sizeof site, "0x%08" PRIx32, parent);
    return import_region(import,
                         &(struct evt_region){.name = mpitrace_routine(record->routine)->name, .site = site});
}

uint32_t mpitrace_region(struct mpitrace_sites *sites, struct import *import,
                         const struct mpitrace_record *record)
{
    uint64_t callers = map_pair(record->callers[0], record->callers[1]);
    uint32_t region = map_get(&sites->regions[record->routine], callers);
    if (region == MAP_ABSENT) {
        region = define_region(sites, import, record);
        map_put(&sites->regions[record->routine], callers, region);
    }
    return region;
}

void mpitrace_sites_end_rank(struct mpitrace_sites *sites)
{
    for (size_t i = 0; i < MPITRACE_ROUTINES; i++)
        map_free(&sites->regions[i]);
    map_free(&sites->translated);
    map_free(&sites->ordinals);
}

void mpitrace_sites_free(struct mpitrace_sites *sites)
{
    mpitrace_sites_end_rank(sites);
    map_free(&sites->shown);
    map_free(&sites->by_page_offset);
}

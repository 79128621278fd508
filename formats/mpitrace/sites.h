/* Defines a region for each routine and call site, which is the same on all ranks.
 *
 * Position-independent code lies at another address on each rank, and only an address's offset in its page
 * agrees. A site is therefore known by that offset, and shown with the address of the first rank that had
 * it. */
#ifndef EVT_FORMATS_MPITRACE_SITES_H
#define EVT_FORMATS_MPITRACE_SITES_H

#include "formats/common/import/import.h"
#include "formats/mpitrace/record.h"

/* It is empty when zeroed. Addresses are compared within a scope. The scope of a parent's address is the
 * routine, and that of a grandparent's address is the parent. */
struct mpitrace_sites {
    struct map shown;          /* of all ranks: (scope, address) if it is one that is shown */
    struct map by_page_offset; /* of all ranks: (scope, ordinal and page_offset) to the shown address */

    struct map regions[MPITRACE_ROUTINES]; /* of this rank: callers to region */
    struct map translated;                 /* of this rank: (scope, address) to the shown address */
    struct map ordinals; /* of this rank: (scope, page_offset) to how many addresses had it */
};

uint32_t mpitrace_region(struct mpitrace_sites *sites, struct import *import,
                         const struct mpitrace_record *record);
void mpitrace_sites_end_rank(struct mpitrace_sites *sites);
void mpitrace_sites_free(struct mpitrace_sites *sites);

#endif

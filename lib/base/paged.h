/* An array of any length in bounded memory: pages that do not fit wait in a scratch file.
 *
 * Every item exists from the start, zeroed. Access is quick as long as it moves along a limited number of
 * places, such as one for each rank. An item's address holds for the next PAGED_GRACE accesses. */
#ifndef EVT_BASE_PAGED_H
#define EVT_BASE_PAGED_H

#include "base/map.h"
#include "base/memory.h"
#include "base/number.h"

enum { PAGED_ITEMS = 128, PAGED_GRACE = 64, PAGED_USUAL_MEMORY = 24 << 20 };

struct page {
    char *items;
    uint64_t number, last_use;
    bool changed;
};

/* Unused when zeroed. */
struct paged {
    size_t item_size, page_limit;
    ARRAY(struct page) pages;
    struct map by_number;
    struct page *recent;
    uint64_t uses;
    size_t next_victim;
    uint64_t file_pages; /* 0 while there is no file */
    int descriptor;
    struct arena arena;
    struct fault fault;
};

void paged_start(struct paged *paged, size_t item_size, size_t memory);

/* Makes a page the recent one. */
void paged_turn(struct paged *paged, uint64_t number);

static inline const void *paged_get(struct paged *paged, uint64_t index)
{
    if (!paged->recent || paged->recent->number != index / PAGED_ITEMS)
        paged_turn(paged, index / PAGED_ITEMS);
    return paged->recent->items + index % PAGED_ITEMS * paged->item_size;
}

static inline void *paged_change(struct paged *paged, uint64_t index)
{
    (void)paged_get(paged, index);
    paged->recent->changed = true;
    return paged->recent->items + index % PAGED_ITEMS * paged->item_size;
}

/* False once the scratch file has failed. Items may then read as zero, so ask before showing a result. */
static inline bool paged_ok(const struct paged *paged, struct fault *fault)
{
    return fault_forward(fault, &paged->fault);
}

void paged_free(struct paged *paged);

#endif

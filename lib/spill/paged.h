/* An array of any length in bounded memory: pages that do not fit wait in a scratch file.
 *
 * Every item exists from the start, zeroed. Access is quick as long as it moves along a limited number of
 * places, such as one for each rank. An item's address holds for the next PAGED_GRACE accesses. */
#ifndef EVT_SPILL_PAGED_H
#define EVT_SPILL_PAGED_H

#include "base/map.h"
#include "base/memory.h"
#include "base/number.h"
#include "spill/spill.h"

enum { PAGED_ITEMS = 128, PAGED_GRACE = 64, PAGED_SHORTCUTS = 1 << 17, PAGED_USUAL_MEMORY = 24 << 20 };

/* What a frame of the memory holds. */
struct page {
    uint64_t number, last_use;
    bool changed;
};

/* Unused when zeroed. */
struct paged {
    char *frames; /* NULL until the first access */
    size_t item_size, frame_count;
    _Atomic size_t mapped_frames; /* for which the system has been asked for memory */
    uint64_t in_place; /* so many items lie at their own index; 0 once the array has outgrown its memory */
    ARRAY(struct page) pages; /* by frame, from then on */
    struct map frame_of;      /* by page number */
    uint32_t *likely_frames;  /* a shortcut past that map, by the low bits of the number */
    /* The page that was fetched last needs no second look: its first item, where that lies, and how many
     * items may be read and changed there, which is all or none. */
    uint64_t recent_index, recent_place, recent_items[2];
    uint64_t uses;
    bool is_frozen;
    size_t next_victim;
    uint64_t file_pages; /* 0 while there is no file */
    struct spill file;
    struct fault fault;
};

void paged_start(struct paged *paged, size_t item_size, size_t memory);

/* Brings an item into memory, and returns its place there. */
uint64_t paged_fetch(struct paged *paged, uint64_t index, bool changes);

static inline void *paged_item(struct paged *paged, uint64_t index, bool changes)
{
    uint64_t place = index;
    if (UNLIKELY(index >= paged->in_place))
        place = index - paged->recent_index < paged->recent_items[changes]
                    ? index - paged->recent_index + paged->recent_place
                    : paged_fetch(paged, index, changes);
    return paged->frames + place * paged->item_size;
}

static inline const void *paged_get(struct paged *paged, uint64_t index)
{
    return paged_item(paged, index, false);
}

static inline void *paged_change(struct paged *paged, uint64_t index)
{
    return paged_item(paged, index, true);
}

/* A hint that an item will soon be needed. A processor follows only a few places by itself. */
static ALWAYS_INLINE void paged_expect(const struct paged *paged, uint64_t index)
{
    if (paged->likely_frames)
        index = (uint64_t)paged->likely_frames[index / PAGED_ITEMS % PAGED_SHORTCUTS] * PAGED_ITEMS +
                index % PAGED_ITEMS;
    else if (index >= paged->in_place)
        return;
    __builtin_prefetch(paged->frames + index * paged->item_size);
}

/* Gets the memory for the items up to this one from the system, which costs more than filling it. Threads
 * that share an array under a lock may call this outside the lock, once the array has been accessed. */
void paged_prepare(struct paged *paged, uint64_t index);

/* For an array that will not change any more. True if it has stayed within its memory: any number of threads
 * may then read it at once. */
bool paged_freeze(struct paged *paged);

/* False once the scratch file has failed. Items may then read as zero, so ask before showing a result. */
static inline bool paged_ok(const struct paged *paged, struct fault *fault)
{
    return fault_forward(fault, &paged->fault);
}

void paged_free(struct paged *paged);

#endif

/* An array of any length in bounded memory. The pages that do not fit wait in a scratch file.
 *
 * Every item exists from the start, and is zero. Access is quick as long as it moves along a limited number
 * of places in the array, such as one for each rank. The address of an item stays valid for the next
 * PAGED_GRACE accesses.
 *
 * The memory is divided into frames. While the array fits, all items lie in place. After that only the first
 * half of the frames keep their pages, and the others serve as a cache (page_cache.h). */
#ifndef EVT_SPILL_PAGED_H
#define EVT_SPILL_PAGED_H

#include "spill/page_cache.h"

/* At first a page holds PAGED_ITEMS items, or fewer if they are large. */
enum { PAGED_ITEMS = 128, PAGED_GRACE = PAGE_CACHE_GRACE, PAGED_USUAL_MEMORY = 24 << 20 };

/* A zeroed one may be freed, but needs paged_start before any other use. */
struct paged {
    char *frames; /* NULL until the first access */
    size_t item_size, frame_count;
    unsigned page_shift;          /* a page holds 2 to this power of items */
    _Atomic size_t mapped_frames; /* how many frames the system has been asked to back with memory */
    uint64_t in_place;            /* the items below this index lie at their own index in the memory */
    bool is_frozen;
    bool is_view; /* the frames and the file belong to another array */
    struct page_cache cache;
};

void paged_start(struct paged *paged, size_t item_size, size_t memory);

/* Brings an item that does not lie in place into memory, and returns where it is. */
uint64_t paged_fetch(struct paged *paged, uint64_t index, bool changes);

/* Where an item is, if its page is in this frame. */
static inline uint64_t paged_place(const struct paged *paged, uint64_t index, uint32_t frame)
{
    return index + ((frame - (index >> paged->page_shift)) << paged->page_shift);
}

static ALWAYS_INLINE void *paged_item(struct paged *paged, uint64_t index, bool changes)
{
    uint64_t place = index;
    if (UNLIKELY(index >= paged->in_place)) {
        struct page_shortcut shortcut = *page_cache_shortcut(&paged->cache, index >> paged->page_shift);
        place = page_shortcut_leads_to(shortcut, index >> paged->page_shift, changes)
                    ? paged_place(paged, index, shortcut.frame)
                    : paged_fetch(paged, index, changes);
    }
    return paged->frames + place * paged->item_size;
}

static ALWAYS_INLINE const void *paged_get(struct paged *paged, uint64_t index)
{
    return paged_item(paged, index, false);
}

static ALWAYS_INLINE void *paged_change(struct paged *paged, uint64_t index)
{
    return paged_item(paged, index, true);
}

/* A hint that the byte at `offset` in an item will soon be needed. A processor foresees the accesses along
 * only a few places by itself. */
static ALWAYS_INLINE void paged_expect(const struct paged *paged, uint64_t index, size_t offset)
{
    if (UNLIKELY(index >= paged->in_place))
        index =
            paged_place(paged, index, page_cache_shortcut(&paged->cache, index >> paged->page_shift)->frame);
    __builtin_prefetch(paged->frames + index * paged->item_size + offset);
}

static inline bool paged_has_spilled(const struct paged *paged)
{
    return paged->cache.frame_count > 0;
}

/* Asks the system for the memory of the items up to this one, which costs more than filling it. Threads that
 * share an array under a lock may call this outside the lock, once the array has been accessed. */
void paged_prepare(struct paged *paged, uint64_t index);

/* Makes the first `count` items lie in place, if they fit in memory, and returns whether they do. Several
 * threads may then use them at once, as they would a plain array. */
bool paged_reserve(struct paged *paged, uint64_t count);

/* Declares that access will move along at most so many places. If they are few, pages become larger, which
 * saves reads and writes. It changes nothing for an array that is in use and has not spilled. Addresses of
 * items are no longer valid afterwards. */
void paged_enlarge_pages(struct paged *paged, size_t places);

/* For how many views the memory suffices, if each moves along so many places. It is at least 1. */
size_t paged_most_views(const struct paged *paged, size_t places);

/* Declares that the array will not change any more. If it has not spilled, any number of threads may now read
 * it at once. Otherwise each needs a view with a cache of its own, so the memory is divided among `views`.
 * The array itself is view 0. */
void paged_freeze(struct paged *paged, size_t views, size_t places);

/* Returns one of the other views of a frozen array. Free it before the array. */
struct paged paged_view(const struct paged *paged, size_t number);

/* Once the scratch file has failed, items may read as zero. So ask one of these before showing a result. */
static inline bool paged_has_failed(const struct paged *paged)
{
    return paged->cache.fault.kind != FAULT_NONE;
}

static inline bool paged_ok(const struct paged *paged, struct fault *fault)
{
    return fault_forward(fault, &paged->cache.fault);
}

/* Writes out the changed pages that may later have to give way, so that a full disk is noticed before any
 * item is shown. Addresses of items are no longer valid afterwards. Returns the same as paged_ok. */
bool paged_settle(struct paged *paged, struct fault *fault);

void paged_free(struct paged *paged);

#endif

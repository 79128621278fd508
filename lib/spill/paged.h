/* An array of any length in bounded memory. The pages that do not fit wait in a scratch file.
 *
 * Every item exists from the start, and is zero. Access is quick as long as it moves along a limited number
 * of places in the array, such as one for each rank. The address of an item stays valid for the next
 * PAGED_GRACE accesses. */
#ifndef EVT_SPILL_PAGED_H
#define EVT_SPILL_PAGED_H

#include "base/map.h"
#include "base/memory.h"
#include "base/number.h"
#include "spill/spill.h"

/* A page holds PAGED_ITEMS items, or fewer if they are large. */
enum { PAGED_ITEMS = 128, PAGED_GRACE = 64, PAGED_SHORTCUTS = 1 << 17, PAGED_USUAL_MEMORY = 24 << 20 };

/* The memory is divided into frames, and this describes the page that one of them holds. */
struct page {
    uint64_t number, last_use;
    bool changed;
};

/* A zeroed one may be freed, but needs paged_start before any other use. */
struct paged {
    char *frames; /* NULL until the first access */
    size_t item_size, frame_count;
    unsigned page_shift;          /* a page holds 2 to this power of items */
    _Atomic size_t mapped_frames; /* how many frames the system has been asked to back with memory */
    uint64_t in_place;            /* the items below this index lie at their own index in the memory */
    bool is_frozen;

    /* The rest is used only once the array has outgrown its memory. */
    ARRAY(struct page) pages; /* by frame */
    struct map frame_of;      /* by page number */
    uint32_t *likely_frames;  /* a shortcut past that map, by the low bits of the page number */
    /* The page that was fetched last needs no second look. These are the index of its first item, the place
     * of that item in the memory, and how many items may be read [0] and changed [1] there. */
    uint64_t recent_index, recent_place, recent_items[2];
    uint64_t uses;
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

/* A hint that the byte at `offset` in an item will soon be needed. A processor foresees the accesses along
 * only a few places by itself. */
static ALWAYS_INLINE void paged_expect(const struct paged *paged, uint64_t index, size_t offset)
{
    if (UNLIKELY(index >= paged->in_place)) {
        if (!paged->likely_frames)
            return;
        uint64_t number = index >> paged->page_shift;
        index += (paged->likely_frames[number % PAGED_SHORTCUTS] - number) << paged->page_shift;
    }
    __builtin_prefetch(paged->frames + index * paged->item_size + offset);
}

/* Asks the system for the memory of the items up to this one, which costs more than filling it. Threads that
 * share an array under a lock may call this outside the lock, once the array has been accessed. */
void paged_prepare(struct paged *paged, uint64_t index);

/* Makes the first `count` items lie in place, if they fit in memory, and returns whether they do. Several
 * threads may then use them at once, as they would a plain array. */
bool paged_reserve(struct paged *paged, uint64_t count);

/* Declares that the array will not change any more. Returns true if it has stayed within its memory, in which
 * case any number of threads may read it at once. */
bool paged_freeze(struct paged *paged);

/* Returns false once the scratch file has failed. Items may then read as zero, so ask before showing a
 * result. */
static inline bool paged_ok(const struct paged *paged, struct fault *fault)
{
    return fault_forward(fault, &paged->fault);
}

/* Writes out the changed pages that may later have to give way, so that a full disk is noticed before any
 * item is shown. Addresses of items are no longer valid afterwards. Returns the same as paged_ok. */
bool paged_settle(struct paged *paged, struct fault *fault);

void paged_free(struct paged *paged);

#endif

/* Holds some pages of a scratch file in frames of memory, for paged.h.
 *
 * A shortcut leads to a page that is in use, and following it leaves no trace. So a page gives way in two
 * steps. First it is retired, which removes its shortcut. Its frame is then taken only after PAGE_CACHE_GRACE
 * more fetches, and only if none of them asked for it again. */
#ifndef EVT_SPILL_PAGE_CACHE_H
#define EVT_SPILL_PAGE_CACHE_H

#include "base/map.h"
#include "base/memory.h"
#include "base/number.h"
#include "spill/spill.h"

enum { PAGE_CACHE_GRACE = 64, PAGE_CACHE_FEWEST_FRAMES = 2 * PAGE_CACHE_GRACE };

/* A cache has at least 2 to this power of shortcuts, so those bits of a page's number need no check. */
enum { PAGE_SHORTCUT_BITS = 9 };

/* A zeroed one leads nowhere. */
struct page_shortcut {
    uint32_t tag; /* see page_tag */
    uint32_t frame;
};

struct page {
    uint64_t number;
    uint64_t retired_at; /* the count of fetches at that time, or UINT64_MAX while it is in use */
    bool changed;
};

struct page_cache {
    struct page_shortcut *shortcuts; /* by the low bits of the page number */
    size_t shortcut_mask;

    char *frames; /* all frames of the array; the cache has `frame_count` of them, from `first_frame` on */
    size_t page_size, first_frame, frame_count;
    ARRAY(struct page) pages; /* for its frames, as far as they have been used */
    struct map index_of;      /* by page number: an index into those pages */
    size_t retired_count, next_to_retire, next_to_replace;
    uint64_t fetches;

    struct spill file;
    uint64_t file_size;
    struct fault fault;
};

/* A tag holds the high bits of a page's number. Its lowest bit is set if the page is marked as changed. Only
 * then may a change take the shortcut, since the first change has to fetch the page in order to mark it. */
static inline uint32_t page_tag(uint64_t number, bool changed)
{
    return ((uint32_t)(number >> PAGE_SHORTCUT_BITS) + 1) << 1 | changed;
}

static inline bool page_shortcut_leads_to(struct page_shortcut shortcut, uint64_t number, bool changes)
{
    return (shortcut.tag | !changes) == page_tag(number, true);
}

static inline struct page_shortcut *page_cache_shortcut(const struct page_cache *cache, uint64_t number)
{
    return &cache->shortcuts[number & cache->shortcut_mask];
}

/* Returns a cache without frames, whose shortcuts all lead nowhere. */
struct page_cache page_cache_new(size_t page_size);

/* Gives a cache that has no frames at least PAGE_CACHE_FEWEST_FRAMES of them. */
void page_cache_open(struct page_cache *cache, char *frames, size_t first_frame, size_t frame_count);

/* Takes over the page that already lies in the next unused frame. The page has the same number as that frame,
 * and counts as changed. More than PAGE_CACHE_GRACE frames must stay unused, since a caller may still point
 * into the page. */
void page_cache_adopt(struct page_cache *cache);

/* Brings a page into memory, makes its shortcut, and returns its frame. */
uint32_t page_cache_fetch(struct page_cache *cache, uint64_t number, bool changes);

/* Writes `count` pages to the file from consecutive frames, which need not be the cache's own. */
void page_cache_write(struct page_cache *cache, uint64_t number, size_t frame, size_t count);

/* Retires all pages, and writes those that have changed. */
void page_cache_flush(struct page_cache *cache);

/* Forgets its pages and frames, but keeps its file open. */
void page_cache_close(struct page_cache *cache);

#endif

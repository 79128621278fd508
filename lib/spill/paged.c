#include "spill/paged.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* These frames stay empty for as long as all items lie in place, so that the cache can start with them. */
enum { SPARE_FRAMES = PAGED_GRACE + 1 };

/* Pages start small, so that thousands of places can each have some in memory. They grow only as far as the
 * memory then still has several times the frames that the places need. */
enum { LARGEST_FIRST_PAGE = 8 << 10, LARGEST_PAGE = 64 << 10, TIMES_THE_NEED = 8 };

enum { GROWTH = 256 << 10 };

static size_t page_size(const struct paged *paged)
{
    return paged->item_size << paged->page_shift;
}

void paged_start(struct paged *paged, size_t item_size, size_t memory)
{
    *paged = (struct paged){.item_size = item_size, .page_shift = (unsigned)__builtin_ctz(PAGED_ITEMS)};
    while (paged->page_shift && page_size(paged) > LARGEST_FIRST_PAGE)
        paged->page_shift--;
    paged->frame_count = max_size(memory_budget(memory) / page_size(paged), PAGE_CACHE_FEWEST_FRAMES);
    paged->cache = page_cache_new(page_size(paged));
}

static void take_frames(struct paged *paged)
{
    if (!paged->frames)
        paged->frames = memory_zeroed(paged->frame_count, page_size(paged));
}

/* Half of the frames keep their pages. Otherwise a sweep through an array that is only a little larger than
 * its memory would have to read every page from the file. */
static void begin_spilling(struct paged *paged)
{
    size_t fixed = (paged->frame_count - PAGE_CACHE_FEWEST_FRAMES) / 2;
    page_cache_open(&paged->cache, paged->frames, fixed, paged->frame_count - fixed);
    for (size_t frame = fixed; frame < paged->in_place >> paged->page_shift; frame++)
        page_cache_adopt(&paged->cache);
    paged->in_place = fixed << paged->page_shift;
}

/* Backs all of the room with memory in one call. Otherwise each of the system's pages would fault, and some
 * would do so twice. */
static void populate(char *room, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    size_t into_page = (uintptr_t)room % (size_t)sysconf(_SC_PAGESIZE);
    madvise(room - into_page, into_page + size, MADV_POPULATE_WRITE);
#else
    (void)room, (void)size;
#endif
}

static size_t usable_frames(const struct paged *paged)
{
    return paged->frame_count - SPARE_FRAMES;
}

/* The thread that raises the count of mapped frames also maps them. If another thread uses them before that,
 * it merely takes the page faults itself. */
void paged_prepare(struct paged *paged, uint64_t index)
{
    size_t needed = min_size((index >> paged->page_shift) + 1, usable_frames(paged));
    size_t old = atomic_load(&paged->mapped_frames);
    size_t wanted = min_size(needed + min_size(old, GROWTH / page_size(paged)), usable_frames(paged));
    if (old < needed && atomic_compare_exchange_strong(&paged->mapped_frames, &old, wanted))
        populate(paged->frames + old * page_size(paged), (wanted - old) * page_size(paged));
}

/* Extends the part that lies in place up to an item and a little beyond. If the memory ends before that item,
 * it begins to spill and returns false. */
static bool extend_in_place(struct paged *paged, uint64_t index)
{
    take_frames(paged);
    uint64_t number = index >> paged->page_shift;
    if (number >= usable_frames(paged)) {
        begin_spilling(paged);
        return false;
    }
    paged_prepare(paged, index);
    paged->in_place = max_size(atomic_load(&paged->mapped_frames), number + 1) << paged->page_shift;
    return true;
}

uint64_t paged_fetch(struct paged *paged, uint64_t index, bool changes)
{
    if (!paged_has_spilled(paged) && paged->is_frozen)
        return paged->in_place; /* like all items from there on, this one is zero */
    if (!paged_has_spilled(paged) && extend_in_place(paged, index))
        return index;
    return paged_place(paged, index, page_cache_fetch(&paged->cache, index >> paged->page_shift, changes));
}

bool paged_reserve(struct paged *paged, uint64_t count)
{
    size_t frames = (count >> paged->page_shift) + 1;
    if (paged_has_spilled(paged) || frames > usable_frames(paged))
        return false;
    take_frames(paged);
    paged->in_place = max_size(paged->in_place, frames << paged->page_shift);
    return true;
}

/* Places move on at different paces, and some look back into the page before. */
static size_t frames_for(size_t places)
{
    return PAGE_CACHE_FEWEST_FRAMES + places + places / 2;
}

/* Writes out all pages but the first `fixed`, and leaves the cache without frames. */
static void close_cache(struct paged *paged, size_t fixed)
{
    page_cache_flush(&paged->cache);
    page_cache_write(&paged->cache, fixed, fixed, paged->cache.first_frame - fixed);
    page_cache_close(&paged->cache);
    paged->in_place = fixed << paged->page_shift;
}

void paged_enlarge_pages(struct paged *paged, size_t places)
{
    bool has_spilled = paged_has_spilled(paged);
    unsigned more = 0;
    while (page_size(paged) << (more + 1) <= LARGEST_PAGE &&
           paged->frame_count >> (more + 1) >= TIMES_THE_NEED * frames_for(places))
        more++;
    if (!more || (paged->frames && !has_spilled))
        return;
    size_t fixed = paged->cache.first_frame >> more;
    if (has_spilled)
        close_cache(paged, fixed << more);
    paged->page_shift += more;
    paged->frame_count >>= more;
    paged->mapped_frames >>= more;
    paged->cache.page_size = page_size(paged);
    if (has_spilled)
        page_cache_open(&paged->cache, paged->frames, fixed, paged->frame_count - fixed);
}

size_t paged_most_views(const struct paged *paged, size_t places)
{
    return paged_has_spilled(paged) ? max_size(paged->frame_count / frames_for(places), 1) : SIZE_MAX;
}

/* If the cache is too small for the views, pages that lay in place give up their frames too. */
void paged_freeze(struct paged *paged, size_t views, size_t places)
{
    paged->is_frozen = true;
    if (!paged->frames)
        paged->frames = memory_zeroed(1, paged->item_size);
    if (!paged_has_spilled(paged))
        return;
    struct page_cache *cache = &paged->cache;
    size_t each =
        min_size(max_size(cache->frame_count / views, frames_for(places)), paged->frame_count / views);
    size_t fixed = min_size(cache->first_frame, paged->frame_count - views * each);
    close_cache(paged, fixed);
    page_cache_open(cache, paged->frames, fixed, each);
}

struct paged paged_view(const struct paged *paged, size_t number)
{
    const struct page_cache *own = &paged->cache;
    struct paged view = *paged;
    view.is_view = true;
    view.cache = page_cache_new(own->page_size);
    view.cache.file = own->file;
    view.cache.file_size = own->file_size;
    view.cache.fault = own->fault;
    if (paged_has_spilled(paged))
        page_cache_open(&view.cache, view.frames, own->first_frame + number * own->frame_count,
                        own->frame_count);
    return view;
}

bool paged_settle(struct paged *paged, struct fault *fault)
{
    page_cache_flush(&paged->cache);
    return paged_ok(paged, fault);
}

void paged_free(struct paged *paged)
{
    page_cache_close(&paged->cache);
    if (!paged->is_view) {
        spill_close(&paged->cache.file);
        free(paged->frames);
    }
    *paged = (struct paged){0};
}

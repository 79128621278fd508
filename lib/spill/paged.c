#include "spill/paged.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* These frames stay empty for as long as all items lie in place. Uses are not tracked during that time, so no
 * page may give way until the addresses from that time have expired. */
enum { SPARE_FRAMES = PAGED_GRACE + 1 };

enum { FEWEST_FRAMES = 2 * PAGED_GRACE, GROWTH = 256 << 10, LONGEST_WRITE = 256 << 10 };

/* Pages are small, so that thousands of places can each have some in memory. */
enum { LARGEST_PAGE = 8 << 10 };

static size_t page_size(const struct paged *paged)
{
    return paged->item_size << paged->page_shift;
}

void paged_start(struct paged *paged, size_t item_size, size_t memory)
{
    *paged = (struct paged){.item_size = item_size, .page_shift = (unsigned)__builtin_ctz(PAGED_ITEMS)};
    while (paged->page_shift && page_size(paged) > LARGEST_PAGE)
        paged->page_shift--;
    paged->frame_count = max_size(memory_budget(memory) / page_size(paged), FEWEST_FRAMES);
}

/* The pages in these first frames never give way. Otherwise a sweep through an array that is only a little
 * larger than its memory would have to read every page from the file. */
static size_t fixed_frames(const struct paged *paged)
{
    return (paged->frame_count - FEWEST_FRAMES) / 2;
}

/* Whether a caller may still point into the frame. */
static bool is_in_use(const struct paged *paged, size_t frame)
{
    return paged->pages.items[frame].last_use + PAGED_GRACE >= paged->uses;
}

/* Writes a frame's page to the file. The frames after it are the next to give way, so they are written along
 * with it as far as they hold the following pages. */
static void store(struct paged *paged, size_t frame)
{
    if (paged->fault.kind != FAULT_NONE || !spill_open(&paged->file, &paged->fault))
        return;
    size_t size = page_size(paged);
    struct page *pages = &paged->pages.items[frame];
    size_t most = min_size(paged->pages.count - frame, LONGEST_WRITE / size + 1);
    size_t count = 0;
    while (count < most && pages[count].changed && pages[count].number == pages->number + count &&
           !is_in_use(paged, frame + count))
        pages[count++].changed = false;
    paged->file_pages = max_size(paged->file_pages, pages->number + count);
    spill_put(&paged->file, (struct spill_extent){pages->number * size, count * size},
              paged->frames + frame * size, &paged->fault);
}

static void load(struct paged *paged, size_t frame, uint64_t number)
{
    size_t size = page_size(paged);
    paged->pages.items[frame] = (struct page){.number = number};
    map_put(&paged->frame_of, number, (uint32_t)frame);
    char *page = paged->frames + frame * size;
    if (number >= paged->file_pages || paged->fault.kind != FAULT_NONE ||
        !spill_read(&paged->file, (struct spill_extent){number * size, size}, page, &paged->fault))
        memset(page, 0, size);
}

/* Pages give way in turn, except those that a caller may still point into. */
static size_t free_frame(struct paged *paged)
{
    if (paged->pages.count < paged->frame_count) {
        array_extend(&paged->pages, paged->pages.count + 1);
        return paged->pages.count - 1;
    }
    size_t frame;
    do
        frame = fixed_frames(paged) + paged->next_victim++ % (paged->frame_count - fixed_frames(paged));
    while (is_in_use(paged, frame));
    if (paged->pages.items[frame].changed)
        store(paged, frame);
    map_remove(&paged->frame_of, paged->pages.items[frame].number);
    return frame;
}

static void begin_paging(struct paged *paged)
{
    size_t used = max_size(paged->in_place >> paged->page_shift, fixed_frames(paged) + 1);
    for (uint32_t frame = 0; frame < used; frame++) {
        *array_push(&paged->pages) = (struct page){.number = frame, .changed = true};
        map_put(&paged->frame_of, frame, frame);
    }
    paged->in_place = fixed_frames(paged) << paged->page_shift;
    paged->likely_frames = memory_zeroed(PAGED_SHORTCUTS, sizeof *paged->likely_frames);
}

static __attribute__((noinline)) uint32_t find_frame(struct paged *paged, uint64_t number)
{
    uint32_t frame = map_get(&paged->frame_of, number);
    if (frame == MAP_ABSENT) {
        frame = (uint32_t)free_frame(paged);
        load(paged, frame, number);
    }
    return frame;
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
 * it begins paging and returns false. */
static __attribute__((noinline)) bool extend_in_place(struct paged *paged, uint64_t index)
{
    if (!paged->frames)
        paged->frames = memory_zeroed(paged->frame_count, page_size(paged));
    uint64_t number = index >> paged->page_shift;
    if (number >= usable_frames(paged)) {
        begin_paging(paged);
        return false;
    }
    paged_prepare(paged, index);
    paged->in_place = max_size(atomic_load(&paged->mapped_frames), number + 1) << paged->page_shift;
    return true;
}

uint64_t paged_fetch(struct paged *paged, uint64_t index, bool changes)
{
    if (paged->is_frozen)
        return paged->in_place; /* like all items from there on, this one is zero */
    if (UNLIKELY(!paged->likely_frames) && extend_in_place(paged, index))
        return index;
    uint64_t number = index >> paged->page_shift, page_items = UINT64_C(1) << paged->page_shift;
    uint32_t *frame = &paged->likely_frames[number % PAGED_SHORTCUTS];
    if (UNLIKELY(paged->pages.items[*frame].number != number))
        *frame = find_frame(paged, number);
    struct page *page = &paged->pages.items[*frame];
    page->last_use = ++paged->uses;
    page->changed |= changes;
    paged->recent_index = number * page_items;
    paged->recent_place = *frame * page_items;
    paged->recent_items[false] = page_items;
    paged->recent_items[true] = page->changed ? page_items : 0;
    return index - paged->recent_index + paged->recent_place;
}

bool paged_reserve(struct paged *paged, uint64_t count)
{
    size_t frames = (count >> paged->page_shift) + 1;
    if (paged->likely_frames || frames > usable_frames(paged))
        return false;
    if (!paged->frames)
        paged->frames = memory_zeroed(paged->frame_count, page_size(paged));
    paged->in_place = max_size(paged->in_place, frames << paged->page_shift);
    return true;
}

bool paged_freeze(struct paged *paged)
{
    if (!paged->frames)
        paged->frames = memory_zeroed(1, paged->item_size);
    return paged->is_frozen = !paged->likely_frames;
}

bool paged_settle(struct paged *paged, struct fault *fault)
{
    paged->uses += PAGED_GRACE + 1;
    paged->recent_items[true] = 0;
    for (size_t frame = fixed_frames(paged); frame < paged->pages.count; frame++)
        if (paged->pages.items[frame].changed)
            store(paged, frame);
    return paged_ok(paged, fault);
}

void paged_free(struct paged *paged)
{
    spill_close(&paged->file);
    array_free(&paged->pages);
    map_free(&paged->frame_of);
    free(paged->likely_frames);
    free(paged->frames);
    *paged = (struct paged){0};
}

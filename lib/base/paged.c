#include "base/paged.h"

#include <unistd.h>

#include "base/file.h"

void paged_start(struct paged *paged, size_t item_size, size_t memory)
{
    size_t pages = memory / (item_size * PAGED_ITEMS + sizeof(struct page));
    *paged = (struct paged){.item_size = item_size, .page_limit = max_size(pages, (size_t)2 * PAGED_GRACE)};
}

static size_t page_size(const struct paged *paged)
{
    return paged->item_size * PAGED_ITEMS;
}

static void store(struct paged *paged, const struct page *page)
{
    if (paged->fault.kind != FAULT_NONE)
        return;
    if (!paged->file_pages && !scratch_open(&paged->descriptor, &paged->fault))
        return;
    paged->file_pages = max_size(paged->file_pages, page->number + 1);
    if (lseek(paged->descriptor, (off_t)(page->number * page_size(paged)), SEEK_SET) < 0 ||
        !file_write(paged->descriptor, page->items, page_size(paged)))
        scratch_failed(&paged->fault);
}

static void load(struct paged *paged, struct page *page)
{
    size_t size = page_size(paged);
    if (page->number < paged->file_pages && paged->fault.kind == FAULT_NONE) {
        if (file_read_at(paged->descriptor, page->items, size, page->number * size))
            return;
        scratch_failed(&paged->fault);
    }
    memset(page->items, 0, size);
}

/* Pages give way in turn, except those that a caller may still point into. */
static struct page *free_page(struct paged *paged)
{
    struct page *page;
    if (paged->pages.count < paged->page_limit) {
        page = array_push(&paged->pages);
        page->items = arena_take(&paged->arena, page_size(paged));
        return page;
    }
    do
        page = &paged->pages.items[paged->next_victim++ % paged->pages.count];
    while (page->last_use + PAGED_GRACE >= paged->uses);
    if (page->changed)
        store(paged, page);
    map_remove(&paged->by_number, page->number);
    return page;
}

void paged_turn(struct paged *paged, uint64_t number)
{
    /* Pages are mostly made in order, and then their number tells their place. */
    size_t place = number % paged->page_limit;
    if (place >= paged->pages.count || paged->pages.items[place].number != number)
        place = map_get(&paged->by_number, number);
    if (LIKELY(place != MAP_ABSENT)) {
        paged->recent = &paged->pages.items[place];
    } else {
        paged->recent = free_page(paged);
        paged->recent->number = number;
        paged->recent->changed = false;
        load(paged, paged->recent);
        map_put(&paged->by_number, number, (uint32_t)(paged->recent - paged->pages.items));
    }
    paged->recent->last_use = ++paged->uses;
}

void paged_free(struct paged *paged)
{
    if (paged->file_pages)
        close(paged->descriptor);
    array_free(&paged->pages);
    map_free(&paged->by_number);
    arena_free(&paged->arena);
    *paged = (struct paged){0};
}

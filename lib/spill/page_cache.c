#include "spill/page_cache.h"

#define IN_USE UINT64_MAX

enum { LONGEST_WRITE = 256 << 10, SHORTCUTS_PER_FRAME = 4 };

/* All caches without frames share this one shortcut, which leads nowhere. Nothing writes to it. */
static struct page_shortcut no_shortcut;

struct page_cache page_cache_new(size_t page_size)
{
    return (struct page_cache){.shortcuts = &no_shortcut, .page_size = page_size};
}

void page_cache_open(struct page_cache *cache, char *frames, size_t first_frame, size_t frame_count)
{
    size_t shortcuts = 1 << PAGE_SHORTCUT_BITS;
    while (shortcuts < SHORTCUTS_PER_FRAME * frame_count)
        shortcuts *= 2;
    cache->shortcuts = memory_zeroed(shortcuts, sizeof *cache->shortcuts);
    cache->shortcut_mask = shortcuts - 1;
    cache->frames = frames;
    cache->first_frame = first_frame;
    cache->frame_count = frame_count;
}

void page_cache_adopt(struct page_cache *cache)
{
    uint64_t number = cache->first_frame + cache->pages.count;
    map_put(&cache->index_of, number, (uint32_t)cache->pages.count);
    *array_push(&cache->pages) = (struct page){number, cache->fetches, .changed = true};
    cache->retired_count++;
}

static bool can_give_way(const struct page_cache *cache, const struct page *page)
{
    return page->retired_at != IN_USE && cache->fetches - page->retired_at > PAGE_CACHE_GRACE;
}

void page_cache_write(struct page_cache *cache, uint64_t number, size_t frame, size_t count)
{
    if (!count || cache->fault.kind != FAULT_NONE || !spill_open(&cache->file, &cache->fault))
        return;
    size_t size = cache->page_size;
    cache->file_size = max_size(cache->file_size, (number + count) * size);
    spill_put(&cache->file, (struct spill_extent){number * size, count * size}, cache->frames + frame * size,
              &cache->fault);
}

/* Writes a page if it has changed. The frames after it are the next to give way, so they are written along
 * with it as far as they hold the following pages. */
static void store(struct page_cache *cache, size_t index)
{
    struct page *pages = &cache->pages.items[index];
    size_t count = 0;
    while (index + count < cache->pages.count && pages[count].changed &&
           pages[count].number == pages->number + count && can_give_way(cache, &pages[count]))
        pages[count++].changed = false;
    page_cache_write(cache, pages->number, cache->first_frame + index, count);
}

static void retire(struct page_cache *cache, struct page *page)
{
    struct page_shortcut *shortcut = page_cache_shortcut(cache, page->number);
    if (page_shortcut_leads_to(*shortcut, page->number, false))
        shortcut->tag = 0;
    page->retired_at = cache->fetches;
    cache->retired_count++;
}

static struct page *next_in_turn(struct page_cache *cache, size_t *hand)
{
    *hand = *hand < cache->pages.count ? *hand : 0;
    return &cache->pages.items[(*hand)++];
}

/* Keeps more than PAGE_CACHE_GRACE frames retired or unused. A fetch retires at most one page, so at least
 * one of them is past its grace, and make_room always finds a frame. Some further frames are kept retired, so
 * that `store` can write many pages at once. */
static void keep_frames_in_reserve(struct page_cache *cache)
{
    size_t further =
        min_size(LONGEST_WRITE / cache->page_size, (cache->frame_count - PAGE_CACHE_FEWEST_FRAMES) / 4);
    if (cache->retired_count + cache->frame_count - cache->pages.count > PAGE_CACHE_GRACE + further)
        return;
    struct page *page;
    do
        page = next_in_turn(cache, &cache->next_to_retire);
    while (page->retired_at != IN_USE);
    retire(cache, page);
}

/* Returns the index of a frame that is free. */
static size_t make_room(struct page_cache *cache)
{
    if (cache->pages.count < cache->frame_count) {
        array_extend(&cache->pages, cache->pages.count + 1);
        return cache->pages.count - 1;
    }
    const struct page *page;
    do
        page = next_in_turn(cache, &cache->next_to_replace);
    while (!can_give_way(cache, page));
    size_t index = (size_t)(page - cache->pages.items);
    store(cache, index);
    map_remove(&cache->index_of, page->number);
    cache->retired_count--;
    return index;
}

static size_t load(struct page_cache *cache, uint64_t number)
{
    size_t index = make_room(cache), size = cache->page_size;
    cache->pages.items[index] = (struct page){number, IN_USE};
    map_put(&cache->index_of, number, (uint32_t)index);
    char *bytes = cache->frames + (cache->first_frame + index) * size;
    struct spill_extent stored = {number * size};
    stored.size = stored.offset < cache->file_size ? min_size(cache->file_size - stored.offset, size) : 0;
    if (stored.size &&
        (cache->fault.kind != FAULT_NONE || !spill_read(&cache->file, stored, bytes, &cache->fault)))
        stored.size = 0;
    memset(bytes + stored.size, 0, size - stored.size);
    return index;
}

uint32_t page_cache_fetch(struct page_cache *cache, uint64_t number, bool changes)
{
    cache->fetches++;
    size_t index = map_get(&cache->index_of, number);
    if (index == MAP_ABSENT)
        index = load(cache, number);
    struct page *page = &cache->pages.items[index];
    cache->retired_count -= page->retired_at != IN_USE;
    page->retired_at = IN_USE;
    page->changed |= changes;
    uint32_t frame = (uint32_t)(cache->first_frame + index);
    *page_cache_shortcut(cache, number) = (struct page_shortcut){page_tag(number, page->changed), frame};
    keep_frames_in_reserve(cache);
    return frame;
}

void page_cache_flush(struct page_cache *cache)
{
    for (size_t i = 0; i < cache->pages.count; i++)
        if (cache->pages.items[i].retired_at == IN_USE)
            retire(cache, &cache->pages.items[i]);
    cache->fetches += PAGE_CACHE_GRACE + 1;
    for (size_t i = 0; i < cache->pages.count; i++)
        store(cache, i);
}

void page_cache_close(struct page_cache *cache)
{
    if (cache->frame_count)
        free(cache->shortcuts);
    array_free(&cache->pages);
    map_free(&cache->index_of);
    cache->shortcuts = &no_shortcut;
    cache->shortcut_mask = cache->frame_count = cache->retired_count = 0;
}

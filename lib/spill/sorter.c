/* Items collect in one buffer, each after a word that holds its size. A full buffer is sorted through an
 * index and appended to a scratch file as a run; at the end a heap merges the runs. */
#include "spill/sorter.h"

#include "spill/spill.h"

enum {
    WORD = sizeof(int64_t),
    SHORTEST_STRETCH = 16,
    PREFETCH_DISTANCE = 24,
    LARGE_PREFETCH_DISTANCE = 8,
    PREFETCHED_BYTES = 1024,
    CACHE_LINE = 64,
    SMALLEST_READ = 16 << 10,
    LARGEST_READ = 256 << 10
};

/* An entry holds the first two key words, so that most comparisons do not touch the item. */
struct entry {
    int64_t first, second;
    size_t offset;
};

/* An ARRAY with a name, so that two can change places. */
struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct run {
    uint64_t offset, end; /* the part of the file that is not yet read */
    struct bytes window;
    size_t position; /* where the current item's size word lies in the window */
};

enum { LARGE_ITEMS = 256 << 10 };

struct sorter {
    size_t key_words, memory;
    struct bytes items;
    struct entries entries, spare;
    bool draining;
    size_t next_entry;
    struct spill file;
    ARRAY(struct run) runs;
    ARRAY(size_t) heap;
    struct fault fault;
};

static size_t stored_size(size_t size)
{
    return WORD + (size + WORD - 1) / WORD * WORD;
}

static const int64_t *words_at(const struct bytes *bytes, size_t offset)
{
    return (const int64_t *)(const void *)(bytes->items + offset);
}

static int compare_keys(const int64_t *a, const int64_t *b, size_t from, size_t key_words)
{
    for (size_t i = from; i < key_words; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static inline bool precedes(const struct sorter *sorter, const struct entry *a, const struct entry *b)
{
    if (a->first != b->first)
        return a->first < b->first;
    if (a->second != b->second || sorter->key_words <= 2)
        return a->second < b->second;
    return compare_keys(words_at(&sorter->items, a->offset) + 1, words_at(&sorter->items, b->offset) + 1, 2,
                        sorter->key_words) < 0;
}

/* Finds the ordered stretch at `start`, lengthens a short one by insertion, and returns its end. */
static size_t ordered_stretch(const struct sorter *sorter, struct entry *entries, size_t start, size_t count)
{
    size_t end = start + 1;
    for (; end < count; end++) {
        if (!precedes(sorter, &entries[end], &entries[end - 1]))
            continue;
        if (end - start >= SHORTEST_STRETCH)
            break;
        struct entry moved = entries[end];
        size_t place = end;
        for (; place > start && precedes(sorter, &moved, &entries[place - 1]); place--)
            entries[place] = entries[place - 1];
        entries[place] = moved;
    }
    return end;
}

/* Counts the ordered entries that come before `key`. With `or_equal` it also counts those that equal it. */
static size_t count_before(const struct sorter *sorter, const struct entry *entries, size_t count,
                           const struct entry *key, bool or_equal)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (or_equal ? !precedes(sorter, key, &entries[middle]) : precedes(sorter, &entries[middle], key))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Merges two neighbouring stretches in place. Only the part where they overlap moves. */
static void merge_stretches(struct sorter *sorter, struct entry *left, struct entry *right, struct entry *end)
{
    left += count_before(sorter, left, (size_t)(right - left), right, true);
    if (left == right)
        return;
    end = right + count_before(sorter, right, (size_t)(end - right), right - 1, false);
    size_t count = (size_t)(right - left);
    const struct entry *saved = array_reserve(&sorter->spare, count);
    memcpy(sorter->spare.items, left, count * sizeof *left);
    const struct entry *saved_end = saved + count;
    while (saved < saved_end && right < end)
        *left++ = precedes(sorter, right, saved) ? *right++ : *saved++;
    memcpy(left, saved, (size_t)(saved_end - saved) * sizeof *left);
}

/* Interleaved sources, such as threads, are each nearly in order. If the first key word has few values, one
 * counting pass takes them apart and leaves little to merge. */
static void group_by_first_word(struct sorter *sorter, int64_t least, size_t values)
{
    struct entry *entries = sorter->entries.items;
    size_t count = sorter->entries.count;
    size_t *places = memory_zeroed(values + 1, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[entries[i].first - least + 1]++;
    for (size_t value = 1; value < values; value++)
        places[value] += places[value - 1];
    struct entry *grouped = array_reserve(&sorter->spare, count);
    for (size_t i = 0; i < count; i++)
        grouped[places[entries[i].first - least]++] = entries[i];
    free(places);
    struct entries emptied = sorter->entries;
    sorter->entries = (struct entries){grouped, count, sorter->spare.capacity};
    sorter->spare = emptied;
}

static void load_keys(struct sorter *sorter)
{
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (size_t i = 0; i < sorter->entries.count; i++) {
        struct entry *entry = &sorter->entries.items[i];
        const int64_t *key = words_at(&sorter->items, entry->offset) + 1;
        entry->first = key[0];
        entry->second = sorter->key_words > 1 ? key[1] : 0;
        least = min_i64(least, key[0]);
        greatest = max_i64(greatest, key[0]);
    }
    uint64_t range = (uint64_t)greatest - (uint64_t)least;
    if (least < greatest && range < sorter->entries.count / SHORTEST_STRETCH)
        group_by_first_word(sorter, least, range + 1);
}

/* Sorted items lie all over the buffer, so a later one is fetched into the cache meanwhile. That one is taken
 * to be of the same size. */
static const int64_t *sorted_item(const struct sorter *sorter, size_t index)
{
    const struct entry *entries = sorter->entries.items;
    const int64_t *stored = words_at(&sorter->items, entries[index].offset);
    size_t size = min_size(stored_size((size_t)stored[0]), PREFETCHED_BYTES);
    size_t later = index + (size > CACHE_LINE ? LARGE_PREFETCH_DISTANCE : PREFETCH_DISTANCE);
    for (size_t at = 0; later < sorter->entries.count && at < size + CACHE_LINE - WORD; at += CACHE_LINE)
        __builtin_prefetch(sorter->items.items + entries[later].offset + min_size(at, size - 1));
    return stored;
}

/* A natural merge sort. Each waiting stretch is over twice as long as the next, so 64 of them suffice. */
static void sort_entries(struct sorter *sorter)
{
    load_keys(sorter);
    struct entry *entries = sorter->entries.items;
    size_t count = sorter->entries.count;
    size_t starts[64];
    size_t waiting = 0;
    for (size_t end = 0; end < count;) {
        size_t start = end;
        end = ordered_stretch(sorter, entries, start, count);
        while (waiting && (end == count || start - starts[waiting - 1] <= 2 * (end - start))) {
            merge_stretches(sorter, entries + starts[waiting - 1], entries + start, entries + end);
            start = starts[--waiting];
        }
        starts[waiting++] = start;
    }
}

static void write_run(struct sorter *sorter)
{
    if (sorter->fault.kind == FAULT_NONE && spill_open(&sorter->file, &sorter->fault)) {
        sort_entries(sorter);
        uint64_t start = output_size(&sorter->file.output);
        for (size_t i = 0; i < sorter->entries.count; i++) {
            const int64_t *stored = sorted_item(sorter, i);
            spill_add(&sorter->file, stored, stored_size((size_t)stored[0]));
        }
        spill_flush(&sorter->file, &sorter->fault);
        *array_push(&sorter->runs) = (struct run){.offset = start, .end = output_size(&sorter->file.output)};
    }
    sorter->items.count = sorter->entries.count = 0;
}

struct sorter *sorter_new(size_t key_words, size_t memory)
{
    struct sorter *sorter = memory_zeroed(1, sizeof *sorter);
    sorter->key_words = key_words;
    sorter->memory = memory_budget(memory);
    return sorter;
}

void *sorter_add(struct sorter *sorter, size_t size)
{
    size_t stored = stored_size(size);
    size_t used = sorter->items.count + sorter->entries.count * 2 * sizeof(struct entry);
    if (used + stored > sorter->memory && sorter->entries.count)
        write_run(sorter);
    /* Growing by steps would copy the items and fault their pages in again. Untouched pages cost nothing. */
    if (UNLIKELY(sorter->items.count > LARGE_ITEMS && sorter->items.capacity < sorter->memory))
        memory_prefer_huge_pages(array_reserve(&sorter->items, sorter->memory), sorter->memory);
    array_reserve(&sorter->entries, sorter->entries.count + 1);
    sorter->entries.items[sorter->entries.count++].offset = sorter->items.count;
    int64_t *words = (int64_t *)(void *)bytes_room(&sorter->items, stored);
    sorter->items.count += stored;
    words[stored / WORD - 1] = 0; /* padding goes to the file too */
    words[0] = (int64_t)size;
    return words + 1;
}

bool sorter_ok(const struct sorter *sorter, struct fault *fault)
{
    return fault_forward(fault, &sorter->fault);
}

/* Makes `needed` bytes available at the run's position, as far as the run has them. */
static void fill_window(struct sorter *sorter, struct run *run, size_t needed)
{
    size_t held = run->window.count - run->position;
    if (held >= needed || run->offset == run->end)
        return;
    size_t share = min_size(max_size(sorter->memory / sorter->runs.count, SMALLEST_READ), LARGEST_READ);
    size_t size = min_size(max_size(needed, share) - held, run->end - run->offset);
    if (held)
        memmove(run->window.items, run->window.items + run->position, held);
    run->position = 0;
    run->window.count = held;
    if (!spill_read(&sorter->file, (struct spill_extent){run->offset, size}, bytes_room(&run->window, size),
                    &sorter->fault))
        return;
    run->window.count += size;
    run->offset += size;
}

/* Returns false at the end of the run. */
static bool load_item(struct sorter *sorter, struct run *run)
{
    fill_window(sorter, run, WORD);
    if (run->window.count - run->position < WORD)
        return false;
    fill_window(sorter, run, stored_size((size_t)words_at(&run->window, run->position)[0]));
    return sorter->fault.kind == FAULT_NONE;
}

static const int64_t *head_of(const struct sorter *sorter, size_t run)
{
    return words_at(&sorter->runs.items[run].window, sorter->runs.items[run].position);
}

/* Ties go to the earlier run, which keeps the sort stable. */
static bool run_precedes(const struct sorter *sorter, size_t a, size_t b)
{
    int order = compare_keys(head_of(sorter, a) + 1, head_of(sorter, b) + 1, 0, sorter->key_words);
    return order ? order < 0 : a < b;
}

static void sift_down(struct sorter *sorter, size_t place)
{
    size_t *heap = sorter->heap.items;
    for (size_t child; (child = 2 * place + 1) < sorter->heap.count; place = child) {
        child += child + 1 < sorter->heap.count && run_precedes(sorter, heap[child + 1], heap[child]);
        if (!run_precedes(sorter, heap[child], heap[place]))
            break;
        size_t lower = heap[place];
        heap[place] = heap[child];
        heap[child] = lower;
    }
}

static void start_merge(struct sorter *sorter)
{
    write_run(sorter);
    array_free(&sorter->items);
    array_free(&sorter->entries);
    array_free(&sorter->spare);
    for (size_t run = 0; run < sorter->runs.count && sorter->fault.kind == FAULT_NONE; run++)
        if (load_item(sorter, &sorter->runs.items[run]))
            *array_push(&sorter->heap) = run;
    for (size_t place = sorter->heap.count / 2; place-- > 0;)
        sift_down(sorter, place);
}

static void advance_merge(struct sorter *sorter)
{
    size_t first = sorter->heap.items[0];
    struct run *run = &sorter->runs.items[first];
    run->position += stored_size((size_t)head_of(sorter, first)[0]);
    if (!load_item(sorter, run))
        sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
    sift_down(sorter, 0);
}

enum step sorter_next(struct sorter *sorter, const void **item, size_t *size, struct fault *fault)
{
    if (sorter->draining && sorter->heap.count)
        advance_merge(sorter);
    else if (!sorter->draining && sorter->runs.count)
        start_merge(sorter);
    else if (!sorter->draining)
        sort_entries(sorter);
    sorter->draining = true;
    if (UNLIKELY(sorter->fault.kind != FAULT_NONE)) {
        fault_forward(fault, &sorter->fault);
        return STEP_FAILED;
    }

    const int64_t *stored;
    if (sorter->heap.count)
        stored = head_of(sorter, sorter->heap.items[0]);
    else if (sorter->next_entry < sorter->entries.count)
        stored = sorted_item(sorter, sorter->next_entry++);
    else
        return STEP_END;
    *item = stored + 1;
    if (size)
        *size = (size_t)stored[0];
    return STEP_ITEM;
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t run = 0; run < sorter->runs.count; run++)
        array_free(&sorter->runs.items[run].window);
    spill_close(&sorter->file);
    array_free(&sorter->runs);
    array_free(&sorter->heap);
    array_free(&sorter->items);
    array_free(&sorter->entries);
    array_free(&sorter->spare);
    free(sorter);
}

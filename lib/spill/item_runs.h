/* A long list of items that is made in one order and read in another, in bounded memory.
 *
 * Consecutive items with the same key form a run. The runs are read in the order of their keys, and the items
 * of a run in the order in which they were added. Only the runs take memory without limit. */
#ifndef EVT_SPILL_ITEM_RUNS_H
#define EVT_SPILL_ITEM_RUNS_H

#include "spill/paged.h"

struct item_run {
    uint64_t key;
    size_t first_stored; /* the index of its first item in the order of adding */
    size_t end;          /* its number of items, and after sorting the index that follows its last item */
};

/* A zeroed struct may be freed, but needs item_runs_start before any other use. */
struct item_runs {
    size_t count; /* of items */
    ARRAY(struct item_run) runs;
    struct paged items;
    size_t latest_run; /* the run that was read last */
};

static inline void item_runs_start(struct item_runs *list, size_t item_size, size_t memory)
{
    *list = (struct item_runs){0};
    paged_start(&list->items, item_size, memory);
}

/* Returns a new zeroed item. */
static inline void *item_runs_add(struct item_runs *list, uint64_t key)
{
    if (!list->count || list->runs.items[list->runs.count - 1].key != key)
        *array_push(&list->runs) = (struct item_run){key, list->count};
    list->runs.items[list->runs.count - 1].end++;
    return paged_change(&list->items, list->count++);
}

/* Sorts the runs once all items have been added. It fails if the scratch file could not be written. */
bool item_runs_sort(struct item_runs *list, struct fault *fault);

/* Returns an item of the sorted list, and gives its key. The item is valid until the next call. */
void *item_runs_at(struct item_runs *list, size_t index, uint64_t *key);

void item_runs_free(struct item_runs *list);

#endif

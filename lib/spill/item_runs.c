#include "spill/item_runs.h"

#include "base/order.h"

bool item_runs_sort(struct item_runs *list, struct fault *fault)
{
    struct order order = {0};
    for (uint32_t i = 0; i < list->runs.count; i++)
        order_add(&order, list->runs.items[i].key, i);
    order_sort(&order);
    order_apply(&order, list->runs.items, sizeof *list->runs.items);
    array_free(&order);
    for (size_t i = 1; i < list->runs.count; i++)
        list->runs.items[i].end += list->runs.items[i - 1].end;
    return paged_settle(&list->items, fault);
}

static size_t start_of(const struct item_runs *list, size_t run)
{
    return run ? list->runs.items[run - 1].end : 0;
}

/* Items are mostly read in order, so the run that was read last and the one after it are tried first. */
static size_t find_run(const struct item_runs *list, size_t index)
{
    const struct item_run *runs = list->runs.items;
    size_t low = list->latest_run, high = list->runs.count - 1;
    if (index < start_of(list, low))
        low = 0;
    else if (low < high && index < runs[low + 1].end)
        high = low + 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index < runs[middle].end)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void *item_runs_at(struct item_runs *list, size_t index, uint64_t *key)
{
    size_t run = list->latest_run = find_run(list, index);
    *key = list->runs.items[run].key;
    return paged_item(&list->items, list->runs.items[run].first_stored + index - start_of(list, run), false);
}

void item_runs_free(struct item_runs *list)
{
    paged_free(&list->items);
    array_free(&list->runs);
}

#include "analysis/profile/path_cells.h"

enum { FIRST_SLOTS = 256 };

/* A wrong guess costs a mispredicted branch, so most slots stay free. Once they have outgrown the cache,
 * their memory matters more. */
static bool has_room(size_t slots, size_t cells)
{
    return cells * (slots < PATH_CELLS_CACHED_SLOTS ? 16 : 5) <= 2 * slots;
}

/* The slot of a cell, or the free one where it would go. */
static uint32_t *find_slot(const struct path_cells *paths, uint64_t hash)
{
    uint32_t *slots = paths->slots.items;
    size_t slot = hash >> paths->hash_shift;
    while (slots[slot] && paths->cells.items[slots[slot]].hash != hash)
        slot = (slot + 1) & (paths->slots.count - 1);
    return &slots[slot];
}

static void spread_slots(struct path_cells *paths, size_t cells)
{
    size_t count = FIRST_SLOTS;
    while (!has_room(count, cells))
        count *= count < PATH_CELLS_CACHED_SLOTS ? 4 : 2;
    paths->slots.count = 0;
    array_extend(&paths->slots, count);
    paths->hash_shift = 64 - (unsigned)__builtin_ctzll(count);
    for (uint32_t i = TREE_ROOTS; i < paths->cells.count; i++)
        *find_slot(paths, paths->cells.items[i].hash) = i;
}

static void add_cell(struct path_cells *paths, uint64_t hash)
{
    array_reserve(&paths->cells, paths->cells.count + 1);
    paths->cells.items[paths->cells.count++] =
        (struct path_cell){.hash = hash, .min_visit = INT64_MAX, .needs_care = true, .region = EVT_NONE};
}

static void free_metrics(struct path_cells *paths)
{
    for (size_t i = 0; i < paths->metrics.count; i++)
        array_free(&paths->metrics.items[i].cells);
    array_free(&paths->metrics);
}

void path_cells_plant(struct path_cells *paths)
{
    size_t expected = paths->cells.count;
    free_metrics(paths);
    paths->cells.count = paths->extras.count = paths->forms = 0;
    for (uint64_t root = 0; root < TREE_ROOTS; root++)
        add_cell(paths, root);
    spread_slots(paths, expected);
}

uint32_t path_cell_for(struct path_cells *paths, uint64_t hash)
{
    if (hash < TREE_ROOTS)
        return (uint32_t)hash;
    uint32_t *slot = find_slot(paths, hash);
    if (*slot)
        return *slot;
    uint32_t cell = *slot = (uint32_t)paths->cells.count;
    add_cell(paths, hash);
    if (!has_room(paths->slots.count, paths->cells.count))
        spread_slots(paths, paths->cells.count);
    return cell;
}

struct path_cells path_cells_clone(const struct path_cells *paths)
{
    struct path_cells clone = *paths;
    array_unshare(&clone.slots);
    array_unshare(&clone.cells);
    array_unshare(&clone.extras);
    array_unshare(&clone.metrics);
    for (size_t i = 0; i < clone.metrics.count; i++)
        array_unshare(&clone.metrics.items[i].cells);
    return clone;
}

void path_cells_free(struct path_cells *paths)
{
    free_metrics(paths);
    array_free(&paths->slots);
    array_free(&paths->cells);
    array_free(&paths->extras);
}

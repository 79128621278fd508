#include "base/map.h"

#include "base/memory.h"

enum { FIRST_CAPACITY = 16, SPARSE_UP_TO = 1 << 15 };

/* A collision costs a mispredicted branch, so maps that fit the cache anyway are kept sparser. */
static bool is_full(const struct map *map)
{
    return map->count >= map->capacity / (map->capacity < SPARSE_UP_TO ? 4 : 2);
}

static void grow(struct map *map)
{
    struct map old = *map;
    size_t capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = memory_resize(NULL, capacity, sizeof *map->slots);
    map->capacity = capacity;
    memset(map->slots, 0xff, capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value != MAP_ABSENT)
            *map_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    if (!map->slots || is_full(map))
        grow(map);
    struct map_slot *slot = map_slot(map, key);
    map->count += slot->value == MAP_ABSENT;
    *slot = (struct map_slot){.key = key, .value = value};
}

uint32_t map_remove(struct map *map, uint64_t key)
{
    uint32_t removed = map_get(map, key);
    if (removed == MAP_ABSENT)
        return removed;
    /* Entries that had probed past the hole move into it, so that no tombstone is needed. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(map_slot(map, key) - map->slots);
    for (size_t next = (hole + 1) & mask; map->slots[next].value != MAP_ABSENT; next = (next + 1) & mask) {
        if (((next - map_home(map, map->slots[next].key)) & mask) >= ((next - hole) & mask)) {
            map->slots[hole] = map->slots[next];
            hole = next;
        }
    }
    map->slots[hole] = (struct map_slot){.key = UINT64_MAX, .value = MAP_ABSENT};
    map->count--;
    return removed;
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

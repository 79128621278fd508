/* This is a hash map from 64-bit keys to 32-bit values, which are usually indices into an array. For wider
 * keys, see interner.h. */
#ifndef EVT_BASE_MAP_H
#define EVT_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/number.h"

#define MAP_ABSENT UINT32_MAX

struct map_slot {
    uint64_t key;
    uint32_t value; /* MAP_ABSENT in a free slot */
} __attribute__((packed, aligned(4)));

/* It is empty when zeroed. */
struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)(((key ^ key >> 29) * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* Returns the slot that holds the key, or the free one where it would go. The map must have slots. */
static inline struct map_slot *map_slot(const struct map *map, uint64_t key)
{
    size_t index = map_home(map, key);
    while (map->slots[index].key != key && map->slots[index].value != MAP_ABSENT)
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

static inline uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->slots ? map_slot(map, key)->value : MAP_ABSENT;
}

/* Tells the processor that a key will soon be looked up. */
static ALWAYS_INLINE void map_expect(const struct map *map, uint64_t key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[map_home(map, key)]);
}

void map_put(struct map *map, uint64_t key, uint32_t value);

/* Returns the key's number. Keys are numbered from 0 as they are first seen, so do not use map_put or
 * map_remove on the same map. */
static inline uint32_t map_number(struct map *map, uint64_t key)
{
    uint32_t number = map_get(map, key);
    if (number == MAP_ABSENT) {
        number = (uint32_t)map->count;
        map_put(map, key, number);
    }
    return number;
}

/* Returns the value that the key had, or MAP_ABSENT. */
uint32_t map_remove(struct map *map, uint64_t key);

/* Frees its memory, and leaves it empty. */
void map_free(struct map *map);

#endif

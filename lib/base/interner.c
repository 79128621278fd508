#include "base/interner.h"

#include "base/hash.h"

/* Keys with equal hashes take the following hash values. Leaves `hash` at the key's own or the first free. */
static uint32_t probe(const struct interner *interner, const void *key, size_t size, uint64_t *hash)
{
    for (*hash = hash_bytes(key, size);; ++*hash) {
        uint32_t number = map_get(&interner->by_hash, *hash);
        if (number == MAP_ABSENT)
            return number;
        const struct interned *known = &interner->keys.items[number];
        if (known->size == size && (size == 0 || memcmp(known->bytes, key, size) == 0))
            return number;
    }
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size)
{
    uint64_t hash;
    return probe(interner, key, size, &hash);
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size)
{
    uint64_t hash;
    uint32_t number = probe(interner, key, size, &hash);
    if (number != MAP_ABSENT)
        return number;
    number = (uint32_t)interner->keys.count;
    const char *copy = arena_copy(&interner->arena, key, size);
    *array_push(&interner->keys) = (struct interned){.bytes = copy, .size = size};
    map_put(&interner->by_hash, hash, number);
    return number;
}

void interner_free(struct interner *interner)
{
    array_free(&interner->keys);
    map_free(&interner->by_hash);
    arena_free(&interner->arena);
}

#include "base/interner.h"

#include "base/hash.h"
#include "base/order.h"

/* A small table grows fourfold, which saves time, and a large one twofold, which saves memory. */
enum { FIRST_SLOTS = 16, LARGE_TABLE = 1 << 18 };

/* This is half the size of a map's slot, because page faults are most of what a new key costs. */
struct interner_slot {
    uint32_t hash;
    uint32_t successor; /* of the key's number; 0 in a free slot */
};

/* Returns the slot that holds the key, or the free one where it would go. */
static struct interner_slot *probe(const struct interner *interner, const void *key, size_t size,
                                   uint32_t hash)
{
    size_t mask = interner->slots.count - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
        struct interner_slot *slot = &interner->slots.items[index];
        if (!slot->successor)
            return slot;
        const struct interned *known = &interner->keys.items[slot->successor - 1];
        if (slot->hash == hash && known->size == size && (size == 0 || memcmp(known->bytes, key, size) == 0))
            return slot;
    }
}

static void grow(struct interner *interner)
{
    struct interner_slot *old = interner->slots.items;
    size_t old_count = interner->slots.count,
           count = max_size(old_count * (old_count < LARGE_TABLE ? 4 : 2), FIRST_SLOTS);
    interner->slots.items = NULL;
    interner->slots.count = interner->slots.capacity = 0;
    struct interner_slot *slots = array_extend(&interner->slots, count);
    for (size_t i = 0; i < old_count; i++) {
        if (!old[i].successor)
            continue;
        size_t index = old[i].hash & (count - 1);
        while (slots[index].successor)
            index = (index + 1) & (count - 1);
        slots[index] = old[i];
    }
    free(old);
}

uint32_t interner_find(const struct interner *interner, const void *key, size_t size)
{
    return interner->slots.count ? probe(interner, key, size, (uint32_t)hash_bytes(key, size))->successor - 1
                                 : MAP_ABSENT;
}

static inline uint32_t add(struct interner *interner, const void *key, size_t size, bool copies)
{
    if (interner->used_slots >= interner->slots.count / 2)
        grow(interner);
    uint32_t hash = (uint32_t)hash_bytes(key, size);
    struct interner_slot *slot = probe(interner, key, size, hash);
    if (!slot->successor) {
        const char *copy = copies ? arena_copy(&interner->arena, key, size) : key;
        *array_push(&interner->keys) = (struct interned){.bytes = copy, .size = size};
        *slot = (struct interner_slot){hash, (uint32_t)interner->keys.count};
        interner->used_slots++;
    }
    return slot->successor - 1;
}

uint32_t interner_add(struct interner *interner, const void *key, size_t size)
{
    return add(interner, key, size, true);
}

uint32_t interner_add_borrowed(struct interner *interner, const char *text)
{
    return add(interner, text, strlen(text), false);
}

uint32_t interner_append(struct interner *interner, const void *key, size_t size)
{
    *array_push(&interner->keys) = (struct interned){arena_copy(&interner->arena, key, size), size};
    return (uint32_t)interner->keys.count - 1;
}

void interner_expect(const struct interner *interner, const void *key, size_t size)
{
    if (interner->slots.count)
        __builtin_prefetch(
            &interner->slots.items[(uint32_t)hash_bytes(key, size) & (interner->slots.count - 1)]);
}

static int compare_keys(const void *context, uint32_t a, uint32_t b)
{
    const struct interned *keys = context;
    return strcmp(keys[a].bytes, keys[b].bytes);
}

uint32_t *interner_positions(const struct interner *interner)
{
    return order_positions(interner->keys.count, compare_keys, interner->keys.items);
}

void interner_free(struct interner *interner)
{
    array_free(&interner->keys);
    array_free(&interner->slots);
    arena_free(&interner->arena);
    interner->used_slots = 0;
}

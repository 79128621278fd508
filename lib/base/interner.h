/* Numbers distinct byte strings from 0, in the order in which they are first seen. The keys are usually
 * names, or structs without padding. */
#ifndef EVT_BASE_INTERNER_H
#define EVT_BASE_INTERNER_H

#include "base/map.h"
#include "base/memory.h"

struct interned {
    const char *bytes; /* aligned to 8, followed by a NUL, and in place until interner_free */
    size_t size;
};

/* It is empty when zeroed. */
struct interner {
    ARRAY(struct interned) keys;
    ARRAY(struct interner_slot) slots; /* by hash */
    size_t used_slots;
    struct arena arena;
};

/* Returns the key's number. The key is new if its number equals what keys.count was before the call. */
uint32_t interner_add(struct interner *interner, const void *key, size_t size);

/* Adds a text without copying it, so it may not be aligned. It must last as long as the interner. */
uint32_t interner_add_borrowed(struct interner *interner, const char *text);

/* Gives a key the next number, but no lookup will find it. This saves time and memory if the caller has
 * another way to tell whether the key is new. */
uint32_t interner_append(struct interner *interner, const void *key, size_t size);

/* Tells the processor that a key will soon be added or looked up. */
void interner_expect(const struct interner *interner, const void *key, size_t size);

/* Returns the key's number, or MAP_ABSENT. */
uint32_t interner_find(const struct interner *interner, const void *key, size_t size);

/* Returns, for each number, the place of its key when all keys are sorted as by strcmp. The caller frees the
 * array. */
uint32_t *interner_positions(const struct interner *interner);

/* Frees its memory, and leaves it empty. */
void interner_free(struct interner *interner);

#endif

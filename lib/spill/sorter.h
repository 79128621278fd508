/* The spill sorter: a stable sort of any number of items in bounded memory.
 *
 * An item has any size and starts with its key: `key_words` int64_t values, most significant first.
 * Add all items, then take them out. Input that is mostly in order already sorts in near-linear time. */
#ifndef EVT_SPILL_SORTER_H
#define EVT_SPILL_SORTER_H

#include <stddef.h>

#include "base/fault.h"

enum { SORTER_USUAL_MEMORY = 32 << 20 };

struct sorter;

struct sorter *sorter_new(size_t key_words, size_t memory);

/* Returns room for an item, aligned to 8, which must be filled before the next call. If spilling fails,
 * sorter_next reports that. */
void *sorter_add(struct sorter *sorter, size_t size) __attribute__((returns_nonnull));

/* Returns false once spilling has failed, so that a caller can stop early. */
bool sorter_ok(const struct sorter *sorter, struct fault *fault);

/* Gives the next item in order, which lives until the next call. `size` may be NULL. */
enum step sorter_next(struct sorter *sorter, const void **item, size_t *size, struct fault *fault);

/* It accepts NULL too. */
void sorter_free(struct sorter *sorter);

#endif

/* Keeps pieces of bytes that are read back later, in any order. They stay in memory while they are few, and
 * otherwise move to a scratch file. */
#ifndef EVT_SPILL_HOARD_H
#define EVT_SPILL_HOARD_H

#include "spill/spill.h"

/* Empty when zeroed but for `memory`. */
struct hoard {
    size_t memory;
    struct bytes recent; /* the pieces after those in the file */
    struct spill file;
};

/* Sets `extent` to where the piece can be read. */
bool hoard_add(struct hoard *hoard, const struct bytes *piece, struct spill_extent *extent,
               struct fault *fault);

/* `bytes` has room for the extent. Several threads may read at once, while nothing is added. */
bool hoard_read(const struct hoard *hoard, struct spill_extent extent, void *bytes, struct fault *fault);
void hoard_free(struct hoard *hoard);

#endif

/* A stable sort in bounded memory for items that are numbered in series, such as the messages of channels.
 *
 * A key is some words that name a series, and then a serial number. Items with nearby numbers go through the
 * spill sorter in one bundle, so it has far less to compare and to store. All the items of BUNDLER_WINDOW
 * consecutive numbers of one series must fit in memory. */
#ifndef EVT_SPILL_BUNDLER_H
#define EVT_SPILL_BUNDLER_H

#include <stddef.h>
#include <stdint.h>

#include "base/fault.h"

enum { BUNDLER_WINDOW = 32, BUNDLER_SERIES_WORDS = 3 };

struct serial_key {
    int64_t series[BUNDLER_SERIES_WORDS];
    int64_t number;
};

struct bundler;

struct bundler *bundler_new(size_t item_size, size_t memory);

/* Room for an item, aligned to 8, to fill before the next call. A failure to spill is kept for bundler_next.
 */
void *bundler_add(struct bundler *bundler, const struct serial_key *key) __attribute__((returns_nonnull));

/* After all additions: the next item in order, and its key. Both live until the next call. */
enum step bundler_next(struct bundler *bundler, const struct serial_key **key, const void **item,
                       struct fault *fault);

/* Takes NULL too. */
void bundler_free(struct bundler *bundler);

#endif

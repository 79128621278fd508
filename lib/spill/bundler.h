/* A stable sort in bounded memory for items that are numbered in series, such as the messages of channels.
 *
 * A key consists of some words that name a series, and then a serial number. Items with nearby numbers go
 * through the spill sorter in one bundle, so that it has far less to compare and to store. They come out a
 * window at a time. A window holds the items of BUNDLER_WINDOW consecutive numbers of one series, and must
 * fit in memory. */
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

struct bundler_window {
    int64_t series[BUNDLER_SERIES_WORDS];
    const struct numbered_item {
        int64_t number;
        const void *item;
    } * items; /* by number */
    size_t count;
};

struct bundler;

struct bundler *bundler_new(size_t item_size, size_t memory);

/* Returns room for an item, aligned to 8, which must be filled before the next call. If spilling fails,
 * bundler_next reports that. */
void *bundler_add(struct bundler *bundler, const struct serial_key *key) __attribute__((returns_nonnull));

/* Call this after all additions. It gives the next window, whose items live until the next call. At the end
 * the window is empty. */
enum step bundler_next(struct bundler *bundler, struct bundler_window *window, struct fault *fault);

/* It accepts NULL too. */
void bundler_free(struct bundler *bundler);

#endif

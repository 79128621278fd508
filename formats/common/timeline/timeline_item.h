/* What a timeline keeps: a head, then the records that go with it, all in whole words. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_TIMELINE_ITEM_H
#define EVT_FORMATS_COMMON_TIMELINE_TIMELINE_ITEM_H

#include "formats/common/timeline/timeline.h"

enum { ITEM_KEY_WORDS = 3, ITEM_WORD = sizeof(int64_t) };

/* As `negated_end`, so that points follow the intervals that start at their time. */
#define ITEM_POINT INT64_MAX

/* Likewise, so that a point that awaits the next interval precedes those that start at its time. */
#define ITEM_AWAITING INT64_MIN

/* As the region of such a point: it does not wait, but precedes the ends at its time as well. */
enum { ITEM_IN_ENDING = 1 };

struct item {
    int64_t slot, start, negated_end;
    uint32_t region;
    uint32_t sides; /* a bit for each side that has extras */
};

/* The side of the enter's attributes. Like a point's records, they need no order among the others. */
enum { ITEM_OWN = AFTER_ENTER };

/* Followed by the kind's fields; for an attribute by its bits, or by its text's size and its text. */
struct extra {
    uint32_t subject;
    uint8_t kind, side, value_type, unused;
};

static inline size_t item_words(size_t size)
{
    return (size + ITEM_WORD - 1) / ITEM_WORD;
}

static inline bool item_is_interval(const struct item *item)
{
    return item->negated_end != ITEM_POINT && item->negated_end != ITEM_AWAITING;
}

static inline int64_t item_end(const struct item *interval)
{
    return -interval->negated_end;
}

static inline const int64_t *item_extras(const struct item *item)
{
    return (const int64_t *)(item + 1);
}

/* `size` is that of the item with its extras. */
static inline size_t item_extra_words(size_t size)
{
    return (size - sizeof(struct item)) / ITEM_WORD;
}

#endif

/* The items that a timeline stores. Each is a head followed by its extras, which are the records and
 * attributes that go with it. All sizes are whole words. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_TIMELINE_ITEM_H
#define EVT_FORMATS_COMMON_TIMELINE_TIMELINE_ITEM_H

#include "formats/common/timeline/timeline.h"

enum { ITEM_KEY_WORDS = 3, ITEM_WORD = sizeof(int64_t) };

/* A point has this as its `negated_end`, so that it sorts after the intervals that start at its time. */
#define ITEM_POINT INT64_MAX

/* A point that waits for the next interval has this instead, so that it sorts before those intervals. */
#define ITEM_AWAITING INT64_MIN

/* Such a point has this as its region if it does not wait, but goes inside the intervals that end at its
 * time. */
enum { ITEM_IN_ENDING = 1 };

struct item {
    int64_t slot, start, negated_end;
    uint32_t region;
    uint32_t sides; /* a bit for each side that has extras */
};

/* The attributes of an enter and the records of a point are stored on this side. They need no order among the
 * other sides. */
enum { ITEM_OWN = AFTER_ENTER };

/* An extra is followed by the fields of its kind. An attribute is followed by its number instead, or by the
 * size of its text and the text. */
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

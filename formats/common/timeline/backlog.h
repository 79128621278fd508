/* Stores the timeline items that come in order, as most do. They are packed, and need not be sorted one by
 * one. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_BACKLOG_H
#define EVT_FORMATS_COMMON_TIMELINE_BACKLOG_H

#include "formats/common/timeline/timeline_item.h"

struct backlog;

struct backlog *backlog_new(void);

/* Stores an item with its `words` of extras. Returns false, and stores nothing, if the item precedes the last
 * one of its slot. */
bool backlog_add_in_order(struct backlog *backlog, const struct item *item, const int64_t *extras,
                          size_t words);

/* Lets a reader stop early: returns false once the scratch file has failed. */
bool backlog_ok(const struct backlog *backlog, struct fault *fault);

/* Call this after the last addition. It gives the items by slot, and within a slot in the order of their
 * addition. An item is valid until the next call. */
enum step backlog_next(struct backlog *backlog, const void **item, size_t *size, struct fault *fault);

void backlog_free(struct backlog *backlog);

#endif

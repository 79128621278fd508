/* Keeps the timeline items that come in order, as most do, packed and without sorting them one by one. */
#ifndef EVT_FORMATS_COMMON_TIMELINE_BACKLOG_H
#define EVT_FORMATS_COMMON_TIMELINE_BACKLOG_H

#include "formats/common/timeline/timeline_item.h"

struct backlog;

struct backlog *backlog_new(void);

/* Takes an item with its `words` of extras, unless it precedes the last one taken for its slot. */
bool backlog_add_in_order(struct backlog *backlog, const struct item *item, const int64_t *extras,
                          size_t words);

/* For stopping early: false once the scratch file has failed. */
bool backlog_ok(const struct backlog *backlog, struct fault *fault);

/* After the last addition: the next item by slot, then as given. It lives until the next call. */
enum step backlog_next(struct backlog *backlog, const void **item, size_t *size, struct fault *fault);

void backlog_free(struct backlog *backlog);

#endif

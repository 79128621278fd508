/* Writes a stream as Chrome trace-event JSON. The feed must have FEED_IDENTITIES. */
#ifndef EVT_FORMATS_CHROME_WRITE_H
#define EVT_FORMATS_CHROME_WRITE_H

#include "base/files/output.h"
#include "evt/feed.h"

/* Viewers fail on JSON from about this size. */
#define CHROME_VIEWER_LIMIT (UINT64_C(1) << 30)

/* Sets `size` to that of the JSON, before any compression. */
bool chrome_write(struct feed *feed, struct output *output, bool is_gzip, uint64_t *size,
                  struct fault *fault);

/* Makes a folder of consecutive time windows, part-0001.json and so on, none larger than `size`. The feed
 * must have FEED_REWIND too. */
bool chrome_write_parts(struct feed *feed, const char *folder, uint64_t size, bool force,
                        struct fault *fault);

#endif

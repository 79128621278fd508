/* A stream as an SQLite database. */
#ifndef EVT_FORMATS_SQLITE_WRITE_H
#define EVT_FORMATS_SQLITE_WRITE_H

#include "evt/feed.h"

/* The feed must have FEED_IDENTITIES. `stage` is this program's line of provenance. */
bool sqlite_write(struct feed *feed, const char *path, const char *stage, struct fault *fault);

#endif

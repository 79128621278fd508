/* Writes a stream as an SQLite database. */
#ifndef EVT_FORMATS_SQLITE_WRITE_H
#define EVT_FORMATS_SQLITE_WRITE_H

#include "evt/feed.h"

/* The feed must have FEED_IDENTITIES. `stage` describes this run of the program, for the table of stages. */
bool sqlite_write(struct feed *feed, const char *path, const char *stage, struct fault *fault);

#endif

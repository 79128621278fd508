/* Writes a stream as an OTF2 archive: FOLDER/traces.otf2 and what belongs to it. */
#ifndef EVT_FORMATS_OTF2_WRITE_H
#define EVT_FORMATS_OTF2_WRITE_H

#include "evt/feed.h"

/* The feed needs FEED_REWIND, as the archive's clock depends on the span. The folder appears only when it is
 * whole; with `force` it replaces one that holds such an archive and nothing else. */
bool otf_write(struct feed *feed, const char *folder, bool force, struct fault *fault);

#endif

/* Writes a stream as a Perfetto trace of track events. The feed must have FEED_IDENTITIES. */
#ifndef EVT_FORMATS_PERFETTO_WRITE_H
#define EVT_FORMATS_PERFETTO_WRITE_H

#include "base/files/output.h"
#include "evt/feed.h"

bool perfetto_write(struct feed *feed, struct output *output, struct fault *fault);

#endif

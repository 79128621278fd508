/* Writes a stream as a Paraver trace. */
#ifndef EVT_FORMATS_PARAVER_WRITE_WRITE_H
#define EVT_FORMATS_PARAVER_WRITE_WRITE_H

#include "base/files/output.h"
#include "evt/feed.h"

/* Fails if the .pcf or .row beside this path belongs to a trace that evt2paraver did not write. */
bool paraver_may_replace_labels(const char *prv_path, struct fault *fault);

/* Writes the records to `prv`, which the caller commits, and the .pcf and .row beside its path. If that ends
 * in .gz, the records are compressed. The feed must have FEED_IDENTITIES. */
bool paraver_write(struct feed *feed, struct output *prv, const char *prv_path, struct fault *fault);

#endif

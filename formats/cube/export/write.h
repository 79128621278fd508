/* Writes a stream as a Cube 4 profile. */
#ifndef EVT_FORMATS_CUBE_EXPORT_WRITE_H
#define EVT_FORMATS_CUBE_EXPORT_WRITE_H

#include "analysis/waits/graph.h"

/* If `quality` is NULL, the waits and the critical path are left out. Otherwise it is set to how far they can
 * be trusted. The caller commits the output. */
bool cube_write(struct feed *feed, struct output *output, struct wait_quality *quality, struct fault *fault);

#endif

/* A stream as a Perfetto trace of track events. The feed must have VIEWER_NEEDS. */
#ifndef EVT_FORMATS_PERFETTO_WRITE_H
#define EVT_FORMATS_PERFETTO_WRITE_H

#include "base/files/output.h"
#include "formats/common/viewer/viewer.h"

bool perfetto_write(struct feed *feed, struct output *output, struct fault *fault);

#endif

/* A stream as Chrome trace-event JSON. The feed must have VIEWER_NEEDS. */
#ifndef EVT_FORMATS_CHROME_WRITE_H
#define EVT_FORMATS_CHROME_WRITE_H

#include "base/files/output.h"
#include "formats/common/viewer/viewer.h"

/* Viewers fail on JSON from about this size. */
#define CHROME_VIEWER_LIMIT (UINT64_C(1) << 30)

bool chrome_write(struct feed *feed, struct output *output, struct fault *fault);

/* Makes a folder of consecutive time windows, part-0001.json and so on, none larger than `size`. */
bool chrome_write_parts(struct feed *feed, const char *folder, uint64_t size, bool force,
                        struct fault *fault);

#endif

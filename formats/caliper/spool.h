/* The scratch file in which the records of .cali files wait between the scan and the replay.
 *
 * Caliper writes a thread's records newest piece first, says what an attribute means after using it, and puts
 * the run's settings last. So nothing can be written before a file has been read to its end. */
#ifndef EVT_FORMATS_CALIPER_SPOOL_H
#define EVT_FORMATS_CALIPER_SPOOL_H

#include "base/output.h"

/* Closed when zeroed. Each job has one, and writes to `output`. */
struct cali_spool {
    bool is_open;
    int descriptor;
    struct output output;
};

struct cali_extent {
    uint64_t offset, size;
};

/* Does nothing if it is open. */
bool cali_spool_open(struct cali_spool *spool, struct fault *fault);
void cali_spool_close(struct cali_spool *spool);

struct cali_extent cali_spool_add(struct cali_spool *spool, const void *bytes, size_t size);

/* Makes all that was written readable. */
bool cali_spool_flush(struct cali_spool *spool, struct fault *fault);

/* `bytes` has room for the extent. For any thread. */
bool cali_spool_read(const struct cali_spool *spool, struct cali_extent extent, void *bytes,
                     struct fault *fault);

#endif

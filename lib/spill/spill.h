/* The scratch file under the sorter, the paged array and all else that outgrows memory. It is written either
 * from start to end or with spill_put, and is read in pieces in any order. */
#ifndef EVT_SPILL_SPILL_H
#define EVT_SPILL_SPILL_H

#include "base/files/output.h"

/* It is closed when zeroed. Write to its `output`, or with spill_add. */
struct spill {
    bool is_open;
    int descriptor;
    struct output output;
};

struct spill_extent {
    uint64_t offset, size;
};

/* Does nothing if it is open. */
bool spill_open(struct spill *spill, struct fault *fault);
void spill_close(struct spill *spill);

struct spill_extent spill_add(struct spill *spill, const void *bytes, size_t size);

/* Writes at any place, without the buffer. */
bool spill_put(const struct spill *spill, struct spill_extent extent, const void *bytes, struct fault *fault);

/* Makes all that was written readable. */
bool spill_flush(struct spill *spill, struct fault *fault);

/* `bytes` must have room for the extent. Any thread may call this. */
bool spill_read(const struct spill *spill, struct spill_extent extent, void *bytes, struct fault *fault);

#endif

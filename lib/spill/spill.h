/* A scratch file that is written from start to end, and then read in pieces in any order. */
#ifndef EVT_SPILL_SPILL_H
#define EVT_SPILL_SPILL_H

#include "base/files/output.h"

/* Closed when zeroed. Write to `output`, or with spill_add. */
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

/* Makes all that was written readable. */
bool spill_flush(struct spill *spill, struct fault *fault);

/* `bytes` has room for the extent. For any thread. */
bool spill_read(const struct spill *spill, struct spill_extent extent, void *bytes, struct fault *fault);

#endif

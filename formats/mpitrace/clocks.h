/* Each rank counts from when it left a barrier, and ranks that share cores leave it milliseconds apart. This
 * finds the least shifts after which no rank leaves a synchronising call before another has entered it. */
#ifndef EVT_FORMATS_MPITRACE_CLOCKS_H
#define EVT_FORMATS_MPITRACE_CLOCKS_H

#include "formats/common/import/import.h"
#include "formats/mpitrace/record.h"

/* Empty when zeroed. */
struct mpitrace_clocks {
    struct map index_of_rank;
    ARRAY(struct mpitrace_clock) ranks;
};

/* Takes the records of a first pass. */
void mpitrace_clocks_add(struct mpitrace_clocks *clocks, const struct mpitrace_record *record);

/* Chooses the offsets, and stores and notes them. They are all 0 if the calls cannot be those of the world.
 */
void mpitrace_clocks_align(struct mpitrace_clocks *clocks, struct import *import);

int64_t mpitrace_clock_offset(const struct mpitrace_clocks *clocks, uint32_t rank);
void mpitrace_clocks_free(struct mpitrace_clocks *clocks);

#endif

/* One clock for sources whose ranks each keep their own.
 *
 * No rank can leave a barrier, an allreduce or the like before all have entered it. The offsets, and drift
 * where it shows, are fitted to all such calls of the run. A reader only asks for it, and then writes each
 * rank on its own clock: the blocks are held back in scratch files, and corrected when the reader has ended.
 */
#ifndef EVT_FORMATS_COMMON_CLOCKS_ALIGN_H
#define EVT_FORMATS_COMMON_CLOCKS_ALIGN_H

#include "formats/common/import/import.h"

/* How well the times that a reader writes agree between ranks. */
enum clock_agreement {
    CLOCKS_UNRELATED, /* not at all; if no fit is found the trace is marked as unaligned */
    CLOCKS_ROUGH,     /* by start times or the like; they stand if no fit is found */
    CLOCKS_CLOSE,     /* they are moved only if they contradict a call, and no further than that needs */
};

struct clock_source {
    enum clock_agreement agreement;
    int64_t resolution;     /* a contradiction up to this is rounding */
    int64_t largest_offset; /* of close clocks: calls that need more are taken for those of separate groups */
    int64_t epoch; /* the lowest rank's zero in nanoseconds since 1970, to store once corrected; or 0 */
};

/* Call it before the first block and before asking import_takes_rank: every shard then reads all ranks, as
 * the fit needs them. With --clock raw nothing is moved. */
void align_clocks(struct import *import, const struct clock_source *source);

/* For import_run, after the reader. Both do nothing unless the reader has asked for alignment. */
bool align_write(struct import *import, struct fault *fault);
void align_free(struct import *import);

#endif

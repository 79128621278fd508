/* Puts all ranks on one clock, for sources in which each rank has its own.
 *
 * No rank can leave a barrier, an allreduce or a similar call before all ranks have entered it. The offsets
 * of the clocks, and their drift where it shows, are fitted to all such calls of the run. A reader only asks
 * for alignment, and then writes each rank on its own clock. The blocks are held back in scratch files, and
 * are corrected when the reader has ended. */
#ifndef EVT_FORMATS_COMMON_CLOCKS_ALIGN_H
#define EVT_FORMATS_COMMON_CLOCKS_ALIGN_H

#include "formats/common/import/import.h"

/* How well the times that a reader writes agree between ranks. */
enum clock_agreement {
    CLOCKS_UNRELATED, /* they do not agree, and the trace is marked as unaligned if no fit is found */
    CLOCKS_ROUGH,     /* they agree roughly, as by their start times, and are kept if no fit is found */
    CLOCKS_CLOSE,     /* they are moved only if they contradict a call, and no further than that needs */
};

struct clock_source {
    enum clock_agreement agreement;
    int64_t resolution; /* a contradiction up to this size is put down to rounding */
    /* For close clocks, calls that would need a larger offset are taken for those of separate groups. */
    int64_t largest_offset;
    int64_t epoch; /* the lowest rank's time zero in nanoseconds since 1970, or 0 if it is unknown */
};

/* Call this before the first block and before asking import_takes_rank. Every shard then reads all ranks,
 * because the fit needs them. With --clock raw nothing is moved. */
void align_clocks(struct import *import, const struct clock_source *source);

/* import_run calls these after the reader. They do nothing unless the reader has asked for alignment. */
bool align_write(struct import *import, struct fault *fault);
void align_free(struct import *import);

#endif

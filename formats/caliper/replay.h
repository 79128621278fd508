/* Writes the spilled records of a file to the stream. */
#ifndef EVT_FORMATS_CALIPER_REPLAY_H
#define EVT_FORMATS_CALIPER_REPLAY_H

#include "formats/caliper/file.h"

/* Writes an event trace, whose threads have their locations and offsets. Any thread may call this. */
bool cali_replay_events(const struct cali_file *file, struct import *import, struct fault *fault);

/* Writes profiles, as the ranks of one run. */
bool cali_replay_totals(const struct cali_file *files, size_t count, struct import *import,
                        struct fault *fault);

#endif

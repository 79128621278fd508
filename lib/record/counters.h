/* Reads one thread's counters at the start and end of calls. This needs no MPI. */
#ifndef EVT_RECORD_COUNTERS_H
#define EVT_RECORD_COUNTERS_H

#include "evt/writer.h"

enum { COUNTER_KINDS = 10 };

/* A zeroed one counts nothing. */
struct counters {
    size_t event_count, usage_count;
    int descriptors[COUNTER_KINDS]; /* of perf events; the first leads their group */
    uint32_t event_ids[COUNTER_KINDS];
    uint32_t usage_ids[COUNTER_KINDS];
    size_t usage_offsets[COUNTER_KINDS]; /* in struct rusage */
};

/* Returns the name of a kind. The kinds are numbered from 0. */
const char *counter_name(size_t kind);

/* Opens the counters that the list names, for the calling thread. Returns false if the machine lacks one, but
 * the others still work. */
bool counters_open(struct counters *counters, const char *list, struct evt_trace *trace, struct fault *fault);

void counters_record(const struct counters *counters, struct evt_block *block, int64_t time);
void counters_close(struct counters *counters);

#endif

/* Joins streams that hold different ranks of one run: shards, their reductions, or a recording's files. */
#ifndef EVT_ANALYSIS_MERGE_MERGE_H
#define EVT_ANALYSIS_MERGE_MERGE_H

#include "evt/writer.h"

/* Metadata of a recording: the program that evt-record ran. Its call sites are not resolved yet. */
#define KEY_RECORDED "recorded"

/* Of a recorded rank, "FROM UNTIL DRIFT": between these times its clock fell this many nanoseconds behind. */
#define KEY_DRIFT "clock.drift"

/* Of a recording: the ranks that have a file, as in "0-3,7". */
#define KEY_EXPECTED_RANKS "ranks.expected"

/* Of a recording with samples: the nanoseconds of processor time between two. */
#define KEY_SAMPLE_PERIOD "sample.period_ns"

/* The name of a rank's file in a recording's folder. */
#define RECORDING_FILE "rank-%d.evt"

/* Added to that name for the latest profile of a rank that records only a summary and has not ended. */
#define SNAPSHOT_ENDING ".snapshot"

struct merge_options {
    bool salvage;      /* damaged and missing parts make the result partial, instead of failing */
    bool follow;       /* the parts are still being written */
    const char *stage; /* added to the provenance after that of the parts */
};

/* Each input is a stream, or a folder of *.evt. The writer must be new, and for `trace`, which must be empty.
 */
bool merge_streams(char *const *inputs, size_t count, const struct merge_options *options,
                   struct evt_trace *trace, struct evt_writer *writer, struct fault *fault);

#endif

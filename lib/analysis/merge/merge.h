/* Joins streams that hold different ranks of one run: shards, their reductions, or a recording's files. */
#ifndef EVT_ANALYSIS_MERGE_MERGE_H
#define EVT_ANALYSIS_MERGE_MERGE_H

#include "evt/writer.h"

/* This metadata key of a recording names the program that evt-record ran. Call sites in such a stream are not
 * resolved yet. */
#define KEY_RECORDED "recorded"

/* This key of a recorded rank has the value "FROM UNTIL DRIFT". Between the two times the rank's clock fell
 * behind by DRIFT nanoseconds. */
#define KEY_DRIFT "clock.drift"

/* This key of a recording lists the ranks that have a file, as in "0-3,7". */
#define KEY_EXPECTED_RANKS "ranks.expected"

/* This key of a recording with samples gives the nanoseconds of processor time between two samples. */
#define KEY_SAMPLE_PERIOD "sample.period_ns"

/* The name of a rank's file in a recording's folder. */
#define RECORDING_FILE "rank-%d.evt"

/* A rank that records only a summary keeps its latest profile under that name plus this ending until it
 * ends. */
#define SNAPSHOT_ENDING ".snapshot"

struct merge_options {
    bool salvage;      /* damaged or missing parts make the result partial instead of failing the merge */
    bool follow;       /* the parts are still being written */
    const char *stage; /* added to the provenance after that of the parts */
};

/* Each input is a stream, or a folder of *.evt files. The writer must be new and belong to `trace`, which
 * must be empty. */
bool merge_streams(char *const *inputs, size_t count, const struct merge_options *options,
                   struct evt_trace *trace, struct evt_writer *writer, struct fault *fault);

#endif

/* How long a run took: from the end of MPI_Init to the start of MPI_Finalize on the rank for which that is
 * longest. A run that lacks either call counts from its first record to its last, less the other call. */
#ifndef EVT_ANALYSIS_PROFILE_RUN_TIME_H
#define EVT_ANALYSIS_PROFILE_RUN_TIME_H

#include "analysis/profile/profile.h"

/* A profile stream keeps the time from its timeline's first record to the last under this key. One that was
 * merged from parts has it several times. */
#define KEY_SPAN "run.span_ns"

/* Each is the most of any location. Nothing when zeroed. */
struct run_time {
    int64_t window; /* between MPI_Init and MPI_Finalize */
    int64_t setup;  /* in those two */
    int64_t busy;   /* in other calls */
};

void run_time_add(struct run_time *time, const struct evt_trace *trace,
                  const struct location_profile *profile);
void run_time_merge(struct run_time *time, const struct run_time *other);

/* From the first record to the last, or EVT_UNKNOWN for a profile that does not keep it. */
int64_t run_span(const struct evt_trace *trace);

/* The run time, or EVT_UNKNOWN for a profile that does not keep it. Then `busy` is the best guess. */
int64_t run_time_measured(const struct run_time *time, const struct evt_trace *trace);

#endif

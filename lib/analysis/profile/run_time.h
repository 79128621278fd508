/* How long a run took. That is the time from the end of MPI_Init to the start of MPI_Finalize, on the rank
 * for which it is longest. If a run lacks one of the two calls, it counts from its first record to its last,
 * without the time in the other call. */
#ifndef EVT_ANALYSIS_PROFILE_RUN_TIME_H
#define EVT_ANALYSIS_PROFILE_RUN_TIME_H

#include "analysis/profile/profile.h"

/* Under this key, a profile stream keeps the time from the first record of its timeline to the last. A stream
 * that was merged from parts has the key several times. */
#define KEY_SPAN "run.span_ns"

/* Each member is the largest value of any location. Zero it to begin with. */
struct run_time {
    int64_t window; /* between MPI_Init and MPI_Finalize */
    int64_t setup;  /* the time in those two calls */
    int64_t busy;   /* the time in all other calls */
};

void run_time_add(struct run_time *time, const struct evt_trace *trace,
                  const struct location_profile *profile);
void run_time_merge(struct run_time *time, const struct run_time *other);

/* The time from the first record to the last, or EVT_UNKNOWN for a profile that does not keep it. */
int64_t run_span(const struct evt_trace *trace);

/* The run time, or EVT_UNKNOWN for a profile that does not keep it. In that case `busy` is the best guess. */
int64_t run_time_measured(const struct run_time *time, const struct evt_trace *trace);

#endif

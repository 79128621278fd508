/* The time in which threads did no work. GPU streams and lanes take no part. */
#ifndef EVT_ANALYSIS_METRICS_IDLE_H
#define EVT_ANALYSIS_METRICS_IDLE_H

#include "analysis/profile/profiling.h"
#include "base/text/name_patterns.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

/* Nanoseconds, summed over the place's threads. */
struct idle_row {
    struct place place;
    int64_t threads;
    int64_t lifetime;  /* for which each thread was recorded; of a profile, the time in calls */
    int64_t computing; /* of that, outside any call on threads that call MPI */
    int64_t gaps;      /* and outside any call on other threads */
    int64_t regions;   /* in idle regions and OpenMP waits */
    int64_t mpi_waits; /* in MPI calls that block until a partner acts */
};

/* Set the first two members, and zero the rest. */
struct idle_times {
    enum view_by by;
    struct name_patterns regions; /* more that are idle time */
    struct keyed_rows rows;       /* of struct idle_row, by place */
    struct profiling profiling;
};

/* A region that the trace lacks is a usage error. */
struct pass idle_pass(struct idle_times *times);
void idle_times_free(void *result);

#endif

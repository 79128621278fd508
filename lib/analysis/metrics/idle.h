/* Measures the time in which threads did no work. GPU streams and lanes are left out. */
#ifndef EVT_ANALYSIS_METRICS_IDLE_H
#define EVT_ANALYSIS_METRICS_IDLE_H

#include "analysis/profile/profiling.h"
#include "base/text/name_patterns.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

/* All times are in nanoseconds, summed over the threads of the place. */
struct idle_row {
    struct place place;
    int64_t threads;
    int64_t lifetime;  /* how long each thread was recorded; for a profile, its time in calls */
    int64_t computing; /* the time outside any call, on threads that call MPI */
    int64_t gaps;      /* the time outside any call, on other threads */
    int64_t regions;   /* the time in idle regions and OpenMP waits */
    int64_t mpi_waits; /* the time in MPI calls that block until a partner acts */
};

/* Set the first two members, and zero the rest. */
struct idle_times {
    enum view_by by;
    struct name_patterns regions; /* further regions that count as idle time */
    struct keyed_rows rows;       /* holds struct idle_row, sorted by place */
    struct profiling profiling;
};

/* Naming a region that the trace lacks is a usage error. */
struct pass idle_pass(struct idle_times *times);
void idle_times_free(void *result);

#endif

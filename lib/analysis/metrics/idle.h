/* The time in which threads did no work. GPU streams and lanes take no part. */
#ifndef EVT_ANALYSIS_METRICS_IDLE_H
#define EVT_ANALYSIS_METRICS_IDLE_H

#include "engine/place.h"
#include "evt/feed.h"

struct idle_options {
    enum view_by by;            /* BY_DEFAULT is by rank */
    const char *const *regions; /* names of more regions that are idle time */
    size_t region_count;
    bool counts_mpi_waits;
};

/* Nanoseconds, summed over the place's threads. */
struct idle_row {
    struct place place;
    int64_t threads;
    int64_t lifetime;  /* from each thread's first record to its last; of a profile, the time in calls */
    int64_t gaps;      /* of that, outside any call */
    int64_t regions;   /* in idle regions and OpenMP waits */
    int64_t mpi_waits; /* in MPI calls that block until a partner acts */
    int64_t idle;      /* the sum of those that count */
};

/* Empty when zeroed. */
struct idle_times {
    ARRAY(struct idle_row) rows; /* by place */
    bool has_only_mpi_calls;     /* so that gaps are computation */
    bool has_recording_gaps;
};

/* A region that the trace lacks is a usage error. */
bool idle_times_of(struct feed *feed, const struct idle_options *options, struct idle_times *times,
                   struct fault *fault);

#endif

/* The times that wait between the pass of a time profile and its cells. Private to the time profile. */
#ifndef EVT_ANALYSIS_TIME_TIME_BINS_H
#define EVT_ANALYSIS_TIME_TIME_BINS_H

#include "analysis/time/time_profile.h"

struct spent {
    uint32_t row;
    /* Once a row's realms are joined, this may be REALM_COUNT plus an index into the profile's `splits`. */
    uint32_t realm;
    int64_t time;
};

/* One bin of one place. */
struct bin {
    ARRAY(struct spent) spent;
    size_t joined;     /* the first so many entries all differ in their row or realm */
    int64_t computing; /* the time outside calls of the threads that call MPI */
    int64_t not_idle;  /* the time in calls and gaps of the other threads */
};

/* Memory for bin_join_rows. Ready when zeroed. */
struct row_joiner {
    /* By realm and row, this has an index into the list. The index is out of date if that entry has another
     * row. */
    ARRAY(uint32_t) indices;
};

/* Leaves one entry for each row and realm. */
void bin_join_rows(struct bin *bin, struct row_joiner *joiner, const struct evt_trace *trace);

struct timed_place {
    struct place place;
    int64_t locations[REALM_COUNT]; /* how many made any call */
    int64_t threads_without_mpi;    /* how many of those are threads that never call MPI */
};

/* An item of the sorter, which holds a part of a bin. */
struct waiting_times {
    int64_t place_id, bin;
    int64_t computing, not_idle;
    struct spent spent[];
};

/* The last step of the pass. */
bool time_make_cells(void *result, const struct evt_trace *trace, struct fault *fault);

#endif

/* The calls, time and bytes of MPI: for each routine, perhaps split further, and for each rank. */
#ifndef EVT_ANALYSIS_COMM_MPI_PROFILE_H
#define EVT_ANALYSIS_COMM_MPI_PROFILE_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/spread.h"

/* Setup is MPI_Init and MPI_Finalize. */
enum mpi_kind { MPI_COMMUNICATION, MPI_IO, MPI_SETUP, MPI_KIND_COUNT };

/* What splits a routine's calls. Sites and paths include other regions that send or receive themselves. */
enum mpi_split {
    MPI_WHOLE,
    MPI_BY_SIZE,         /* calls without a size are left out */
    MPI_BY_COMMUNICATOR, /* and calls without a known communicator */
    MPI_BY_SITE,         /* the recorded call site, or else the call path */
    MPI_BY_PATH,
};

/* The values of a group's range. */
enum { MPI_RANGE_TIME, MPI_RANGE_CALLS };

struct mpi_sums {
    int64_t calls, bytes; /* may be EVT_UNKNOWN */
    int64_t time;
};

struct mpi_group {
    const char *region;
    enum mpi_kind kind;
    int64_t size;      /* its size_class, or the size of its communicator */
    const char *where; /* its site or path, or "" */
    uint32_t rank;     /* if there are groups for each rank */
    struct mpi_sums sums;
    uint32_t number; /* equal for the groups that differ only by rank */
    struct spread_range range;
};

struct mpi_rank {
    uint32_t rank;
    struct mpi_sums sums[MPI_KIND_COUNT];
    int64_t elapsed;    /* for which its longest location was recorded */
    int64_t unrecorded; /* the longest that one was paused */
};

/* Set the first two members, and zero the rest. */
struct mpi_profile {
    enum mpi_split split;
    bool has_groups_by_rank;

    ARRAY(struct mpi_group) groups; /* by rank and kind, and then by falling time or rising size */
    ARRAY(struct mpi_rank) ranks;   /* all of the trace, ascending */
    bool has_calls;
    bool is_merged; /* the source had summed over ranks, so nothing is known of single ones */

    /* Private. Threads number the groups and add to them under the lock. */
    pthread_mutex_t lock;
    struct interner sites;
    struct keyed_rows known_groups; /* of struct mpi_group, without rank or sums */
    struct map group_indices, rank_indices;
    struct spreader spreader;
};

struct pass mpi_profile_pass(struct mpi_profile *profile);
void mpi_profile_free(void *result);

#endif

/* Counts the calls, time and bytes of MPI for each routine and for each rank. A routine's calls can be split
 * further. */
#ifndef EVT_ANALYSIS_COMM_MPI_PROFILE_H
#define EVT_ANALYSIS_COMM_MPI_PROFILE_H

#include "engine/driver.h"
#include "engine/keyed_rows.h"
#include "engine/spread.h"

/* MPI_Init and MPI_Finalize count as setup. */
enum mpi_kind { MPI_COMMUNICATION, MPI_IO, MPI_SETUP, MPI_KIND_COUNT };

/* The ways to split a routine's calls. Splitting by site or path also covers regions outside MPI that send or
 * receive messages themselves. */
enum mpi_split {
    MPI_WHOLE,
    MPI_BY_SIZE,         /* calls without a size are left out */
    MPI_BY_COMMUNICATOR, /* calls without a known communicator are left out */
    MPI_BY_SITE,         /* the recorded call site, or else the call path */
    MPI_BY_PATH,
};

/* The values for which a group records how the ranks differ. */
enum { MPI_RANGE_TIME, MPI_RANGE_CALLS };

struct mpi_sums {
    int64_t calls, bytes; /* may be EVT_UNKNOWN */
    int64_t time;
};

struct mpi_group {
    const char *region;
    enum mpi_kind kind;
    int64_t size;      /* the size_class of its messages, or the size of its communicator */
    const char *where; /* its site or path, or "" */
    uint32_t rank;     /* set only if each rank has groups of its own */
    struct mpi_sums sums;
    uint32_t number; /* equal for the groups that differ only by rank */
    struct spread_range range;
};

struct mpi_rank {
    uint32_t rank;
    struct mpi_sums sums[MPI_KIND_COUNT];
    int64_t elapsed;    /* how long its longest location was recorded */
    int64_t unrecorded; /* the longest time for which recording was paused on one location */
};

/* Set the first two members, and zero the rest. */
struct mpi_profile {
    enum mpi_split split;
    bool has_groups_by_rank;

    ARRAY(struct mpi_group) groups; /* by rank and kind, and then by falling time or rising size */
    ARRAY(struct mpi_rank) ranks;   /* all the ranks of the trace, in ascending order */
    bool has_calls;
    bool is_merged; /* the input was already summed over ranks, so nothing is known about single ranks */

    /* The rest is private. Threads hold the lock while they number the groups and add to them. */
    pthread_mutex_t lock;
    struct interner sites;
    struct keyed_rows known_groups; /* holds struct mpi_group, without a rank or sums */
    struct map group_indices, rank_indices;
    struct spreader spreader;
};

struct pass mpi_profile_pass(struct mpi_profile *profile);
void mpi_profile_free(void *result);

#endif

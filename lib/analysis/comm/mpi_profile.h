/* The calls, time and bytes of MPI: for each routine, perhaps split further, and for each rank. */
#ifndef EVT_ANALYSIS_COMM_MPI_PROFILE_H
#define EVT_ANALYSIS_COMM_MPI_PROFILE_H

#include "analysis/comm/comm_visits.h"
#include "engine/rank_ranges.h"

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
    struct rank_range range;
};

struct mpi_rank {
    uint32_t rank;
    struct mpi_sums sums[MPI_KIND_COUNT];
    int64_t elapsed; /* of its longest location */
};

/* Set the first two members, and zero the rest. */
struct mpi_profile {
    enum mpi_split split;
    bool has_groups_by_rank;

    ARRAY(struct mpi_group) groups; /* by rank and kind, and then by falling time or rising size */
    ARRAY(struct mpi_rank) ranks;   /* all of the trace, ascending */
    bool has_calls;
    bool is_merged; /* the source had summed over ranks, so nothing is known of single ones */
    struct interner places;
};

/* Reads the feed to its end. */
bool mpi_profile_of(struct feed *feed, struct mpi_profile *profile, struct fault *fault);
void mpi_profile_free(struct mpi_profile *profile);

#endif

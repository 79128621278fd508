/* Measures how far each rank's clock is from rank 0's. */
#ifndef EVT_RECORD_CLOCK_H
#define EVT_RECORD_CLOCK_H

#include <mpi.h>
#include <stdint.h>

/* One rank of each host measures, so that all ranks of a host get the same offset. */
struct hosts {
    MPI_Comm neighbours; /* the ranks of this host */
    MPI_Comm leaders;    /* the first rank of each host; MPI_COMM_NULL on the others */
};

/* These three functions are collective over `all`. */
void hosts_find(struct hosts *hosts, MPI_Comm all);

/* Returns what to add to CLOCK_MONOTONIC here to get rank 0's. It takes about log2(ranks) rounds. */
int64_t hosts_clock_offset(const struct hosts *hosts);

void hosts_free(struct hosts *hosts);

#endif

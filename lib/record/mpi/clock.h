/* How far each rank's clock is from rank 0's. */
#ifndef EVT_RECORD_CLOCK_H
#define EVT_RECORD_CLOCK_H

#include <mpi.h>
#include <stdint.h>

/* What to add to CLOCK_MONOTONIC here to get rank 0's. Collective over `comm`, in about log2(ranks) rounds.
 */
int64_t clock_offset(MPI_Comm comm, int rank, int size);

#endif

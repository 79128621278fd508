/* What a region's name and group say about it, decided once for all formats. */
#ifndef EVT_ENGINE_CLASSIFY_H
#define EVT_ENGINE_CLASSIFY_H

#include "evt/trace.h"

/* Returns the region's class. A class other than EVT_CLASS_USER is kept, except that a kernel may turn out to
 * be one that communicates. */
enum evt_class classify_region(const struct evt_region *region);

/* Returns whether a name is that of an MPI or NCCL collective in any spelling, such as "MPI_Iallreduce",
 * "mpi_bcast_", "MPI_Gatherv()", "ncclAllGather", "nccl:all_reduce" or "_allgather_base". `nonblocking` may
 * be NULL. */
bool classify_collective(const char *name, enum evt_operation *operation, bool *nonblocking);

#endif

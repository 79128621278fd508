/* Finds the ranks that users have written into the names of files and processes. */
#ifndef EVT_FORMATS_COMMON_GPU_RANK_NAMES_H
#define EVT_FORMATS_COMMON_GPU_RANK_NAMES_H

#include <stdint.h>

/* Returns the number in a name such as "trace_rank-3.json" or "MPI Rank 3", or EVT_NONE. It accepts NULL
 * too. */
uint32_t rank_in_name(const char *name);

#endif

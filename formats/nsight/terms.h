/* What Nsight's SQLite export and its CSV reports have in common. */
#ifndef EVT_FORMATS_NSIGHT_TERMS_H
#define EVT_FORMATS_NSIGHT_TERMS_H

#include "formats/common/gpu/work.h"

/* What --kinds selects from. */
enum nsight_kind {
    NSIGHT_NVTX,
    NSIGHT_CUDA_API,
    NSIGHT_KERNEL,
    NSIGHT_MEMCPY,
    NSIGHT_MEMSET,
    NSIGHT_GRAPH,
    NSIGHT_SYNC,
    NSIGHT_OSRT,
    NSIGHT_MPI,
    NSIGHT_LIBRARY,
    NSIGHT_MEMORY,
    NSIGHT_KIND_COUNT
};

/* Each name is also the group of that kind's regions. */
extern const char *const nsight_kind_names[NSIGHT_KIND_COUNT];

enum evt_class nsight_class(enum nsight_kind kind);

/* Gives the kinds that the user asked for, as one bit for each. */
bool nsight_chosen_kinds(const struct import *import, unsigned *kinds, struct fault *fault);

/* Returns the length of a name without the suffix by which equal things would differ. That is the version of
 * a CUDA call, such as "_v3020", or the numbers in one of PyTorch's NVTX ranges. The "_v2" of a driver call
 * stays. */
size_t nsight_name_size(enum nsight_kind kind, const char *name);

#endif

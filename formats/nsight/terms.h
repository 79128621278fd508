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

/* Each is its regions' group too. */
extern const char *const nsight_kind_names[NSIGHT_KIND_COUNT];

enum evt_class nsight_class(enum nsight_kind kind);

/* The set of kinds that the user asked for, a bit each. */
bool nsight_chosen_kinds(const struct import *import, unsigned *kinds, struct fault *fault);

/* The length of a name without what tells equal things apart: a CUDA call's version, such as "_v3020" (a
 * driver call's "_v2" stays), and the numbers in PyTorch's NVTX ranges. */
size_t nsight_name_size(enum nsight_kind kind, const char *name);

#endif

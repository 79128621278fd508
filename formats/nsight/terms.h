/* What Nsight's SQLite export and its CSV reports have in common. */
#ifndef EVT_FORMATS_NSIGHT_TERMS_H
#define EVT_FORMATS_NSIGHT_TERMS_H

#include "formats/common/gpu/numbered_names.h"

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

/* The names of links and attributes. */
struct nsight_names {
    uint32_t launch, bytes, direction, grid, block, registers, shared_memory, payload;
    struct name_suffix_keys suffix_keys;
};

struct nsight_names nsight_define_names(struct evt_trace *trace);

/* The length of a name without what tells equal things apart: a CUDA call's version, such as "_v3020" (a
 * driver call's "_v2" stays), and the numbers in PyTorch's NVTX ranges. */
size_t nsight_name_size(enum nsight_kind kind, const char *name);

/* Whether a CUDA call puts work on a stream. */
bool nsight_launches(const char *name);

/* These add to the interval that was added last. */
void nsight_link(struct timeline *timeline, const struct nsight_names *names, enum evt_link_end end,
                 int64_t id);
void nsight_dimensions(struct timeline *timeline, uint32_t name, const int64_t *xyz);

/* `bytes` is negative and `direction` NULL if unknown. */
void nsight_transfer(struct timeline *timeline, const struct nsight_names *names, int64_t bytes,
                     const char *direction);

/* "HtoD" and so on, for a name like "[CUDA memcpy AtoH]" or "[CUDA memcpy Host-to-Device]"; or NULL. */
const char *nsight_direction(const char *name);

#endif

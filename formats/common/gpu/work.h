/* The links and attributes by which readers describe GPU work to the analyses. */
#ifndef EVT_FORMATS_COMMON_GPU_WORK_H
#define EVT_FORMATS_COMMON_GPU_WORK_H

#include "formats/common/gpu/numbered_names.h"

/* The names of links and attributes. */
struct gpu_names {
    uint32_t launch, bytes, direction, grid, block, registers, shared_memory, payload;
    struct name_suffix_keys suffix_keys;
};

struct gpu_names gpu_define_names(struct evt_trace *trace);

/* Returns whether a call of CUDA or HIP puts work on a stream. */
bool gpu_call_launches(const char *name);

/* These add to the interval that was added last. */
void gpu_link(struct timeline *timeline, const struct gpu_names *names, enum evt_link_end end, int64_t id);
void gpu_dimensions(struct timeline *timeline, uint32_t name, const int64_t *xyz);

/* `bytes` is negative and `direction` NULL if unknown. */
void gpu_transfer(struct timeline *timeline, const struct gpu_names *names, int64_t bytes,
                  const char *direction);

#endif

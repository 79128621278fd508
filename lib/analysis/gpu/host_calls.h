/* A host's dealings with GPUs: whether it has any, and what the names of its calls say. */
#ifndef EVT_ANALYSIS_GPU_HOST_CALLS_H
#define EVT_ANALYSIS_GPU_HOST_CALLS_H

#include "evt/trace.h"

/* Work that starts this soon after what it waited for is taken to follow from it. */
enum { GPU_HANDOVER_NS = 30000 };

/* A call into the runtime, or into XLA, that returns only when the GPU has done something. */
bool call_awaits_gpu(const struct evt_region *region);

/* A call into the runtime that puts work on a stream. */
bool call_launches(const struct evt_region *region);

/* One of PyTorch's operators that need a result on the host, such as Tensor.item. */
bool operator_awaits_gpu(const char *name);

/* A call that fetches the next batch of data. */
bool call_loads_input(const char *name);

/* The ranks that have GPU streams, as far as the trace has defined them. Empty when zeroed. */
struct gpu_ranks {
    struct map known;
    size_t locations_seen;
};

bool gpu_ranks_hold(struct gpu_ranks *ranks, const struct evt_trace *trace, uint32_t rank);

#endif

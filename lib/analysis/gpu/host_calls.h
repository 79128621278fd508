/* Tells which ranks have GPUs, and what the name of a host call says about its effect on the GPU. */
#ifndef EVT_ANALYSIS_GPU_HOST_CALLS_H
#define EVT_ANALYSIS_GPU_HOST_CALLS_H

#include "evt/trace.h"

/* Work that starts this soon after what it waited for is taken to follow from it. */
enum { GPU_HANDOVER_NS = 30000 };

/* Returns whether a call into the runtime, or into XLA, returns only after the GPU has done something. */
bool call_awaits_gpu(const struct evt_region *region);

/* Returns whether a call into the runtime puts work on a stream. */
bool call_launches(const struct evt_region *region);

/* Returns whether this is a PyTorch operator that needs a result on the host, such as Tensor.item. */
bool operator_awaits_gpu(const char *name);

/* Returns whether a call fetches the next batch of data. */
bool call_loads_input(const char *name);

/* The ranks that have GPU streams among the locations defined so far. A zeroed struct is empty. */
struct gpu_ranks {
    struct map known;
    size_t locations_seen;
};

bool gpu_ranks_hold(struct gpu_ranks *ranks, const struct evt_trace *trace, uint32_t rank);

#endif

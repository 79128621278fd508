/* Turns the kernels of NCCL and its kin into collectives, and aligns the hosts' clocks on them.
 *
 * The k-th kernel of a process group is one operation on all of its ranks, and ends on all at about the same
 * time. Where the trace names no groups, streams whose kernels end together are taken to be one. Each GPU
 * is a member then, so a communicator lists a rank once for each of its GPUs. */
#ifndef EVT_FORMATS_COMMON_GPU_COLLECTIVES_H
#define EVT_FORMATS_COMMON_GPU_COLLECTIVES_H

#include "formats/common/timeline/location_slots.h"
#include "formats/common/timeline/timeline.h"

struct collective_kernel {
    uint32_t rank, device;
    uint32_t source;         /* the reader's number for its file */
    int64_t process, stream; /* in the reader's own terms */
    int64_t stream_name;     /* a number for the stream that does not depend on the order of reading */
    struct evt_span span;    /* on the clock that all files are thought to share */
    enum evt_operation operation;
    int64_t sent, received; /* bytes, or EVT_UNKNOWN */
    const char *group;      /* "NAME [0, 1]", equal on all members; or NULL */
    uint32_t communicator;  /* filled in; EVT_NONE if its partners are not known */
    int64_t sequence;       /* filled in: from 1 on its communicator */
};

/* Empty when zeroed. */
struct gpu_collectives {
    ARRAY(struct collective_kernel) kernels;
    ARRAY(int64_t) offsets; /* filled in, by rank */
    bool has_pairs;         /* filled in: some ranks were found to work together */
};

/* The operation in a name such as "ncclKernel_AllReduce_RING_LL" or "_allgather_base". */
enum evt_operation collective_operation_named(const char *name);

/* Describes a kernel of unknown size for a reader that finds its streams by a location_key. */
struct collective_kernel collective_kernel_on(const struct location_key *stream, struct evt_span span,
                                              enum evt_operation operation);

/* Returns the key that such a kernel was made from. */
struct location_key collective_kernel_stream(const struct collective_kernel *kernel);

/* Adds a kernel from a file in which the shared clock shows `zero` at time 0. */
void gpu_collectives_add(struct gpu_collectives *collectives, struct collective_kernel kernel, int64_t zero);

/* Defines the communicators, sorts the kernels by source, and chooses and notes the offsets. With
 * `shares_one_clock` they are all 0. Call it before the first block. */
void gpu_collectives_pair(struct gpu_collectives *collectives, struct import *import, bool shares_one_clock);

/* What to add to a rank's times. */
static inline int64_t gpu_collectives_offset(const struct gpu_collectives *collectives, uint32_t rank)
{
    return rank < collectives->offsets.count ? collectives->offsets.items[rank] : 0;
}

/* For the record of a kernel that has a communicator. The record belongs just before the kernel's leave. */
struct evt_collective collective_kernel_fields(const struct collective_kernel *kernel);

/* Adds the kernel's record, if it has one, to a timeline on which the shared clock shows `zero` at time 0. */
void collective_kernel_record(const struct collective_kernel *kernel, struct timeline *timeline,
                              uint32_t slot, int64_t zero);

void gpu_collectives_free(struct gpu_collectives *collectives);

#endif

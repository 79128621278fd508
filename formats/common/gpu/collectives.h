/* Turns the kernels of NCCL and similar libraries into collectives, and uses them to align the hosts' clocks.
 *
 * The k-th kernel of a process group is the same operation on all of its ranks, and ends on all of them at
 * about the same time. Where the trace names no groups, streams whose kernels end together are taken to form
 * one. Each GPU is then a member, so a communicator lists a rank once for each of its GPUs.
 *
 * A reader adds the kernels as it meets them. When all files are read, it gives each stream its rank, pairs
 * the kernels, and records them stream by stream. The kernels move to scratch files if there are many. */
#ifndef EVT_FORMATS_COMMON_GPU_COLLECTIVES_H
#define EVT_FORMATS_COMMON_GPU_COLLECTIVES_H

#include "formats/common/timeline/location_slots.h"
#include "formats/common/timeline/timeline.h"
#include "spill/paged.h"

/* What tells one stream of kernels from another, in the reader's own terms. It has no padding. */
struct collective_stream_key {
    int64_t source; /* the reader's number for the file */
    int64_t process, device, stream;
    int64_t name;      /* a number for the stream that does not depend on the order of reading */
    const char *group; /* "NAME [0, 1]", the same text on all members; or NULL. It is borrowed. */
};

struct collective_stream {
    struct collective_stream_key key;

    /* The reader sets these before pairing. It may correct the key's device then too. */
    uint32_t rank;
    int64_t zero; /* what the clock that all files are thought to share shows at the file's time 0 */

    /* Pairing fills these in. */
    uint32_t communicator; /* EVT_NONE if no partners were found */
    int64_t first, end;    /* the places of the kernels that have partners, among all sorted kernels */
    int64_t next_place;    /* of the next kernel to record, plus 1; 0 after the last */
};

struct collective_kernel {
    struct evt_span span; /* on the clock of its file */
    enum evt_operation operation;
    int64_t sent, received; /* bytes, or EVT_UNKNOWN */
};

/* It is empty when zeroed. */
struct gpu_collectives {
    struct interner keys;
    ARRAY(struct collective_stream) streams; /* numbered as the keys */
    struct paged kernels;                    /* in the order of their addition, and after pairing sorted */
    int64_t kernel_count;
    ARRAY(int64_t) offsets; /* by rank; pairing fills them in */
    bool has_pairs;         /* pairing has found that some ranks work together */
};

/* Finds the operation in a name such as "ncclKernel_AllReduce_RING_LL" or "_allgather_base". */
enum evt_operation collective_operation_named(const char *name);

/* Any thread may call this. */
void gpu_collectives_add(struct gpu_collectives *collectives, const struct collective_stream_key *key,
                         struct collective_kernel kernel);

/* Does the same for a kernel of unknown size, in a reader that finds its streams by a location_key. */
void gpu_collectives_add_on(struct gpu_collectives *collectives, int64_t source,
                            const struct location_key *stream, struct evt_span span,
                            enum evt_operation operation);

/* Returns the key that gpu_collectives_add_on was given for a stream. */
static inline struct location_key collective_stream_location(const struct collective_stream *stream)
{
    return (struct location_key){stream->key.process, EVT_GPU_STREAM, stream->key.device, stream->key.stream};
}

/* Defines the communicators, and chooses and notes the offsets of the ranks' clocks. With `shares_one_clock`
 * all offsets are 0. Call it before the first block is written. */
bool gpu_collectives_pair(struct gpu_collectives *collectives, struct import *import, bool shares_one_clock,
                          struct fault *fault);

/* Returns what to add to a rank's times. */
static inline int64_t gpu_collectives_offset(const struct gpu_collectives *collectives, uint32_t rank)
{
    return rank < collectives->offsets.count ? collectives->offsets.items[rank] : 0;
}

/* Takes a stream's next kernel that has partners, unless that kernel ends after `latest_end`. Its record has
 * the stream's communicator and these fields, and belongs just before the kernel's leave at `*end`. Any
 * thread may call this. */
bool gpu_collectives_next(struct gpu_collectives *collectives, struct collective_stream *stream,
                          int64_t latest_end, int64_t *end, struct evt_collective *fields);

/* Adds all of a stream's records to the timeline that holds its kernels. */
void gpu_collectives_record(struct gpu_collectives *collectives, struct collective_stream *stream,
                            struct timeline *timeline, uint32_t slot);

/* Frees everything. Returns false if a scratch file has failed, so that records may be missing. */
bool gpu_collectives_close(struct gpu_collectives *collectives, struct fault *fault);

#endif

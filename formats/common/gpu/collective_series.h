/* Finds which series of communication kernels belong together as a process group, and the clock offsets that
 * follow from that. It is private to collectives.c, which stores the kernels and sorts them into series. */
#ifndef EVT_FORMATS_COMMON_GPU_COLLECTIVE_SERIES_H
#define EVT_FORMATS_COMMON_GPU_COLLECTIVE_SERIES_H

#include "formats/common/gpu/collectives.h"

struct stored_kernel {
    struct collective_kernel kernel; /* once it is sorted, its times are on the shared clock */
    int64_t stream;
    int64_t next_place; /* of the next kernel of its stream, plus 1; 0 if there is none */
};

/* The kernels that one rank ran for one named group, or else on one stream, in the order of time. */
struct series {
    const struct collective_stream *stream; /* any of its streams, for their rank, device and group */
    struct paged *kernels;
    int64_t first_place, count;
    struct series *leader; /* the first series of its group; NULL until it has joined one */
    int64_t shift;         /* its kernel k + shift goes with the leader's kernel k */
    int64_t lag;           /* by how much its clock is behind the leader's; 0 unless that is certain */
    uint32_t communicator;
    int64_t first_paired, paired_count;
};

struct series_list {
    ARRAY(struct series) all;
};

/* Named groups come first, in the order of their texts. */
static inline int compare_groups(const struct collective_stream *a, const struct collective_stream *b)
{
    return a->key.group && b->key.group ? strcmp(a->key.group, b->key.group)
                                        : COMPARE(!a->key.group, !b->key.group);
}

/* Defines the communicators and gives them to the series. Sets `has_pairs` and the offsets of `collectives`.
 */
void series_form_groups(struct series_list *list, struct gpu_collectives *collectives, struct import *import,
                        bool shares_one_clock);

#endif

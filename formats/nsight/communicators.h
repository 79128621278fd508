/* Puts MPI communicators together from the rows that each member left in its own export. */
#ifndef EVT_FORMATS_NSIGHT_COMMUNICATORS_H
#define EVT_FORMATS_NSIGHT_COMMUNICATORS_H

#include "formats/common/input/database.h"

struct communicator {
    uint32_t id;
    uint32_t size;     /* 0 if it is not known who the members are */
    uint32_t *members; /* world ranks */
};

/* It is empty when zeroed. */
struct communicators {
    ARRAY(struct membership) memberships;
    ARRAY(struct communicator) list;
};

bool communicators_read(struct communicators *communicators, struct db *database, struct fault *fault);

/* Call it once, after reading every export. */
void communicators_define(struct communicators *communicators, struct evt_trace *trace);

/* Returns the communicator that a rank meant by a handle at some time. Returns NULL if the handle or the
 * members are unknown. */
const struct communicator *communicators_find(const struct communicators *communicators, uint32_t rank,
                                              int64_t handle, int64_t time);

/* Returns EVT_UNKNOWN if there is no such member. */
int64_t communicator_world_rank(const struct communicator *communicator, int64_t local_rank);

void communicators_free(struct communicators *communicators);

#endif

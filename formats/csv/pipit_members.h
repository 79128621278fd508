/* Works out the members of communicators. pipit gives a peer as its rank within the communicator, and does
 * not say who the members are. But each message is recorded at both ends, so the right numbering is the one
 * under which the sends and the receives agree. */
#ifndef EVT_FORMATS_CSV_PIPIT_MEMBERS_H
#define EVT_FORMATS_CSV_PIPIT_MEMBERS_H

#include "base/interner.h"

/* One end of a message, as recorded. */
struct message_end {
    int64_t rank; /* in the world */
    int64_t peer; /* in the communicator */
    int64_t is_send;
};

/* What is known about one communicator. It is empty when zeroed. */
struct pipit_members {
    struct interner ends;           /* of struct message_end */
    ARRAY(struct traffic_sum) sums; /* by end */
    struct map world_rank_of;       /* by peer; empty if the peers are world ranks already */
};

void pipit_members_add(struct pipit_members *members, struct message_end end, int64_t tag, int64_t bytes);

/* Call this once all messages are added. Returns how many sends and receives still lack their other end. */
uint64_t pipit_members_infer(struct pipit_members *members);

int64_t pipit_members_world_rank(const struct pipit_members *members, int64_t peer);

void pipit_members_free(struct pipit_members *members);

#endif

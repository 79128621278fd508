/* Operations that wait for their numbers, and requests that one thread of a rank posts and another completes.
 * Private to the message matcher. */
#ifndef EVT_MATCH_HANDOVER_H
#define EVT_MATCH_HANDOVER_H

#include "spill/sorter.h"

/* Each is numbered on its own. */
enum series { SENDS, RECEIVES, COLLECTIVES, NONBLOCKING_COLLECTIVES, SERIES_COUNT };

/* With communicator EVT_NONE: that of an operation which cannot be placed. */
struct channel {
    int64_t peer, tag;
    uint32_t communicator;
    uint32_t series; /* enum series */
};

enum { NO_DETAIL = -1 };

/* When an operation was posted. The first four members are its key in the sorter. */
struct posting {
    int64_t rank, time, thread, ordinal;
};
enum { POSTING_KEY_WORDS = 4 };

struct held_operation {
    struct posting posting;
    struct channel channel;
    int64_t detail; /* among those of all held blocks, or NO_DETAIL */
};

struct sorter *handovers_new(size_t memory);

/* Takes a post that its location never completed, which has no detail, or a completion that it never posted.
 */
void handovers_add(struct sorter *handovers, int64_t request, struct held_operation operation);

/* Moves them to `operations`. A completion that follows a post of its request takes that one's place. */
bool handovers_join(struct sorter *handovers, struct sorter *operations, struct fault *fault);

#endif

/* Counts messages and collectives, also while nothing is recorded.
 *
 * As long as a rank's records are complete, the matcher finds each `sequence` by counting them, and it can
 * look ahead where wildcards leave the order open. Once the rank has omitted some, the matcher cannot count,
 * and the records carry the numbers from here. These functions return what a record is to carry, which may be
 * 0. Those for messages need lock_handles. */
#ifndef EVT_RECORD_NUMBERS_H
#define EVT_RECORD_NUMBERS_H

#include "record/mpi/pending.h"

int64_t number_send(struct comm *comm, int peer, int tag);

/* MPI gives messages to receives in the order of their posting, so the open ones are kept in that order. */
void number_open_receive(struct pending *receive);
void number_drop_receive(struct pending *receive);

/* Returns the number for an open receive that has got a message. */
int64_t number_posted_receive(struct pending *receive, int source, int tag);

/* Returns the number for a blocking receive. `moment` is what pending_now gave when it began. */
int64_t number_receive(struct comm *comm, int64_t moment, int source, int tag);

/* Call this after an operation that may or may not have taken place. Later messages on its communicator get
 * no number. */
void number_lose_count(struct comm *comm);

static inline int64_t number_collective(struct comm *comm, bool is_nonblocking)
{
    int64_t number = ++comm->collectives[is_nonblocking];
    return process.has_omitted ? number : 0;
}

#endif

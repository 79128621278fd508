/* Keeps the operations that are under way, by the handle of their request or probed message. All of this
 * needs lock_handles.
 *
 * MPI libraries hand out one shared handle for all sends that completed at once, so a handle has a queue. */
#ifndef EVT_RECORD_PENDING_H
#define EVT_RECORD_PENDING_H

#include "record/mpi/facts.h"

enum handle_kind { REQUEST_HANDLE, MESSAGE_HANDLE };

struct pending {
    enum pending_kind kind;
    bool is_persistent, is_active, is_cancelled;
    bool has_partner;   /* MPI_Isendrecv: the request has a second operation */
    bool knows_message; /* a receive whose status is of no use */
    int64_t id; /* the stream's name for the request; never used again, as any thread may complete it */
    struct comm *comm;
    int peer, tag; /* as the program gave them */
    int64_t bytes;
    int64_t sequence;                                /* see numbers.h */
    struct pending *earlier_receive, *later_receive; /* among the open ones of its communicator */
    struct evt_collective collective;

    /* The rest is private to pending.c. The queue of a handle is a ring. */
    uint32_t slot;
    int64_t arrival;
    const struct thread *starter;
    struct pending *older, *newer;
};

/* Adds an operation that is neither active nor persistent. It stays at its address until it is removed. */
struct pending *pending_add(enum handle_kind handle_kind, uint64_t handle, enum pending_kind kind,
                            struct comm *comm);

/* Returns a number that is larger than all before it, for use as an id. */
int64_t pending_next_serial(void);

/* Returns the present moment in the life of the table. A call takes it before MPI can free its handles. This
 * needs no lock. */
int64_t pending_now(void);

/* Returns the operation that the handle stood for at that moment, or NULL. */
struct pending *pending_find(enum handle_kind kind, uint64_t handle, int64_t moment);

void pending_remove(enum handle_kind kind, uint64_t handle, struct pending *operation);

/* The receive of a probed message goes on under a request, with the same id. */
void pending_move(uint64_t message, int64_t moment, uint64_t request);

#endif

/* Operations under way, by the handle of their request or probed message.
 *
 * MPI libraries hand out one shared handle for all sends that completed at once, so a handle has a queue. */
#ifndef EVT_RECORD_PENDING_H
#define EVT_RECORD_PENDING_H

#include "record/mpi/facts.h"

enum handle_kind { REQUEST_HANDLE, MESSAGE_HANDLE };

struct pending {
    enum pending_kind kind;
    int64_t id; /* the stream's name for the request; never used again, as any thread may complete it */
    bool is_persistent, is_active, is_cancelled;
    bool has_partner;   /* MPI_Isendrecv: the request has a second operation */
    bool knows_message; /* a receive whose status is of no use */
    struct comm comm;
    struct evt_message message;       /* of a persistent send, or of such a receive */
    struct evt_collective collective; /* of a collective */
};

/* Gives the operation its id. */
void pending_add(enum handle_kind kind, uint64_t handle, struct pending *operation);

enum pending_change { PENDING_START, PENDING_CANCEL, PENDING_COMPLETE, PENDING_FORGET };

/* A moment in the life of the table, which a call takes before MPI can free its handles. */
int64_t pending_now(void);

/* Copies the operation that the handle stood for at that moment as it was, and changes it; starting gives it
 * a new id first. False if there is none. */
bool pending_change(enum handle_kind kind, uint64_t handle, int64_t moment, enum pending_change change,
                    struct pending *operation);

/* The receive of a probed message goes on under a request, with the same id. */
void pending_move(uint64_t message, int64_t moment, uint64_t request);

#endif

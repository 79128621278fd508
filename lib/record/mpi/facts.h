/* The `before` and `after` steps of routines.def: what a call did, as records. */
#ifndef EVT_RECORD_FACTS_H
#define EVT_RECORD_FACTS_H

#include "record/mpi/recorder.h"

/* handles.c */

struct comm {
    uint32_t id;
    int64_t identity;
    const uint32_t
        *peers; /* world ranks, of the other group if it is an intercommunicator; or NULL if unknown */
    int peer_count;
    int own_rank, own_size;
    bool is_inter;
};

struct comm comm_find(MPI_Comm handle);

/* `like` has the same members as `made`, which may not be usable yet. */
void comm_derive(MPI_Comm parent, MPI_Comm made, MPI_Comm like);
void comm_forget(MPI_Comm handle);

/* Persistent collectives and partitioned messages meet their partners in the order in which they were made,
 * not started. So the nth of a series, which is any number, goes to a copy of the communicator of its own. */
struct comm comm_of_next(const struct comm *comm, bool is_collective, uint64_t series);

static inline int64_t world_rank(const struct comm *comm, int peer)
{
    return comm->peers && peer >= 0 && peer < comm->peer_count ? (int64_t)comm->peers[peer] : EVT_UNKNOWN;
}

void window_remember(MPI_Win window, MPI_Comm comm);
void window_forget(MPI_Win window);
void note_transfer(struct call *call, enum evt_transfer_operation operation, MPI_Win window, int peer,
                   int64_t bytes);

/* messages.c */

enum pending_kind { PENDING_SEND, PENDING_RECEIVE, PENDING_COLLECTIVE, PENDING_NOTHING };

int64_t bytes_of(MPI_Count count, MPI_Datatype type);
int64_t bytes_in(const MPI_Status *status);

/* These replace an ignored status by one that can be read. */
void keep_status(struct call *call, MPI_Status **status);
void keep_statuses(struct call *call, int count, MPI_Status **statuses);

/* MPI overwrites these handles. */
void keep_requests(struct call *call, int count, const MPI_Request *requests);
void keep_message(struct call *call, MPI_Message message);

/* `request` is NULL for a blocking send. */
void note_send(struct call *call, MPI_Comm comm, int peer, int tag, int64_t bytes,
               const MPI_Request *request);
void note_receive(struct call *call, MPI_Comm comm, const MPI_Status *status);
void note_post(struct call *call, MPI_Comm comm, int peer, MPI_Request request);
void note_collective_post(struct call *call, struct comm comm, struct evt_collective collective,
                          MPI_Request request);
void note_persistent(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                     MPI_Request request);
void note_partitioned(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                      MPI_Request request);
void note_collective_init(struct comm comm, struct evt_collective collective, MPI_Request request);

/* A send and a receive under one request. */
void note_swap(struct call *call, MPI_Comm comm, int destination, int tag, int64_t bytes, int source,
               int wanted_tag, MPI_Request request);
void note_started(struct call *call, int count, const MPI_Request *requests);
void note_probed(struct call *call, MPI_Comm comm, MPI_Message message, bool found);
void note_probed_receive(struct call *call, const MPI_Status *status);
void note_probed_post(struct call *call, MPI_Request request);

/* `count` of the kept requests have completed: the first ones, or those at `indices`. */
void note_done(struct call *call, int count, const int *indices, const MPI_Status *statuses);
void note_cancelling(MPI_Request request);
void forget_request(MPI_Request request);

/* collectives.c */

/* The data for each peer, in whichever way the routine gives it. */
struct blocks {
    bool in_place;
    MPI_Count count;
    const void *counts;
    bool has_large_counts; /* they are MPI_Count, not int */
    MPI_Datatype type;
    const MPI_Datatype *types;
};

struct exchange {
    enum evt_operation operation;
    struct blocks out, in;
    int root;
};

void note_collective(struct call *call, MPI_Comm comm, const struct exchange *exchange,
                     const MPI_Request *request);
void note_persistent_collective(MPI_Comm comm, const struct exchange *exchange, MPI_Request request);
void note_management(struct call *call, MPI_Comm comm);

/* With --barrier, so that waiting for others shows apart from the collective itself. */
void add_barrier(const struct call *call, MPI_Comm comm);

/* files.c */

void file_remember(MPI_File file, const char *path);
void file_forget(MPI_File file);
void keep_file(struct call *call, MPI_File file);
void keep_offset(struct call *call, MPI_File file, MPI_Offset offset);
void keep_position(struct call *call, MPI_File file);
void note_io(struct call *call, enum evt_io_operation operation, int64_t bytes);

#endif

/* These are the `before` and `after` steps of routines.def, which turn what a call did into records. */
#ifndef EVT_RECORD_FACTS_H
#define EVT_RECORD_FACTS_H

#include "record/mpi/recorder.h"

/* handles.c */

struct neighbours {
    int *sources, *destinations; /* NULL until they are asked for; a rank may be MPI_PROC_NULL */
    int source_count, destination_count;
    const char *source_list; /* their world ranks, with commas between */
    uint32_t attribute;      /* the name under which records carry that list */
};

/* This describes a communicator. It lives as long as the process, since operations may outlast their
 * communicator's handle. */
struct comm {
    uint32_t id;
    int64_t identity;
    const uint32_t *members; /* world ranks; NULL if some are outside this world */
    uint32_t member_count;
    const uint32_t *peers; /* the same, but only the other group if it is an intercommunicator */
    int peer_count;
    int own_rank, own_size;
    bool is_inter;
    struct neighbours neighbours;

    /* numbers.h keeps its counts here. */
    int64_t collectives[2]; /* blocking and nonblocking ones so far */
    struct map messages;    /* so far, by direction, peer and tag */
    struct pending *first_receive, *last_receive;
    int64_t doubt_before; /* receives that were posted before this moment may be counted out of turn */
    bool has_lost_count;
};

/* Returns the communicator of a valid handle, and defines it if need be. */
struct comm *comm_find(MPI_Comm handle);

/* Takes any handle, and returns NULL if it has not been met. */
struct comm *comm_known(MPI_Comm handle);

void comm_derive(MPI_Comm parent, MPI_Comm made);

/* `made` has the members of its parent, and need not be usable yet. */
void comm_duplicate(MPI_Comm parent, MPI_Comm made);
void comm_forget(const MPI_Comm *handle);

enum copy_purpose { FOR_DUPLICATE, FOR_PARTITIONS, FOR_PERSISTENT_COLLECTIVE, FOR_WINDOW, FOR_FILE };

/* Persistent collectives, partitioned messages, windows and files meet their partners in the order in which
 * they were made. So each gets its own copy of the communicator, which its place in that order identifies.
 * Each value of `series` is counted apart. */
struct comm *comm_of_next(const struct comm *comm, enum copy_purpose purpose, uint64_t series);

static inline int64_t world_rank(const struct comm *comm, int peer)
{
    return comm->peers && peer >= 0 && peer < comm->peer_count ? (int64_t)comm->peers[peer] : EVT_UNKNOWN;
}

void window_remember(MPI_Win window, MPI_Comm comm);

/* These two keep the window's communicator in call->awaited. */
void keep_window(struct call *call, MPI_Win window);
void keep_closing_window(struct call *call, const MPI_Win *window);

void note_transfer(struct call *call, enum evt_transfer_operation operation, MPI_Win window, int peer,
                   int64_t bytes);

/* neighbours.c */

const struct neighbours *comm_neighbours(MPI_Comm handle, struct comm *comm);

/* awaited.c, and the steps that tell it what a call is about to wait for. */

void describe_wait(struct thread *thread);

static inline void await_on(struct call *call, enum awaited_kind kind, MPI_Comm comm)
{
    call->awaited.kinds |= kind;
    call->awaited.handle = comm;
    call->awaited.comm = NULL;
}

static inline void await_send(struct call *call, MPI_Comm comm, int peer, int tag)
{
    await_on(call, AWAITS_SEND, comm);
    call->awaited.destination = peer;
    call->awaited.send_tag = tag;
}

static inline void await_receive(struct call *call, MPI_Comm comm, int peer, int tag)
{
    await_on(call, AWAITS_RECEIVE, comm);
    call->awaited.source = peer;
    call->awaited.tag = tag;
}

static inline void await_collective(struct call *call, MPI_Comm comm, int root)
{
    await_on(call, AWAITS_COLLECTIVE, comm);
    call->awaited.source = root;
}

/* The call waits for all ranks that share the window or file that was kept. */
static inline void await_sharers(struct call *call)
{
    call->awaited.kinds = call->awaited.comm ? AWAITS_COLLECTIVE : 0;
    call->awaited.source = EVT_UNKNOWN;
}

/* messages.c */

enum pending_kind { PENDING_SEND, PENDING_RECEIVE, PENDING_COLLECTIVE, PENDING_NOTHING };

int64_t bytes_of(MPI_Count count, MPI_Datatype type);
int64_t bytes_in(const MPI_Status *status);

/* These replace an ignored status by one that can be read. */
void keep_status(struct call *call, MPI_Status **status);
void keep_statuses(struct call *call, int count, MPI_Status **statuses);

/* These keep copies of the handles, because MPI overwrites them. */
void keep_requests(struct call *call, int count, const MPI_Request *requests);
void keep_message(struct call *call, const MPI_Message *message);
void keep_outcome(struct call *call, const MPI_Request *request);

static inline uint64_t kept_request(const struct call *call, int index)
{
    return HANDLE_KEY(((const MPI_Request *)(const void *)call->thread->requests.items)[index]);
}

/* `request` is NULL for a blocking send. */
void note_send(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
               const MPI_Request *request);
void note_receive(struct call *call, MPI_Comm comm, const MPI_Status *status);
void note_post(struct call *call, MPI_Comm comm, int peer, int tag, MPI_Request request);
void note_collective_request(struct call *call, struct comm *comm, const struct evt_collective *collective,
                             MPI_Request request, bool is_persistent);
void note_persistent(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                     MPI_Request request);
void note_partitioned(enum pending_kind kind, MPI_Comm comm, int peer, int tag, int64_t bytes,
                      MPI_Request request);

/* Notes a send and a receive that share one request, as those of MPI_Isendrecv do. */
void note_swap(struct call *call, MPI_Comm comm, int destination, int tag, int64_t bytes, int source,
               int wanted_tag, MPI_Request request);
void note_started(struct call *call, int count, const MPI_Request *requests);
void note_probed(struct call *call, MPI_Comm comm, MPI_Message message, const MPI_Status *status);
void note_probed_receive(struct call *call, const MPI_Status *status);
void note_probed_post(struct call *call, MPI_Request request);

/* Notes that `count` of the kept requests have completed. They are those at `indices`, or the first ones if
 * that is NULL. */
void note_done(struct call *call, int count, const int *indices, const MPI_Status *statuses);
void note_cancelling(MPI_Request request);
void note_freed(struct call *call);

/* collectives.c */

/* This describes the data for each peer, in whichever way the routine gives it. */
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

static inline bool has_root(enum evt_operation operation)
{
    return operation >= EVT_BROADCAST && operation <= EVT_REDUCE;
}

void note_collective(struct call *call, MPI_Comm comm, const struct exchange *exchange,
                     const MPI_Request *request);
void note_persistent_collective(struct call *call, MPI_Comm comm, const struct exchange *exchange,
                                MPI_Request request);
void note_management(struct call *call, MPI_Comm comm);

/* Notes a collective of all ranks that share the window or file that was kept. */
void note_sharers_met(struct call *call);

/* Adds the record of a collective that ends with this call. */
void record_collective(struct call *call, const struct comm *comm, const struct evt_collective *collective);

/* Under --barrier this adds one, so that waiting for other ranks shows apart from the collective itself. */
void add_barrier(const struct call *call, MPI_Comm comm);

/* files.c */

void note_file_opened(struct call *call, MPI_Comm comm, MPI_File file, const char *path, int mode);
void note_view(MPI_File file, MPI_Offset displacement, MPI_Datatype elementary, MPI_Datatype layout,
               const char *representation);

/* These keep the file's name, the offset of an access, and its communicator in call->awaited. */
void keep_closing_file(struct call *call, const MPI_File *file);
void keep_file(struct call *call, MPI_File file);
void keep_offset(struct call *call, MPI_File file, MPI_Offset offset);
void keep_position(struct call *call, MPI_File file);
void note_io(struct call *call, enum evt_io_operation operation, int64_t bytes);

#endif

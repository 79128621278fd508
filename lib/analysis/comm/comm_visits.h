/* The calls that have to do with communication: those of MPI, and those that enclose a message, a collective
 * or a call of MPI. All other calls cost next to nothing. */
#ifndef EVT_ANALYSIS_COMM_COMM_VISITS_H
#define EVT_ANALYSIS_COMM_COMM_VISITS_H

#include "analysis/profile/profile.h"
#include "engine/tally.h"

enum comm_count {
    COMM_SENDS,
    COMM_RECEIVES,
    COMM_COLLECTIVES,
    COMM_SENT_BYTES,
    COMM_RECEIVED_BYTES,
    COMM_RECEIVERS, /* distinct ones */
    COMM_SENDERS,
    COMM_COUNT_COUNT
};

/* One call or piece of a call; from a profile stream, all calls of one path, and of MPI only. */
struct comm_visit {
    uint32_t location, region;
    uint32_t node; /* in the walk's tree, which keeps regions apart */
    bool is_mpi;
    bool communicates;          /* itself, and not only in its children */
    bool is_merged;             /* it stands for several ranks */
    int64_t calls;              /* 0 for a later piece; may be EVT_UNKNOWN */
    int64_t time;               /* less that of the MPI calls inside it */
    int64_t bytes;              /* that it moved itself, or its attribute of that name; may be EVT_UNKNOWN */
    uint32_t communicator_size; /* 0 if unknown */

    /* With its children's. */
    int64_t counts[COMM_COUNT_COUNT];
    struct tally sizes;      /* of sends, receives and collectives */
    struct tally irecv_gaps; /* from posting a receive to the start of the call that completes it */
};

static inline bool comm_visit_has_traffic(const struct comm_visit *visit)
{
    return visit->counts[COMM_SENDS] || visit->counts[COMM_RECEIVES] || visit->counts[COMM_COLLECTIVES];
}

/* Set the first three members, and zero the rest. */
struct comm_walk {
    void (*visit)(void *context, const struct comm_visit *visit);
    void (*pause)(void *context, uint32_t location); /* after the visits of one location's block */
    void *context;

    struct call_tree tree;
    ARRAY(int64_t) calls; /* by region: all calls of a timeline, whether visited or not */
    ARRAY(int64_t)
    elapsed; /* by location: from its first record to its last, or all the time in its profile */
};

/* Reads the feed to its end. Children are visited before their parents. */
bool comm_walk_feed(struct comm_walk *walk, struct feed *feed, struct fault *fault);
void comm_walk_free(struct comm_walk *walk);

enum mpi_kind { MPI_COMMUNICATION, MPI_IO, MPI_SETUP, MPI_KIND_COUNT };

/* Setup is MPI_Init and MPI_Finalize. */
enum mpi_kind mpi_kind_of(const struct evt_region *routine);

#endif

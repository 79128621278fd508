/* What each region means to the analyses, worked out once from its class and name. */
#ifndef EVT_ENGINE_ROLES_H
#define EVT_ENGINE_ROLES_H

#include "evt/trace.h"

enum role {
    ROLE_ANY = 1 << 0, /* every region in a struct roles has it */
    ROLE_MPI = 1 << 1,
    ROLE_IO = 1 << 2, /* MPI's file calls are both */
    ROLE_OPENMP = 1 << 3,
    ROLE_OPENMP_BARRIER = 1 << 4,

    /* The rest are those of MPI's routines; mpi_table.c says which has which. */
    ROLE_INIT = 1 << 5,
    ROLE_FINALIZE = 1 << 6,
    ROLE_IMMEDIATE = 1 << 7,     /* returns without waiting for other ranks: MPI_Isend, MPI_Test */
    ROLE_COMPLETES = 1 << 8,     /* ends requests that other calls began: MPI_Wait, MPI_Test */
    ROLE_COMPLETES_ALL = 1 << 9, /* always ends every request that it is given */
    ROLE_POLLS = 1 << 10,        /* may be found in a loop that spins, as MPI_Wtime may */
    ROLE_TESTS = 1 << 11,        /* asks whether something has happened: MPI_Test, MPI_Iprobe */
    ROLE_PROBES = 1 << 12,       /* looks for a message without receiving it */
    ROLE_NO_TRANSFER = 1 << 13,  /* moves none of the program's data */
    ROLE_ONLY_WAITS = 1 << 14,   /* blocks and sends nothing: MPI_Recv, MPI_Wait, MPI_Barrier */
    ROLE_SENDS = 1 << 15,        /* point to point */
    ROLE_RECEIVES = 1 << 16,     /* point to point */
    ROLE_PREPARES = 1 << 17,     /* makes a persistent request */
    ROLE_STARTS = 1 << 18,       /* starts persistent requests */
    ROLE_COLLECTIVE = 1 << 19,   /* is a blocking collective */
    ROLE_JOINT = 1 << 20,        /* is called together by all ranks of a window or file */
    ROLE_MAKES_COMMUNICATOR = 1 << 21,
    ROLE_SPLITS = 1 << 22,       /* makes a communicator of some of the ranks */
    ROLE_TAKES_PROBED = 1 << 23, /* receives the message that MPI_Mprobe set aside */
    ROLE_TAKES_MANY = 1 << 24,   /* is given an array of requests */
    ROLE_FENCE = 1 << 25,
    ROLE_HANDLE = 1 << 26, /* opens, closes or arranges a file */
    ROLE_ABORTS = 1 << 27,
    ROLE_SPARSE = 1 << 28, /* a rank need not hear from all others, as in MPI_Alltoallv */
};

/* Returns a set of enum role. */
unsigned roles_of(const struct evt_region *region);

/* It is empty when zeroed. */
struct roles {
    ARRAY(uint32_t) of;        /* by region: a set of enum role */
    ARRAY(uint8_t) operations; /* by region: the enum evt_operation of a collective */
};

/* Adds the regions that were defined since the last call. */
void roles_update(struct roles *roles, const struct evt_trace *trace);
void roles_free(struct roles *roles);

#endif

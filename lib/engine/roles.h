/* What each region means to the analyses of waiting and variance, worked out once from its class and name. */
#ifndef EVT_ENGINE_ROLES_H
#define EVT_ENGINE_ROLES_H

#include "evt/trace.h"

enum role {
    ROLE_MPI = 1,
    ROLE_IO = 2, /* MPI's file calls are both */
    ROLE_OPENMP = 4,
    ROLE_OPENMP_BARRIER = 8,
    ROLE_INIT = 16,
    ROLE_FINALIZE = 32,
    ROLE_IMMEDIATE = 64,  /* returns whatever other ranks do: MPI_Isend, MPI_Test */
    ROLE_COMPLETES = 128, /* ends requests that other calls began: MPI_Wait, MPI_Test */
    ROLE_POLLS = 256,     /* programs spin on it */
    ROLE_NO_TRANSFER = 512,
    ROLE_SPLITS = 1024, /* makes a communicator of some of the ranks */
    ROLE_COLLECTIVE = 2048,
    ROLE_ANY = 4096, /* every region has it */
};

/* Whether what follows "MPI_" has this start, in any case and also in PMPI_Recv or MPI:MPI_Recv. */
bool is_mpi_call(const char *name, const char *start);

/* A set of enum role, without the last two. */
unsigned roles_of(const struct evt_region *region);

/* Empty when zeroed. */
struct roles {
    ARRAY(uint16_t) of;        /* by region: a set of enum role */
    ARRAY(uint8_t) operations; /* by region: the enum evt_operation of a blocking collective */
};

/* Adds the regions that were defined since the last call. */
void roles_update(struct roles *roles, const struct evt_trace *trace);
void roles_free(struct roles *roles);

#endif

/* The one table of MPI's routines: what each does, found from its name in any spelling. */
#ifndef EVT_ENGINE_MPI_TABLE_H
#define EVT_ENGINE_MPI_TABLE_H

#include "engine/roles.h"

struct mpi_routine {
    unsigned roles;               /* enum role; 0 if the name is not MPI's */
    enum evt_operation operation; /* of a collective, whether it blocks or not */
};

/* Understands "MPI_Recv", "PMPI_Recv", "MPI:MPI_Recv", "MPI_Recv()", "mpi_recv_" and "MPI_Recv_c". A routine
 * that the table does not know has only ROLE_MPI, provided that it is spelled as the standard would. */
struct mpi_routine mpi_routine_named(const char *name);

static inline bool mpi_has_role(const char *name, unsigned roles)
{
    return mpi_routine_named(name).roles & roles;
}

#endif

/* Handles receives that a tracer records as calls, but without their message.
 *
 * Tracers that predate MPI_Mprobe write no record for MPI_Mrecv. The next receive from that sender would then
 * be paired with the message that MPI_Mrecv took. So the reader posts a request that never completes, which
 * tells the matcher that a message of unknown origin is gone. */
#ifndef EVT_FORMATS_COMMON_IMPORT_UNRECORDED_H
#define EVT_FORMATS_COMMON_IMPORT_UNRECORDED_H

#include "engine/mpi_table.h"

enum { UNRECORDED_RECEIVE_REQUEST = -2 };

static inline bool is_matched_receive(const char *name)
{
    return mpi_has_role(name, ROLE_TAKES_PROBED);
}

#endif

/* The MPI routines that mpitrace knows, by event id, and what the fields of their records mean. */
#ifndef EVT_FORMATS_MPITRACE_ROUTINES_H
#define EVT_FORMATS_MPITRACE_ROUTINES_H

#include "evt/record.h"

enum { MPITRACE_ROUTINES = 146, MPITRACE_FIRST_FILE_ROUTINE = 108 };

enum mpitrace_role {
    ROLE_NONE,
    ROLE_SEND,
    ROLE_RECEIVE,
    ROLE_EXCHANGE,        /* sends and receives; its bytes are the sum of both */
    ROLE_POST,            /* a receive whose completion is not recorded */
    ROLE_PERSISTENT_SEND, /* prepares sends that are not recorded */
    ROLE_COLLECTIVE,      /* a blocking one; the operation is an enum evt_operation */
    ROLE_TRANSFER,        /* the operation is an enum evt_transfer_operation */
    ROLE_FILE,            /* the operation is an enum evt_io_operation */
};

struct mpitrace_routine {
    const char *name;
    enum mpitrace_role role;
    int operation;
};

extern const struct mpitrace_routine mpitrace_routines[MPITRACE_ROUTINES];

#endif

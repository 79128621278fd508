/* The MPI routines that mpitrace knows, by event id, and what the fields of their records mean. */
#ifndef EVT_FORMATS_MPITRACE_ROUTINES_H
#define EVT_FORMATS_MPITRACE_ROUTINES_H

#include "evt/record.h"

enum { MPITRACE_ROUTINES = 146, MPITRACE_FIRST_FILE_ROUTINE = 108 };

enum mpitrace_role {
    MPITRACE_PLAIN,
    MPITRACE_SEND,
    MPITRACE_RECEIVE,
    MPITRACE_EXCHANGE,        /* sends and receives; its bytes are the sum of both */
    MPITRACE_POST,            /* a receive whose completion is not recorded */
    MPITRACE_PERSISTENT_SEND, /* prepares sends that are not recorded */
    MPITRACE_COLLECTIVE,      /* a blocking one; the operation is an enum evt_operation */
    MPITRACE_TRANSFER,        /* the operation is an enum evt_transfer_operation */
    MPITRACE_FILE,            /* the operation is an enum evt_io_operation */
};

struct mpitrace_routine {
    const char *name;
    enum mpitrace_role role;
    int operation;
};

/* The id must be below MPITRACE_ROUTINES. */
const struct mpitrace_routine *mpitrace_routine(uint32_t id);

#endif

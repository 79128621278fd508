/* Numbers and names the recorded routines. This needs no MPI. */
#ifndef EVT_RECORD_ROUTINE_H
#define EVT_RECORD_ROUTINE_H

enum routine {
#define BY_HAND(Name, name) ROUTINE_##Name,
#define ROUTINE(Name, name, ...) ROUTINE_##Name,
#include "record/routines.def"
#undef IN_MPI_4
#undef LARGE_FORM
#undef ROUTINE
#undef BY_HAND
    ROUTINE_ADDED_BARRIER, /* the one of --barrier */
    ROUTINE_COUNT
};

extern const char *const routine_names[ROUTINE_COUNT];

#endif

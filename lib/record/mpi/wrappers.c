/* The C wrappers, one per row of routines.def. */
#include "record/mpi/facts.h"
#include "record/mpi/parameters.h"

#define BY_HAND(Name, name)
#define ROUTINE(Name, name, parameters, before, after)                                                       \
    EXPORTED int MPI_##Name(DECLARE parameters)                                                              \
    {                                                                                                        \
        __typeof__(&PMPI_##Name) real = REAL(Name);                                                          \
        struct call call[1];                                                                                 \
        if (!call_begin(call, ROUTINE_##Name, __builtin_return_address(0)))                                  \
            return real parameters;                                                                          \
        before;                                                                                              \
        call_enter(call);                                                                                    \
        int result = real parameters;                                                                        \
        call_return(call);                                                                                   \
        if (result == MPI_SUCCESS)                                                                           \
            after;                                                                                           \
        call_end(call);                                                                                      \
        return result;                                                                                       \
    }                                                                                                        \
    EXPORTED int PMPI_##Name(DECLARE parameters) __attribute__((alias("MPI_" #Name)));

#include "record/routines.def"

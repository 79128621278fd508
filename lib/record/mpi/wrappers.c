/* Defines the C wrappers. There is one for each row of routines.def, and one more for each large-count form
 * of MPI 4. */
#include "record/mpi/facts.h"
#include "record/mpi/parameters.h"

/* Wherever recording is given up, the real routine runs once, and the program gets its result. */
#define WRAPPER(Symbol, routine, parameters, before, after, first, ...)                                      \
    static int real_##Symbol(DECLARE parameters)                                                             \
    {                                                                                                        \
        return REAL(Symbol) parameters;                                                                      \
    }                                                                                                        \
    __attribute__((noinline)) static void record_##Symbol(DECLARE parameters)                                \
    {                                                                                                        \
        struct call *call = &calling.call;                                                                   \
        first;                                                                                               \
        call_prepare(call);                                                                                  \
        before;                                                                                              \
        call_enter(call);                                                                                    \
        if (call_return(call, real_##Symbol parameters))                                                     \
            after;                                                                                           \
        call_end(call);                                                                                      \
    }                                                                                                        \
    EXPORTED int MPI_##Symbol(DECLARE parameters)                                                            \
    {                                                                                                        \
        if (!call_begin(routine, __builtin_return_address(0)))                                               \
            return real_##Symbol parameters;                                                                 \
        if (setjmp(calling.guard.escape) == 0)                                                               \
            record_##Symbol parameters;                                                                      \
        else if (!calling.call.has_returned)                                                                 \
            calling.call.result = real_##Symbol parameters;                                                  \
        return call_finish();                                                                                \
    }                                                                                                        \
    EXPORTED int PMPI_##Symbol(DECLARE parameters) __attribute__((alias("MPI_" #Symbol)));

/* Open MPI 5 has these routines, though it claims MPI 3.1. */
#if MPI_VERSION >= 4 || (defined OMPI_MAJOR_VERSION && OMPI_MAJOR_VERSION >= 5)
#define IN_MPI_4(...) __VA_ARGS__
#else
#define IN_MPI_4(...)
#endif

#define BY_HAND(Name, name)
#define BY_FORM(usual, large) usual
#define ROUTINE(Name, name, ...) WRAPPER(Name, ROUTINE_##Name, __VA_ARGS__, NOTHING, )
#define LARGE_FORM(...)
#include "record/routines.def"

#if MPI_VERSION >= 4
#undef BY_FORM
#undef ROUTINE
#undef LARGE_FORM
#define BY_FORM(usual, large) large
#define ROUTINE(...)
#define LARGE_FORM(Name, name, ...) WRAPPER(Name##_c, ROUTINE_##Name, __VA_ARGS__, NOTHING, )
#include "record/routines.def"
#endif

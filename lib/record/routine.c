#include "record/routine.h"

const char *const routine_names[ROUTINE_COUNT] = {
#define BY_HAND(Name, name) "MPI_" #Name,
#define ROUTINE(Name, name, ...) "MPI_" #Name,
#include "record/routines.def"
    "MPI_Barrier (added)",
};

#include "analysis/profile/waiting.h"

#include "engine/mpi_table.h"

enum activity activity_of(const char *name, enum evt_class category)
{
    switch (category) {
    case EVT_CLASS_MPI:
        return mpi_has_role(name, ROLE_INIT | ROLE_FINALIZE) ? ACTIVITY_SETUP : ACTIVITY_WAITING;
    case EVT_CLASS_OPENMP_WAIT:
    case EVT_CLASS_GPU_COMMUNICATION:
    case EVT_CLASS_IDLE:
        return ACTIVITY_WAITING;
    case EVT_CLASS_GPU_API:
        return strstr(name, "Synchronize") ? ACTIVITY_WAITING : ACTIVITY_WORK;
    case EVT_CLASS_IO:
        return mpi_has_role(name, ROLE_JOINT | ROLE_COLLECTIVE) ? ACTIVITY_WAITING : ACTIVITY_WORK;
    default:
        return ACTIVITY_WORK;
    }
}

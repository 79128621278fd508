#include "engine/roles.h"

#include "engine/mpi_table.h"

unsigned roles_of(const struct evt_region *region)
{
    switch (region->category) {
    case EVT_CLASS_MPI:
        return ROLE_MPI | mpi_routine_named(region->name).roles;
    case EVT_CLASS_IO:
        return ROLE_IO | mpi_routine_named(region->name).roles;
    case EVT_CLASS_OPENMP_WORK:
        return ROLE_OPENMP;
    case EVT_CLASS_OPENMP_WAIT:
        return ROLE_OPENMP | (strcasestr(region->name, "barrier") ? ROLE_OPENMP_BARRIER : 0);
    default:
        return 0;
    }
}

void roles_update(struct roles *roles, const struct evt_trace *trace)
{
    while (roles->of.count < trace->regions.count) {
        const struct evt_region *region = &trace->regions.items[roles->of.count];
        unsigned role = roles_of(region) | ROLE_ANY;
        *array_push(&roles->of) = role;
        *array_push(&roles->operations) =
            (uint8_t)(role & ROLE_MPI ? mpi_routine_named(region->name).operation : EVT_OPERATION_OTHER);
    }
}

void roles_free(struct roles *roles)
{
    array_free(&roles->of);
    array_free(&roles->operations);
}

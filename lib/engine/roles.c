#include "engine/roles.h"

#include <strings.h>

#include "evt/classify.h"

/* By the start of what follows "MPI_"; the first that fits counts. */
static const struct {
    const char *start;
    unsigned roles;
} mpi_calls[] = {
    {"initialized", ROLE_IMMEDIATE | ROLE_NO_TRANSFER},
    {"finalized", ROLE_IMMEDIATE | ROLE_NO_TRANSFER},
    {"init", ROLE_INIT | ROLE_NO_TRANSFER},
    {"finalize", ROLE_FINALIZE | ROLE_NO_TRANSFER},
    {"intercomm", ROLE_SPLITS},
    {"comm_split", ROLE_SPLITS},
    {"comm_create_keyval", ROLE_IMMEDIATE | ROLE_NO_TRANSFER},
    {"comm_create_errhandler", ROLE_IMMEDIATE | ROLE_NO_TRANSFER},
    {"comm_create", ROLE_SPLITS},
    {"cart_sub", ROLE_SPLITS},
    {"comm_rank", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"comm_size", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"wtime", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"irecv", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"iprobe", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"improbe", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS},
    {"test", ROLE_IMMEDIATE | ROLE_NO_TRANSFER | ROLE_POLLS | ROLE_COMPLETES},
    {"wait", ROLE_POLLS | ROLE_COMPLETES},
    {"barrier", ROLE_NO_TRANSFER},
    {"start", ROLE_IMMEDIATE},
    {"bsend", ROLE_IMMEDIATE},
    {"i", ROLE_IMMEDIATE},
    {"file_", ROLE_IO},
};

bool is_mpi_call(const char *name, const char *start)
{
    const char *call = strcasestr(name, "mpi_");
    return call && strncasecmp(call + strlen("mpi_"), start, strlen(start)) == 0;
}

static unsigned mpi_roles(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(mpi_calls); i++)
        if (is_mpi_call(name, mpi_calls[i].start))
            return ROLE_MPI | mpi_calls[i].roles;
    return ROLE_MPI;
}

unsigned roles_of(const struct evt_region *region)
{
    switch (region->category) {
    case EVT_CLASS_MPI:
        return mpi_roles(region->name);
    case EVT_CLASS_IO:
        return ROLE_IO | (strncasecmp(region->name, "mpi_", strlen("mpi_")) == 0 ? ROLE_MPI : 0);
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
        enum evt_operation operation = EVT_OPERATION_OTHER;
        bool nonblocking;
        if (role & ROLE_MPI && classify_collective(region->name, &operation, &nonblocking) && !nonblocking)
            role |= ROLE_COLLECTIVE;
        *array_push(&roles->of) = (uint16_t)role;
        *array_push(&roles->operations) = (uint8_t)operation;
    }
}

void roles_free(struct roles *roles)
{
    array_free(&roles->of);
    array_free(&roles->operations);
}

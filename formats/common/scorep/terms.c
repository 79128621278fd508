#include "formats/common/scorep/terms.h"

#include "base/text/decimal.h"
#include "base/text/text.h"
#include "engine/mpi_table.h"

/* Score-P files the user's NVTX and ROCTX ranges under CUDA and HIP too, but not as wrappers. */
static bool is_gpu_api(struct scorep_kind kind)
{
    if (kind.paradigm == OTF2_PARADIGM_CUDA || kind.paradigm == OTF2_PARADIGM_HIP)
        return kind.role != OTF2_REGION_ROLE_FUNCTION && kind.role != OTF2_REGION_ROLE_CODE &&
               kind.role != OTF2_REGION_ROLE_LOOP && kind.role != OTF2_REGION_ROLE_UNKNOWN;
    return kind.paradigm == OTF2_PARADIGM_OPENCL || kind.paradigm == OTF2_PARADIGM_OPENACC;
}

/* These libraries connect processes as MPI does, and so share its class. */
static bool connects_processes(OTF2_Paradigm paradigm)
{
    return paradigm == OTF2_PARADIGM_MPI || paradigm == OTF2_PARADIGM_SHMEM ||
           paradigm == OTF2_PARADIGM_GASPI || paradigm == OTF2_PARADIGM_UPC;
}

static bool waits_for_threads(OTF2_RegionRole role)
{
    return role == OTF2_REGION_ROLE_BARRIER || role == OTF2_REGION_ROLE_IMPLICIT_BARRIER ||
           role == OTF2_REGION_ROLE_THREAD_WAIT || role == OTF2_REGION_ROLE_TASK_WAIT;
}

static enum evt_class openmp_class(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
    case OTF2_REGION_ROLE_TASK_WAIT:
    case OTF2_REGION_ROLE_CRITICAL:
    case OTF2_REGION_ROLE_ORDERED:
        return EVT_CLASS_OPENMP_WAIT;
    case OTF2_REGION_ROLE_FUNCTION:
    case OTF2_REGION_ROLE_WRAPPER:
        return EVT_CLASS_USER; /* this is a library call, whose name tells more */
    default:
        return EVT_CLASS_OPENMP_WORK;
    }
}

static enum evt_class gpu_class(OTF2_RegionRole role)
{
    if (role == OTF2_REGION_ROLE_ARTIFICIAL)
        return EVT_CLASS_IDLE;
    return role == OTF2_REGION_ROLE_DATA_TRANSFER ? EVT_CLASS_COPY : EVT_CLASS_GPU_KERNEL;
}

enum evt_class scorep_class(struct scorep_kind kind, enum evt_location_kind place, const char *own_class)
{
    for (enum evt_class category = 0; category < EVT_CLASS_COUNT; category++)
        if (text_equals(own_class, evt_class_names[category]))
            return category;
    if (place == EVT_GPU_STREAM)
        return gpu_class(kind.role);
    if (connects_processes(kind.paradigm))
        return kind.role == OTF2_REGION_ROLE_ARTIFICIAL ? EVT_CLASS_USER : EVT_CLASS_MPI;
    if (kind.paradigm == OTF2_PARADIGM_OPENMP)
        return openmp_class(kind.role);
    if (kind.role == OTF2_REGION_ROLE_FILE_IO || kind.role == OTF2_REGION_ROLE_FILE_IO_METADATA)
        return EVT_CLASS_IO;
    if (is_gpu_api(kind))
        return EVT_CLASS_GPU_API;
    return waits_for_threads(kind.role) ? EVT_CLASS_IDLE : EVT_CLASS_USER;
}

static OTF2_RegionRole mpi_role(const char *name)
{
    struct mpi_routine routine = mpi_routine_named(name);
    switch (routine.operation) {
    case EVT_OPERATION_OTHER:
        return routine.roles & (ROLE_SENDS | ROLE_RECEIVES) ? OTF2_REGION_ROLE_POINT2POINT
                                                            : OTF2_REGION_ROLE_FUNCTION;
    case EVT_BARRIER:
        return OTF2_REGION_ROLE_BARRIER;
    case EVT_BROADCAST:
    case EVT_SCATTER:
        return OTF2_REGION_ROLE_COLL_ONE2ALL;
    case EVT_GATHER:
    case EVT_REDUCE:
        return OTF2_REGION_ROLE_COLL_ALL2ONE;
    case EVT_SCAN:
    case EVT_NEIGHBOUR_EXCHANGE:
        return OTF2_REGION_ROLE_COLL_OTHER;
    default:
        return OTF2_REGION_ROLE_COLL_ALL2ALL;
    }
}

struct scorep_kind scorep_kind_of(const char *name, enum evt_class category)
{
    static const struct scorep_kind kinds[EVT_CLASS_COUNT] = {
        [EVT_CLASS_USER] = {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER},
        [EVT_CLASS_MPI] = {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
        [EVT_CLASS_OPENMP_WORK] = {OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_OPENMP},
        [EVT_CLASS_OPENMP_WAIT] = {OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_OPENMP},
        [EVT_CLASS_GPU_API] = {OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA},
        [EVT_CLASS_GPU_KERNEL] = {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA},
        [EVT_CLASS_GPU_COMMUNICATION] = {OTF2_REGION_ROLE_COLL_OTHER, OTF2_PARADIGM_CUDA},
        [EVT_CLASS_COPY] = {OTF2_REGION_ROLE_DATA_TRANSFER, OTF2_PARADIGM_CUDA},
        [EVT_CLASS_IO] = {OTF2_REGION_ROLE_FILE_IO, OTF2_PARADIGM_USER},
        [EVT_CLASS_IDLE] = {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_USER},
        [EVT_CLASS_SUMMARY] = {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM},
    };
    struct scorep_kind kind = kinds[category];
    if (category == EVT_CLASS_MPI)
        kind.role = mpi_role(name);
    return kind;
}

uint32_t scorep_device(const char *stream_name)
{
    const char *bracket = strchr(stream_name, '[');
    uint64_t number = 0;
    const char *end = bracket ? decimal_unsigned(bracket + 1, strchr(bracket, '\0'), &number) : NULL;
    return end && *end == ':' && number < EVT_MAX_LOCATIONS ? (uint32_t)number : EVT_NONE;
}

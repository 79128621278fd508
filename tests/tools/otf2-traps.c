/* otf2-traps CASE DIR: writes DIR/odd.name.otf2, a small archive with the habits of real producers. */
#include <otf2/otf2.h>
#include <stdio.h>

#include "base/text/text.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define DEFINE(Kind, ...) OTF2_GlobalDefWriter_Write##Kind(definitions, __VA_ARGS__)
#define EVENT(Kind, ...) OTF2_EvtWriter_##Kind(events, attributes, __VA_ARGS__)
#define MEMBERS(...)                                                                                         \
    COUNT_OF(((uint64_t[]){__VA_ARGS__})), (uint64_t[])                                                      \
    {                                                                                                        \
        __VA_ARGS__                                                                                          \
    }
#define NONE OTF2_UNDEFINED_UINT32
#define SECOND UINT64_C(1000000000)

static OTF2_Archive *archive;
static OTF2_GlobalDefWriter *definitions;
static OTF2_EvtWriter *events;         /* of the current location */
static OTF2_DefWriter *locals;         /* likewise */
static OTF2_AttributeList *attributes; /* of the next event */

static OTF2_StringRef text(const char *string)
{
    static OTF2_StringRef next = 1600000000;
    DEFINE(String, next -= 7, string);
    return next;
}

static void end_location(void)
{
    if (events) {
        OTF2_Archive_CloseEvtWriter(archive, events);
        OTF2_Archive_CloseDefWriter(archive, locals);
    }
}

/* Its declared number of events is wrong. */
static void location(OTF2_LocationRef id, OTF2_LocationType type, OTF2_LocationGroupRef group)
{
    end_location();
    DEFINE(Location, id, text("location"), type, 2, group);
    events = OTF2_Archive_GetEvtWriter(archive, id);
    locals = OTF2_Archive_GetDefWriter(archive, id);
}

static void process(OTF2_LocationGroupRef id, OTF2_LocationRef thread)
{
    DEFINE(LocationGroup, id, text("process"), OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, NONE);
    location(thread, OTF2_LOCATION_TYPE_CPU_THREAD, id);
}

static void special_region(OTF2_RegionRef id, const char *name, OTF2_RegionRole role, OTF2_Paradigm paradigm)
{
    DEFINE(Region, id, text(name), NONE, NONE, role, paradigm, 0, NONE, 0, 0);
}

static void region(OTF2_RegionRef id, const char *name)
{
    special_region(id, name, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER);
}

static void call(OTF2_RegionRef id, OTF2_TimeStamp start, OTF2_TimeStamp end)
{
    EVENT(Enter, start, id);
    EVENT(Leave, end, id);
}

static void nanosecond_clock(void)
{
    DEFINE(ClockProperties, SECOND, 0, SECOND, OTF2_UNDEFINED_TIMESTAMP);
}

static void world(OTF2_GroupRef id, OTF2_Paradigm paradigm, uint32_t size, const uint64_t *members)
{
    DEFINE(Group, id, NONE, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm, 0, size, members);
}

static void communicator(OTF2_CommRef id, const char *name, OTF2_GroupFlag flags, uint32_t size,
                         const uint64_t *members)
{
    DEFINE(Comm, id, text(name), id, NONE, 0);
    DEFINE(Group, id, NONE, size ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI,
           flags, size, members);
}

/* Ranks 0, 1 and 2 are the locations 12, 6 and 2. Each message has a size of its own. */
static void ranks(void)
{
    enum { REVERSED, WORLD, SELF, GLOBAL, INTER, ARROWS, UNDEFINED, FIRST, WINDOW = 0 };
    nanosecond_clock();
    world(20, OTF2_PARADIGM_OPENMP, MEMBERS(2, 6, 12));
    world(REVERSED, OTF2_PARADIGM_MPI, MEMBERS(12, 6, 2));
    world(21, OTF2_PARADIGM_NONE, MEMBERS(2, 12));
    communicator(REVERSED, "reversed", 0, MEMBERS(2, 1));
    communicator(WORLD, "world", 0, MEMBERS(0, 1, 2));
    communicator(SELF, "self", 0, 0, NULL);
    communicator(GLOBAL, "global", OTF2_GROUP_FLAG_GLOBAL_MEMBERS, MEMBERS(2, 0));
    communicator(FIRST, "first", 0, MEMBERS(0));
    DEFINE(InterComm, INTER, text("inter"), FIRST, REVERSED, WORLD, 0);
    DEFINE(Group, ARROWS, NONE, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_NONE, 0, MEMBERS(0, 1));
    DEFINE(Comm, ARROWS, text("arrows"), ARROWS, NONE, 0);
    DEFINE(RmaWin, WINDOW, text("window"), REVERSED, 0);

    process(0, 2);
    EVENT(MpiSend, 1, 1, REVERSED, 7, 100);
    EVENT(MpiSend, 2, 0, SELF, 7, 200);
    EVENT(MpiSend, 3, 0, GLOBAL, 7, 300);
    EVENT(MpiSend, 4, 0, INTER, 7, 400);
    EVENT(MpiSend, 5, 1, ARROWS, 7, 0);
    EVENT(MpiSend, 6, 0, UNDEFINED, 7, 1);
    EVENT(MpiSend, 7, 3, WORLD, 7, 1);
    EVENT(RmaPut, 8, WINDOW, 1, 64, 0);
    EVENT(RmaGet, 8, WINDOW, 0, 128, 1);
    EVENT(RmaAtomic, 8, WINDOW, 1, OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ADD, 0, 8, 2);
    EVENT(RmaSync, 9, WINDOW, 1, OTF2_RMA_SYNC_TYPE_MEMORY);
    process(1, 6);
    EVENT(MpiIrecvRequest, 0, 54);
    EVENT(MpiRequestCancelled, 0, 54);
    EVENT(MpiIrecvRequest, 1, 55);
    EVENT(MpiIrecv, 2, 0, REVERSED, 7, 100, 55);
    EVENT(MpiCollectiveBegin, 10);
    EVENT(MpiCollectiveEnd, 25, OTF2_COLLECTIVE_OP_BCAST, REVERSED, 0, 0, 16);
    EVENT(NonBlockingCollectiveRequest, 26, 56);
    EVENT(NonBlockingCollectiveComplete, 30, OTF2_COLLECTIVE_OP_ALLREDUCE, WORLD, NONE, 8, 8, 56);
    location(UINT64_C(1) << 32 | 6, OTF2_LOCATION_TYPE_CPU_THREAD, 1);
    EVENT(MpiIsend, 1, 0, WORLD, 7, 500, 9);
    EVENT(MpiIsendComplete, 2, 9);
    process(2, 12);
    EVENT(MpiSend, 1, 0, SELF, 7, 600);
    EVENT(MpiSend, 2, 1, INTER, 7, 700);
    EVENT(MpiRecv, 8, 0, ARROWS, 7, 0);
}

/* 3.5 GHz, so ticks times 10^9 overflow. Rank 1 has ids of its own, and a clock that is a second behind. */
static void clocks(void)
{
    const uint64_t rate = 3500000000, start = 7397466976977800, work = 1610612733;
    DEFINE(ClockProperties, rate, start, UINT64_MAX, 1700000000 * SECOND);
    region(0, "early");
    region(work, "work");
    region(5, "work");
    process(0, 0);
    call(0, start - 7, start);
    call(work, start, start + 3600 * rate + 7);
    process(1, 1);
    OTF2_IdMap *ids = OTF2_IdMap_CreateFromUint64Array(MEMBERS(5), false);
    OTF2_DefWriter_WriteMappingTable(locals, OTF2_MAPPING_REGION, ids);
    OTF2_IdMap_Free(ids);
    OTF2_DefWriter_WriteClockOffset(locals, start, (int64_t)rate, 0);
    OTF2_DefWriter_WriteClockOffset(locals, start + rate, (int64_t)rate, 0);
    call(0, start, start + 35);
}

/* No clock properties and no location groups; the times count from 1970. */
static void bare(void)
{
    region(0, "work");
    location(4, OTF2_LOCATION_TYPE_CPU_THREAD, NONE);
    call(0, 1700000000 * SECOND + 5, 1700000000 * SECOND + 9);
    location(9, OTF2_LOCATION_TYPE_CPU_THREAD, NONE);
    call(77, 1700000000 * SECOND, 1700000000 * SECOND + 1);
}

/* Rank 1's clock is 300 ns ahead. An empty broadcast and a barrier of one rank, which prove nothing, come
 * first. */
static void skewed(const char *name, bool has_barrier)
{
    enum { FINALIZE, CALL, WORLD = 0, ALONE };
    nanosecond_clock();
    region(FINALIZE, "EZTrace finalize");
    region(CALL, name);
    world(WORLD, OTF2_PARADIGM_MPI, MEMBERS(0, 536870911));
    communicator(WORLD, "world", 0, MEMBERS(0, 1));
    communicator(ALONE, "self", 0, 0, NULL);
    for (uint32_t rank = 0; rank < 2; rank++) {
        process(rank, rank ? 536870911 : 0);
        EVENT(MpiCollectiveEnd, 10, OTF2_COLLECTIVE_OP_BCAST, WORLD, 0, 0, 0);
        EVENT(MpiCollectiveEnd, 20, OTF2_COLLECTIVE_OP_BARRIER, ALONE, NONE, 0, 0);
        EVENT(Enter, 50, CALL);
        if (has_barrier)
            EVENT(MpiCollectiveEnd, 100 + 300 * rank, OTF2_COLLECTIVE_OP_BARRIER, WORLD, NONE, 0, 0);
        EVENT(Leave, 100 + 300 * rank, CALL);
    }
}

static void skewed_barrier(void)
{
    skewed("MPI_Barrier", true);
}

static void skewed_split(void)
{
    skewed("MPI_Comm_split", false);
}

static void skewed_for_good(void)
{
    skewed("MPI_Send", false);
}

/* Three ranks enter a barrier every millisecond, rank 0 some 400 us after the others. Rank 1's clock is 5 s
 * ahead, and gains `drift` nanoseconds a step. Rank 2 leaves two barriers in three 300 us late, as on a
 * shared core. */
static void barriers(uint64_t drift)
{
    enum { FINALIZE, BARRIER, WORLD = 0, STEPS = 99, STEP = 1000000 };
    nanosecond_clock();
    region(FINALIZE, "EZTrace finalize");
    region(BARRIER, "MPI_Barrier");
    world(WORLD, OTF2_PARADIGM_MPI, MEMBERS(0, 1, 2));
    communicator(WORLD, "world", 0, MEMBERS(0, 1, 2));
    for (uint32_t rank = 0; rank < 3; rank++) {
        process(rank, rank);
        for (uint64_t step = 0; step < STEPS; step++) {
            uint64_t start = step * STEP + (rank == 1 ? 5 * SECOND + step * drift : 0);
            uint64_t end = start + 401000 + (rank == 2 && step % 3 != 2 ? 300000 : 0);
            start += rank == 0 ? 400000 : 0;
            EVENT(Enter, start, BARRIER);
            EVENT(MpiCollectiveBegin, start);
            EVENT(MpiCollectiveEnd, end, OTF2_COLLECTIVE_OP_BARRIER, WORLD, NONE, 0, 0);
            EVENT(Leave, end, BARRIER);
        }
    }
}

static void shared_core(void)
{
    barriers(0);
}

static void drifting(void)
{
    barriers(200);
}

static void metric(OTF2_TimeStamp time, OTF2_MetricRef id, OTF2_Type type, OTF2_MetricValue value)
{
    EVENT(Metric, time, id, 1, &type, &value);
}

static void metrics(void)
{
    enum { CYCLES, POWER, POWER_OF_NODE };
    nanosecond_clock();
    region(0, "work");
    DEFINE(MetricMember, 8, text("cycles"), NONE, OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START,
           OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, text("#"));
    DEFINE(MetricMember, 9, text("power"), NONE, OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_POINT,
           OTF2_TYPE_INT64, OTF2_BASE_BINARY, -2, text("W"));
    DEFINE(MetricClass, CYCLES, 1, (uint32_t[]){8}, OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
    DEFINE(MetricClass, POWER, 1, (uint32_t[]){9}, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    DEFINE(MetricInstance, POWER_OF_NODE, POWER, 1, OTF2_SCOPE_SYSTEM_TREE_NODE, 0);
    process(0, 5);
    metric(10, CYCLES, OTF2_TYPE_UINT64, (OTF2_MetricValue){.unsigned_int = 1000});
    EVENT(Enter, 10, 0);
    metric(20, CYCLES, OTF2_TYPE_UINT64, (OTF2_MetricValue){.unsigned_int = 1750});
    EVENT(Leave, 20, 0);
    location(1, OTF2_LOCATION_TYPE_METRIC, 0);
    metric(15, POWER_OF_NODE, OTF2_TYPE_INT64, (OTF2_MetricValue){.signed_int = -10});
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* OmpFork, of format 1.1 */

static void threads(void)
{
    nanosecond_clock();
    region(0, "main");
    special_region(1, "task", OTF2_REGION_ROLE_TASK, OTF2_PARADIGM_OPENMP);
    DEFINE(Attribute, 3, text("size"), NONE, OTF2_TYPE_INT16);
    DEFINE(Parameter, 4, text("mode"), OTF2_PARAMETER_TYPE_STRING);
    process(0, 0);
    OTF2_AttributeList_AddInt16(attributes, 3, -5);
    EVENT(Enter, 0, 0);
    EVENT(ParameterString, 1, 4, text("fast"));
    EVENT(ThreadBegin, 2, NONE, 0);
    EVENT(OmpFork, 3, 4);
    EVENT(ThreadTaskSwitch, 10, NONE, 2, 1);
    EVENT(Enter, 10, 1);
    EVENT(ThreadTaskSwitch, 20, NONE, 2, 0);
    EVENT(ThreadTaskSwitch, 50, NONE, 2, 1);
    EVENT(Leave, 55, 1);
    EVENT(ThreadTaskSwitch, 55, NONE, 2, 0);
    EVENT(ThreadAcquireLock, 60, OTF2_PARADIGM_OPENMP, 6, 1);
    EVENT(ThreadReleaseLock, 61, OTF2_PARADIGM_OPENMP, 6, 1);
    EVENT(ThreadJoin, 70, OTF2_PARADIGM_OPENMP);
    EVENT(ParameterString, 71, 4, text("slow"));
    EVENT(MeasurementOnOff, 80, OTF2_MEASUREMENT_OFF);
    EVENT(MeasurementOnOff, 90, OTF2_MEASUREMENT_ON);
    EVENT(Leave, 100, 0);
}

static void io(void)
{
    nanosecond_clock();
    DEFINE(Attribute, 0, text("Offset"), NONE, OTF2_TYPE_UINT64);
    DEFINE(IoRegularFile, 0, text("/data/in"), 0);
    DEFINE(IoHandle, 0, text("fd 3"), 0, 0, 0, NONE, NONE);
    DEFINE(IoHandle, 1, text("out"), 99, 0, 0, NONE, NONE);
    process(0, 0);
    EVENT(IoCreateHandle, 1, 0, OTF2_IO_ACCESS_MODE_READ_ONLY, 0, 0);
    OTF2_AttributeList_AddUint64(attributes, 0, 512);
    EVENT(IoOperationBegin, 10, 0, OTF2_IO_OPERATION_MODE_READ, 0, 4096, 1);
    EVENT(IoOperationBegin, 11, 1, OTF2_IO_OPERATION_MODE_WRITE, 0, 30, 1);
    EVENT(IoOperationComplete, 15, 0, 100, 1);
    EVENT(IoOperationComplete, 20, 1, 30, 1);
    EVENT(IoOperationBegin, 21, 1, OTF2_IO_OPERATION_MODE_WRITE, 0, 30, 2);
    EVENT(IoDestroyHandle, 30, 0);
}

static void contexts(void)
{
    enum { MAIN, HELPER, LEAF, OTHER };
    nanosecond_clock();
    region(MAIN, "main");
    region(HELPER, "helper");
    region(LEAF, "leaf");
    region(OTHER, "other");
    DEFINE(CallingContext, MAIN, MAIN, NONE, NONE);
    DEFINE(CallingContext, HELPER, HELPER, NONE, MAIN);
    DEFINE(CallingContext, LEAF, LEAF, NONE, HELPER);
    DEFINE(CallingContext, OTHER, OTHER, NONE, MAIN);
    DEFINE(InterruptGenerator, 0, text("timer"), OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -6,
           10);
    process(0, 0);
    EVENT(CallingContextEnter, 10, LEAF, 4);
    EVENT(CallingContextLeave, 20, LEAF);
    EVENT(CallingContextEnter, 30, LEAF, 3);
    EVENT(CallingContextLeave, 40, LEAF);
    EVENT(CallingContextSample, 50, OTHER, 2, 0);
    EVENT(CallingContextSample, 60, OTHER, 1, 0);
}

static void call_from_site(OTF2_RegionRef id, OTF2_TimeStamp start, uint64_t site)
{
    EVENT(Enter, start, id);
    EVENT(ParameterUnsignedInt, start, 0, site);
    EVENT(Leave, start + 5, id);
}

/* Site 1 launches twice onto one stream. Site 2 launches onto two, in an order that nothing tells. */
static void gpu(void)
{
    enum { LAUNCH, KERNEL, CONTEXT = 0, PROCESS };
    nanosecond_clock();
    special_region(LAUNCH, "launch", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_HIP);
    special_region(KERNEL, "kernel", 200, OTF2_PARADIGM_HIP);
    DEFINE(Parameter, 0, text("callsite id"), OTF2_PARAMETER_TYPE_UINT64);
    DEFINE(LocationGroup, CONTEXT, text("context"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, PROCESS);
    process(PROCESS, 7);
    for (uint64_t i = 0; i < 4; i++)
        call_from_site(LAUNCH, 10 * i, 1 + i / 2);
    location(1, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, CONTEXT);
    for (uint64_t i = 0; i < 3; i++)
        call_from_site(KERNEL, 100 + 10 * i, 1 + i / 2);
    location(2, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, CONTEXT);
    call_from_site(KERNEL, 100, 2);
}

/* The first GPU copies 1 GiB to itself and 8 bytes back, between two kernels. The host is in an NVTX range.
 */
/* A task begins on the first thread, passes twice through the second, and ends on the third. */
static void passing_task(void)
{
    enum { BARRIER, TASK, INNER, TEAM = 0 };
    nanosecond_clock();
    special_region(BARRIER, "barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER, OTF2_PARADIGM_OPENMP);
    special_region(TASK, "task", OTF2_REGION_ROLE_TASK_UNTIED, OTF2_PARADIGM_OPENMP);
    region(INNER, "inner");
    process(0, 0);
    EVENT(Enter, 0, BARRIER);
    EVENT(ThreadTaskSwitch, 0, TEAM, 0, 1);
    EVENT(Enter, 0, TASK);
    EVENT(Enter, 8, INNER);
    EVENT(ThreadTaskSwitch, 10, TEAM, 0, 0);
    EVENT(Leave, 100, BARRIER);
    location(1, OTF2_LOCATION_TYPE_CPU_THREAD, 0);
    EVENT(Enter, 0, BARRIER);
    EVENT(ThreadTaskSwitch, 10, TEAM, 0, 1);
    EVENT(Leave, 15, INNER);
    call(INNER, 20, 25);
    EVENT(ThreadTaskSwitch, 40, TEAM, 1, 0);
    EVENT(ThreadTaskSwitch, 50, TEAM, 0, 1);
    EVENT(ThreadTaskSwitch, 70, TEAM, 1, 0);
    EVENT(Leave, 100, BARRIER);
    location(2, OTF2_LOCATION_TYPE_CPU_THREAD, 0);
    EVENT(Enter, 0, BARRIER);
    EVENT(ThreadTaskSwitch, 70, TEAM, 0, 1);
    EVENT(Leave, 90, TASK);
    EVENT(ThreadTaskSwitch, 90, TEAM, 2, 0);
    EVENT(Leave, 100, BARRIER);
}

/* The second kernel crosses the first, and a copy runs within the second. */
static void overlapping_work(void)
{
    enum { FIRST, SECOND_KERNEL, WINDOW = 0, PROCESS = 0, CONTEXT };
    nanosecond_clock();
    special_region(FIRST, "first", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    special_region(SECOND_KERNEL, "second", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    DEFINE(LocationGroup, CONTEXT, text("context"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, PROCESS);
    process(PROCESS, 0);
    location(1, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, CONTEXT);
    EVENT(Enter, 0, FIRST);
    EVENT(Enter, 50, SECOND_KERNEL);
    EVENT(Leave, 100, FIRST);
    EVENT(RmaGet, 110, WINDOW, 0, 8, 42);
    EVENT(RmaOpCompleteBlocking, 120, WINDOW, 42);
    EVENT(Leave, 150, SECOND_KERNEL);
}

/* Three ranks take three steps of a barrier, a kernel and an allreduce. The kernel takes 600 us, or on rank 1
 * as given.
 */
static void training(uint64_t length_on_rank_1)
{
    enum {
        LAUNCH,
        SYNC,
        GEMM,
        ALLREDUCE,
        BARRIER,
        WORLD = 1,
        RANKS = 3,
        STEPS = 3,
        TRANSFER = 10000,
        PAUSE = 5000
    };
    uint64_t step = PAUSE + length_on_rank_1 + TRANSFER;
    nanosecond_clock();
    special_region(LAUNCH, "cudaLaunchKernel", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA);
    special_region(SYNC, "cudaDeviceSynchronize", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA);
    special_region(GEMM, "gemm", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    special_region(ALLREDUCE, "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*)",
                   OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    special_region(BARRIER, "MPI_Barrier", OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_MPI);
    world(0, OTF2_PARADIGM_MPI, MEMBERS(0, 1, 2));
    communicator(WORLD, "world", 0, MEMBERS(0, 1, 2));
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        process(rank, rank);
        for (uint64_t start = 0; start < STEPS * step; start += step) {
            EVENT(Enter, start, BARRIER);
            EVENT(MpiCollectiveBegin, start);
            EVENT(MpiCollectiveEnd, start + 500, OTF2_COLLECTIVE_OP_BARRIER, WORLD, NONE, 0, 0);
            EVENT(Leave, start + 500, BARRIER);
            call(LAUNCH, start + 500, start + 1000);
            call(LAUNCH, start + 1000, start + 2000);
            call(SYNC, start + 2000, start + step);
        }
        DEFINE(LocationGroup, RANKS + rank, text("context"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, rank);
        location(RANKS + rank, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, RANKS + rank);
        for (uint64_t start = 0; start < STEPS * step; start += step) {
            uint64_t arrival = start + PAUSE + (rank == 1 ? length_on_rank_1 : 600000);
            call(GEMM, start + PAUSE, arrival);
            call(ALLREDUCE, arrival, start + step);
        }
    }
}

static void nccl_straggler(void)
{
    training(900000);
}

static void nccl_healthy(void)
{
    training(600000);
}

static void copies(void)
{
    enum { RANGE, LAUNCH, KERNEL, WINDOW = 0, HOST = 0, PROCESS = 0, CONTEXT, OTHER_CONTEXT };
    nanosecond_clock();
    special_region(RANGE, "solver_step", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    special_region(LAUNCH, "launch", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA);
    special_region(KERNEL, "saxpy", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA);
    DEFINE(Parameter, 0, text("callsite id"), OTF2_PARAMETER_TYPE_UINT64);
    world(1, OTF2_PARADIGM_CUDA, MEMBERS(0, 1));
    DEFINE(Group, 0, NONE, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_CUDA, 0, MEMBERS(0, 1));
    DEFINE(Comm, 0, NONE, 0, NONE, 0);
    DEFINE(RmaWin, WINDOW, text("CUDA_WINDOW"), 0, 0);
    DEFINE(LocationGroup, CONTEXT, text("context"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, PROCESS);
    DEFINE(LocationGroup, OTHER_CONTEXT, text("context"), OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, 0, PROCESS);
    process(PROCESS, 0);
    EVENT(Enter, 0, RANGE);
    call_from_site(LAUNCH, 0, 7);
    EVENT(Leave, 100, RANGE);
    location(1, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, CONTEXT);
    call_from_site(KERNEL, 5, 7);
    EVENT(RmaGet, 10, WINDOW, HOST, 1 << 30, 42);
    EVENT(RmaOpCompleteBlocking, 90, WINDOW, 42);
    EVENT(RmaPut, 90, WINDOW, HOST, 8, 42);
    EVENT(RmaOpCompleteBlocking, 92, WINDOW, 42);
    location(2, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, OTHER_CONTEXT);
    call(KERNEL, 0, 1);
}

static void write_bytes(OTF2_IoHandleRef handle, OTF2_TimeStamp start, OTF2_TimeStamp end, uint64_t bytes)
{
    EVENT(IoOperationBegin, start, handle, OTF2_IO_OPERATION_MODE_WRITE, 0, bytes, 2);
    EVENT(IoOperationComplete, end, handle, bytes, 2);
}

/* A library passes its data on to POSIX: at once, from its buffer, and through a handle that names no parent.
 */
static void io_layers(void)
{
    enum { LIBRARY, BELOW, ORPHAN, POSIX = 1 };
    nanosecond_clock();
    DEFINE(IoHandle, LIBRARY, text("out"), NONE, 0, 0, NONE, NONE);
    DEFINE(IoHandle, BELOW, text("out"), NONE, POSIX, 0, NONE, LIBRARY);
    DEFINE(IoHandle, ORPHAN, text("log"), NONE, POSIX, 0, NONE, NONE);
    process(0, 0);
    EVENT(IoCreateHandle, 0, BELOW, OTF2_IO_ACCESS_MODE_WRITE_ONLY, 0, 0);
    EVENT(IoCreateHandle, 0, LIBRARY, OTF2_IO_ACCESS_MODE_WRITE_ONLY, 0, 0);
    EVENT(IoOperationBegin, 1, LIBRARY, OTF2_IO_OPERATION_MODE_WRITE, 0, 1000, 1);
    write_bytes(BELOW, 2, 50, 600);
    write_bytes(ORPHAN, 50, 90, 300);
    EVENT(IoOperationComplete, 91, LIBRARY, 1000, 1);
    write_bytes(BELOW, 92, 95, 100);
    write_bytes(ORPHAN, 96, 97, 7);
}

/* Only MPI is entered, and a sample stands for 10 ns. Rank 0 computes in one stretch, and rank 1 calls MPI
 * every 4 ns, for 1 ns. */
static void sampled(void)
{
    enum { MAIN, COMPUTE, MPI, PROGRESS };
    nanosecond_clock();
    special_region(MAIN, "main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING);
    special_region(COMPUTE, "compute", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING);
    special_region(MPI, "MPI_Barrier", OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_MPI);
    special_region(PROGRESS, "progress", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_SAMPLING);
    DEFINE(CallingContext, MAIN, MAIN, NONE, NONE);
    DEFINE(CallingContext, COMPUTE, COMPUTE, NONE, MAIN);
    DEFINE(CallingContext, MPI, MPI, NONE, MAIN);
    DEFINE(CallingContext, PROGRESS, PROGRESS, NONE, MPI);
    DEFINE(InterruptGenerator, 0, text("timer"), OTF2_INTERRUPT_GENERATOR_MODE_TIME, OTF2_BASE_DECIMAL, -9,
           10);
    for (uint32_t rank = 0; rank < 2; rank++) {
        process(rank, rank);
        for (uint64_t time = 0; time < 100; time++) {
            if (time == 0 || (rank == 1 && time % 4 == 3)) {
                EVENT(CallingContextEnter, time, MPI, time ? 2 : 3);
                EVENT(CallingContextLeave, time + 1, MPI);
            } else if (time && time % 10 == 0 && (rank == 0 || time <= 40)) {
                EVENT(CallingContextSample, time, COMPUTE, time == 10 ? 2 : 1, 0);
            }
        }
        EVENT(CallingContextEnter, 100, MPI, 2);
        EVENT(CallingContextSample, 110, PROGRESS, 2, 0);
        EVENT(CallingContextLeave, 120, MPI);
    }
}

static void other_libraries(void)
{
    nanosecond_clock();
    special_region(0, "shmem_barrier_all", OTF2_REGION_ROLE_BARRIER, OTF2_PARADIGM_SHMEM);
    special_region(1, "pthread_cond_wait", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_PTHREAD);
    special_region(2, "std::thread::join", OTF2_REGION_ROLE_THREAD_WAIT, OTF2_PARADIGM_PTHREAD);
    special_region(3, "pthread_cond_signal", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_PTHREAD);
    process(0, 0);
    for (uint32_t id = 0; id < 4; id++)
        call(id, id, id + 1);
}

/* MPI_Mrecv takes the first of three messages, and has a record for it only if `is_recorded`. */
static void matched_receive(bool is_recorded)
{
    enum { MRECV, RECV, WORLD = 0 };
    nanosecond_clock();
    special_region(MRECV, "MPI_Mrecv", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI);
    special_region(RECV, "MPI_Recv", OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI);
    world(1, OTF2_PARADIGM_MPI, MEMBERS(0, 1));
    communicator(WORLD, "world", 0, MEMBERS(0, 1));
    process(0, 0);
    for (uint64_t i = 0; i < 3; i++)
        EVENT(MpiSend, 100 * i, 1, WORLD, 0, 8);
    process(1, 1);
    for (uint64_t i = 0; i < 3; i++) {
        EVENT(Enter, i ? 100 * i - 90 : 0, i ? RECV : MRECV);
        if (i || is_recorded)
            EVENT(MpiRecv, 100 * i + 1, 0, WORLD, 0, 8);
        EVENT(Leave, 100 * i + 1, i ? RECV : MRECV);
    }
}

static void mrecv_recorded(void)
{
    matched_receive(true);
}

static void mrecv_unrecorded(void)
{
    matched_receive(false);
}

/* It fills one of EZTrace's chunks and begins another. */
static void long_run(void)
{
    enum { CALLS = 800000 };
    nanosecond_clock();
    region(1, "poll");
    process(0, 0);
    for (uint64_t i = 0; i < CALLS; i++)
        call(1, 10 * i, 10 * i + 3);
}

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef id, void *writer,
                            bool is_final)
{
    return OTF2_FLUSH;
}

static bool write_case(void (*write)(void), const char *folder)
{
    static const OTF2_FlushCallbacks callbacks = {.otf2_pre_flush = flush};
    uint64_t chunk_size = write == long_run ? OTF2_CHUNK_SIZE_MAX : OTF2_CHUNK_SIZE_MIN;
    archive = OTF2_Archive_Open(folder, "odd.name", OTF2_FILEMODE_WRITE, chunk_size, OTF2_CHUNK_SIZE_MIN,
                                OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (OTF2_Archive_SetFlushCallbacks(archive, &callbacks, NULL) ||
        OTF2_Archive_SetSerialCollectiveCallbacks(archive) || OTF2_Archive_OpenEvtFiles(archive) ||
        OTF2_Archive_OpenDefFiles(archive))
        return false;
    definitions = OTF2_Archive_GetGlobalDefWriter(archive);
    attributes = OTF2_AttributeList_New();
    DEFINE(SystemTreeNode, 0, text("host7"), text("node"), NONE);
    write();
    end_location();
    OTF2_AttributeList_Delete(attributes);
    return OTF2_Archive_Close(archive) == OTF2_SUCCESS;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(void);
    } cases[] = {
        {"ranks", ranks},
        {"clocks", clocks},
        {"bare", bare},
        {"skewed-barrier", skewed_barrier},
        {"skewed-split", skewed_split},
        {"skewed-for-good", skewed_for_good},
        {"shared-core", shared_core},
        {"drifting", drifting},
        {"metrics", metrics},
        {"threads", threads},
        {"io", io},
        {"contexts", contexts},
        {"gpu", gpu},
        {"copies", copies},
        {"nccl-straggler", nccl_straggler},
        {"nccl-healthy", nccl_healthy},
        {"overlapping-work", overlapping_work},
        {"passing-task", passing_task},
        {"io-layers", io_layers},
        {"sampled", sampled},
        {"other-libraries", other_libraries},
        {"mrecv-recorded", mrecv_recorded},
        {"mrecv-unrecorded", mrecv_unrecorded},
        {"long", long_run},
    };
    for (size_t i = 0; argc == 3 && i < COUNT_OF(cases); i++)
        if (text_equals(argv[1], cases[i].name))
            return write_case(cases[i].write, argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
    fputs("usage: otf2-traps CASE DIR\n", stderr);
    return 2;
}

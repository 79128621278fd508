#include "analysis/advice.h"

#include "base/text/text.h"

enum recorder { ANY_RECORDER, PYTORCH, NSIGHT, SCOREP, JAX, RECORDER_COUNT };

/* Where a recorder has no entry, the first row's holds. */
static const char *const advice[RECORDER_COUNT][LACK_COUNT] = {
    [ANY_RECORDER] = {"record them with nsys profile, PyTorch's CUDA activities or SCOREP_CUDA_ENABLE=yes",
                      "evt-record, Score-P, EZTrace and mpitrace record MPI's communication, and Caliper "
                      "does with trace.mpi and CALI_MPI_MSG_TRACING",
                      "record memory with SCOREP_MEMORY_RECORDING=true, Caliper's mem.highwatermark or "
                      "PyTorch's profile_memory",
                      "name the region that is a step with --region"},
    [PYTORCH] = {"add ProfilerActivity.CUDA to the profiler's activities",
                 "NCCL's kernels are recorded with ProfilerActivity.CUDA, in a file for each rank",
                 "give PyTorch's profiler profile_memory=True",
                 "call the profiler's step() after each one, or name their region with --region"},
    [NSIGHT] = {"record them with nsys profile --trace cuda",
                "record it with nsys profile --trace mpi, or --trace cuda for NCCL",
                "record it with nsys profile --cuda-memory-usage true",
                "put an NVTX range around each one, and name it with --region"},
    [SCOREP] = {"record them with SCOREP_CUDA_ENABLE=yes or SCOREP_HIP_ENABLE=yes", NULL,
                "record memory with SCOREP_MEMORY_RECORDING=true"},
    [JAX] = {"JAX records them only when it runs on a GPU or TPU, and on NVIDIA's only if it can load CUPTI",
             "JAX's collectives are recorded as NCCL's kernels, when a program is sharded over several GPUs",
             "JAX keeps memory out of this trace; see jax.profiler.save_device_memory_profile",
             "put jax.profiler.StepTraceAnnotation with a step_num around each one, or name their region "
             "with --region"},
};

/* A reader's own name is in the first stage. PyTorch shows in the categories of its operators, and JAX in the
 * calls that dispatch its compiled functions. */
static enum recorder recorder_of(const struct evt_trace *trace)
{
    const char *stage = trace->stages.count ? trace->stages.items[0] : "";
    if (strstr(stage, "--from nsight"))
        return NSIGHT;
    if (strstr(stage, "--from otf2"))
        return SCOREP;
    for (size_t i = 0; i < trace->regions.count; i++) {
        const char *group = trace->regions.items[i].group;
        if (text_equals(group, "cpu_op") || text_equals(group, "user_annotation") ||
            text_equals(group, "Operator"))
            return PYTORCH;
        const char *name = trace->regions.items[i].name;
        if (text_starts_with(name, "PjitFunction(") || text_starts_with(name, "JaxCompiledFunction(") ||
            text_starts_with(name, "PmapFunction("))
            return JAX;
    }
    return ANY_RECORDER;
}

static bool is_own_recording(const struct evt_trace *trace)
{
    return trace->stages.count && text_starts_with(trace->stages.items[0], "evt-record");
}

const char *advice_for(const struct evt_trace *trace, enum lack lack)
{
    bool has_nccl = evt_has_class(trace, EVT_CLASS_GPU_COMMUNICATION);
    if (lack == LACKS_COMMUNICATION && has_nccl)
        return "its GPUs communicate in kernels, which evt-comm --view collectives shows";
    if ((lack == LACKS_COLLECTIVES || lack == LACKS_PARTNERS) && has_nccl)
        return "to pair its communication kernels, give trace2evt the files of all ranks, for the same steps";
    if (lack == LACKS_PARTNERS)
        return is_own_recording(trace) ? "see evt-comm --view sites" : "record with evt-record";
    lack = lack == LACKS_COLLECTIVES ? LACKS_COMMUNICATION : lack;
    const char *own = advice[recorder_of(trace)][lack];
    return own ? own : advice[ANY_RECORDER][lack];
}

const char *advice_why_partial(const struct evt_trace *trace)
{
    return is_own_recording(trace) ? "its run is still going on, or it was cut short"
                                   : "some of its input was damaged or missing";
}

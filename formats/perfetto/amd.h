/* What the categories and annotations of rocprofv3, rocprof-sys and Omnitrace say about GPU work. */
#ifndef EVT_FORMATS_PERFETTO_AMD_H
#define EVT_FORMATS_PERFETTO_AMD_H

#include "formats/perfetto/annotations.h"

enum amd_role {
    AMD_PLAIN,   /* this includes all events of other producers */
    AMD_SAMPLED, /* made up from samples of a thread, beside that thread's own calls */
    AMD_CALL,    /* into HIP, HSA or one of their libraries */
    AMD_KERNEL,
    AMD_COLLECTIVE, /* a kernel of RCCL */
    AMD_COPY,
};

/* The ids of the names of annotations and links. */
struct amd {
    uint32_t begin, end, duration, copy_bytes, source, destination, agent, node, device;
    uint32_t launch, bytes, direction;
};

struct amd amd_define_names(struct evt_trace *trace);

enum amd_role amd_role_of(const char *name, const char *category, bool is_on_thread);
enum evt_class amd_class(enum amd_role role);

static inline bool amd_is_gpu_work(enum amd_role role)
{
    return role >= AMD_KERNEL;
}

/* Removes the annotations that only repeat a slice's times. Returns the end that they state, or 0. */
int64_t amd_take_times(const struct amd *amd, struct annotations *annotations, int64_t time);

/* Gives a copy the attributes that the analyses look for. Returns the device of the copy or kernel. */
int64_t amd_describe_work(const struct amd *amd, struct annotations *annotations, enum amd_role role,
                          const char *name, const char *track_name);

/* Turns the flow of a call or of GPU work into an end of a launch, and leaves others as they are. */
void amd_make_launch(const struct amd *amd, enum amd_role role, struct attachment *flow);

#endif

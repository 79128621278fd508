/* What AMD's three formats have in common: processes, their calls, and the work of their GPUs. */
#ifndef EVT_FORMATS_ROCPROF_RECORDING_H
#define EVT_FORMATS_ROCPROF_RECORDING_H

#include "formats/common/gpu/collectives.h"
#include "formats/common/gpu/copies.h"
#include "formats/common/gpu/work.h"
#include "formats/common/import/labels.h"
#include "formats/common/import/region_cache.h"
#include "formats/common/timeline/location_slots.h"

/* Times lie from 0 up to this, so that no sum of a few differences can overflow. */
#define AMD_TIME_LIMIT (EVT_TIME_LIMIT / 2)

struct amd_process {
    int64_t key;                /* the numbers of its recording and of itself, as a pair */
    int64_t pid;                /* or EVT_UNKNOWN */
    const char *host, *command; /* NULL if unknown */
    uint32_t rank;              /* EVT_NONE until its environment or amd_place_processes gives one */
    struct evt_span span;       /* its start lies after its end until it has an event */
    bool uses_gpu;
    int64_t device; /* the device of its latest work */
    size_t clock;   /* equal for processes whose times can be compared */
    int64_t shift;  /* what to add to its times */
};

/* One database, or the CSV files of one prefix. */
struct amd_recording {
    uint32_t number;
    char *name; /* its path, or the pattern of its paths */
    ARRAY(const char *) paths;
    struct interner process_ids;
    ARRAY(struct amd_process) processes;
    struct labels gpu_models, thread_names;
    struct arena texts;
};

/* The state of one reading thread, which takes one recording after another. */
struct amd_reader {
    struct import *import;
    struct amd_recording *recording;
    struct gpu_collectives *collectives; /* of the whole run */
    struct gpu_names names;
    struct region_cache markers;
    struct timeline *timeline;
    struct location_slots slots;
    struct sorter *allocations; /* of the current recording; NULL if it has none */
    uint64_t untimed_work;
};

enum amd_role { AMD_CALL, AMD_LAUNCH, AMD_MARKER, AMD_KERNEL, AMD_COLLECTIVE, AMD_COPY, AMD_BARRIER };

/* What a name stands for. Working that out is slow, so the readers remember it. */
struct amd_name {
    uint32_t region; /* not for a marker, whose name is the user's text */
    enum amd_role role;
    enum evt_operation operation; /* of a collective */
    const char *direction;        /* of a copy, or NULL */
};

/* `domain` is rocprofv3's, such as "HIP_RUNTIME_API", or NULL. */
struct amd_name amd_name_call(struct import *import, const char *domain, const char *function);
struct amd_name amd_name_kernel(struct import *import, const char *name);

/* Takes "MEMORY_COPY_HOST_TO_DEVICE" as well as "CopyHostToDevice" and "FillBuffer". */
struct amd_name amd_name_copy(struct import *import, const char *name);

struct amd_event {
    struct amd_process *process;
    struct evt_span span;
    int64_t thread;      /* or stream */
    int64_t correlation; /* equal for a launch and its work; 0 if there is none */
};

/* The stream of copies where the source names none. */
enum { AMD_COPY_STREAM = INT32_MAX };

/* Finds a process of the current recording by any bytes that identify it. The result is valid until another
 * process is added. */
struct amd_process *amd_find_process(struct amd_reader *reader, const void *id, size_t size);

void amd_add_call(struct amd_reader *reader, const struct amd_event *event, struct amd_name name);

/* Adds a range of ROCTx, or a mark if it has no length. `text` has `size` bytes and then a NUL. */
void amd_add_marker(struct amd_reader *reader, const struct amd_event *event, const char *text, size_t size);

struct amd_kernel {
    int64_t agent;
    int64_t work_items[3], workgroup[3], shared_memory; /* 0 if unknown */
};

void amd_add_kernel(struct amd_reader *reader, const struct amd_event *event, struct amd_name name,
                    const struct amd_kernel *kernel);

struct amd_copy {
    int64_t source, destination; /* agents */
    int64_t bytes;               /* or EVT_UNKNOWN */
};

void amd_add_copy(struct amd_reader *reader, const struct amd_event *event, struct amd_name name,
                  struct amd_copy copy);

struct amd_allocation {
    int64_t process, address, time;
    int64_t agent, bytes; /* `bytes` is EVT_UNKNOWN where the address is freed */
};

void amd_add_allocation(struct amd_reader *reader, struct amd_allocation allocation);

/* Call it after the last event of each recording. */
bool amd_end_recording(struct amd_reader *reader, struct fault *fault);

#endif

/* Reads several recordings as one run, and gives their processes ranks and a common clock. */
#ifndef EVT_FORMATS_ROCPROF_RUN_H
#define EVT_FORMATS_ROCPROF_RUN_H

#include "formats/common/detect/format.h"
#include "formats/rocprof/recording.h"

struct amd_run {
    struct import *import;
    ARRAY(struct amd_recording) recordings;
    struct gpu_collectives collectives;
};

/* Reads reader->recording. */
typedef bool amd_recording_reader(struct amd_reader *reader, struct fault *fault);

/* Reads all inputs and writes the stream. Files with the same `run_pattern` are one recording; without it
 * each file is one. */
bool amd_read_run(struct import *import, char *(*run_pattern)(const char *path), amd_recording_reader *read,
                  struct fault *fault);

/* Sets the rank and shift of every process that has events, and pairs the collectives. */
bool amd_place_processes(struct amd_run *run, struct fault *fault);

static inline struct amd_recording *amd_recording_of(const struct amd_run *run, int64_t process)
{
    return &run->recordings.items[process >> 32];
}

static inline struct amd_process *amd_process_of(const struct amd_run *run, int64_t process)
{
    return &amd_recording_of(run, process)->processes.items[(uint32_t)process];
}

#endif

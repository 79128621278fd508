/* What GPUs did: their work by the host code that launched it, and how busy they were. */
#ifndef EVT_ANALYSIS_GPU_GPU_H
#define EVT_ANALYSIS_GPU_GPU_H

#include "engine/place.h"
#include "evt/feed.h"

enum gpu_activity { GPU_KERNEL, GPU_COMMUNICATION, GPU_COPY, GPU_ACTIVITY_COUNT };

enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_OTHER, COPY_DIRECTION_COUNT };

/* Sums of durations, in which work that overlaps counts twice. */
struct gpu_work {
    int64_t count[GPU_ACTIVITY_COUNT], time[GPU_ACTIVITY_COUNT];
    int64_t bytes[COPY_DIRECTION_COUNT];
    bool has_bytes;
};

static inline int64_t gpu_work_time(const struct gpu_work *work)
{
    return work->time[GPU_KERNEL] + work->time[GPU_COMMUNICATION] + work->time[GPU_COPY];
}

struct gpu_launcher {
    struct place place;
    const char *region; /* the innermost call around the launch that is not into the GPU's runtime */
    const char *kernel; /* "" unless kernels are kept apart */
    struct gpu_work work;
    int64_t inclusive;   /* the time of all work that was launched while the region was open */
    int64_t idle_before; /* the idle time, as in the usages, that this work put an end to */
    int64_t late_launch; /* the part of it that passed before the launch */
};

/* Lengths of unions of intervals, over all streams of the place. */
struct gpu_usage {
    struct place place;
    struct gpu_work work;
    int64_t span; /* from the first start to the last end */
    int64_t busy, compute, communication;
    int64_t overlap; /* of communication with compute */
};

/* Empty when zeroed. */
struct gpu_summary {
    ARRAY(struct gpu_launcher) launchers; /* by place and falling time */
    ARRAY(struct gpu_usage) usages;       /* by stream with BY_THREAD, else by rank */
};

bool gpu_summary_of(struct feed *feed, enum view_by by, bool keeps_kernels_apart, struct gpu_summary *summary,
                    struct fault *fault);
void gpu_summary_free(struct gpu_summary *summary);

#endif

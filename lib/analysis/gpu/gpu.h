/* Analyses what GPUs did. It charges their work to the host code that launched it, and measures how busy they
 * were, why they stood idle, and how long work waited in their queues. */
#ifndef EVT_ANALYSIS_GPU_GPU_H
#define EVT_ANALYSIS_GPU_GPU_H

#include "analysis/gpu/steps.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

enum gpu_activity { GPU_KERNEL, GPU_COMMUNICATION, GPU_COPY, GPU_ACTIVITY_COUNT };

enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_OTHER, COPY_DIRECTION_COUNT };

/* These are sums of durations, so work that overlaps counts twice. */
struct gpu_work {
    int64_t count[GPU_ACTIVITY_COUNT], time[GPU_ACTIVITY_COUNT];
    int64_t bytes[COPY_DIRECTION_COUNT];
    int64_t time_with_bytes; /* the time of the copies whose size is known */
    bool has_bytes;
};

static inline int64_t gpu_work_time(const struct gpu_work *work)
{
    return work->time[GPU_KERNEL] + work->time[GPU_COMMUNICATION] + work->time[GPU_COPY];
}

struct gpu_launcher {
    struct place place;
    const char *region; /* the innermost call around the launch that is in the program's own code */
    const char *detail; /* the kernel's name or the attribute's value if rows are split by it, or else "" */
    struct gpu_work work;
    int64_t inclusive;   /* the time of all work that was launched while the region was open */
    int64_t idle_before; /* the idle time of the device that ended when this work started */
    int64_t late_launch; /* the part of that idle time that passed before the launch */
};

/* How long a device or a single stream was busy. Work that overlaps counts once. */
struct gpu_usage {
    struct place place;
    struct gpu_work work;
    int64_t span; /* from the first start to the last end, summed over the recorded windows */
    int64_t busy, compute, communication;
    int64_t overlap; /* the time in which communication and computation ran together */
};

enum idle_cause { IDLE_INPUT, IDLE_SYNC, IDLE_LAUNCH, IDLE_DEPENDENCY, IDLE_HOST, IDLE_CAUSE_COUNT };

struct gpu_idleness {
    struct place place;
    enum idle_cause cause;
    const char *region; /* what the host was doing, or what launched the work that was held up */
    int64_t time;
};

struct gpu_queue {
    struct place place;
    int64_t launches;
    int64_t found_empty; /* launches that had nothing before them in their stream's queue */
    int64_t most_queued; /* on one stream */
    int64_t total_delay, median_delay, p90_delay,
        max_delay; /* measured from the end of the launching call to the start of the work */
};

enum gpu_question {
    GPU_LAUNCHERS = 1,
    GPU_IDLENESS = 2,
    GPU_QUEUES = 4,
};

struct gpu_options {
    unsigned questions; /* a set of enum gpu_question; usage is always measured */
    enum view_by by;    /* applies to those questions; usage is by device, or by stream with BY_THREAD */
    bool splits_by_kernel;
    /* An attribute of the work, or else of the nearest call around its launch; may be NULL. */
    const char *split_attribute;
    /* Regions that load data although their names do not say so; freed with the summary. */
    struct name_patterns input_regions;
    /* If not NULL, the GPU's part is added to these steps, whose pass must run first. */
    struct run_steps *steps;
};

/* Set the options, and zero the rest. */
struct gpu_summary {
    struct gpu_options options;
    ARRAY(struct gpu_usage) usages;
    struct keyed_rows launchers; /* holds struct gpu_launcher, by place and then by falling time */
    struct keyed_rows idleness;  /* holds struct gpu_idleness, in the same order */
    ARRAY(struct gpu_queue) queues;
    struct gpu_queue all_queues;

    /* The rest is private. */
    struct interner details;
    struct map queue_of_place;
    struct sorter *delays;
};

struct pass gpu_pass(struct gpu_summary *summary);

/* Frees a struct gpu_summary. */
void gpu_summary_free(void *summary);

#endif

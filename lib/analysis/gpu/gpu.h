/* What GPUs did: their work by the host code that launched it, how busy they were, why they stood idle, and
 * how long work waited in their queues. */
#ifndef EVT_ANALYSIS_GPU_GPU_H
#define EVT_ANALYSIS_GPU_GPU_H

#include "analysis/gpu/steps.h"
#include "engine/keyed_rows.h"
#include "engine/place.h"

enum gpu_activity { GPU_KERNEL, GPU_COMMUNICATION, GPU_COPY, GPU_ACTIVITY_COUNT };

enum copy_direction { COPY_TO_DEVICE, COPY_TO_HOST, COPY_ON_DEVICE, COPY_OTHER, COPY_DIRECTION_COUNT };

/* Sums of durations, in which work that overlaps counts twice. */
struct gpu_work {
    int64_t count[GPU_ACTIVITY_COUNT], time[GPU_ACTIVITY_COUNT];
    int64_t bytes[COPY_DIRECTION_COUNT];
    int64_t time_with_bytes; /* of the copies whose size is known */
    bool has_bytes;
};

static inline int64_t gpu_work_time(const struct gpu_work *work)
{
    return work->time[GPU_KERNEL] + work->time[GPU_COMMUNICATION] + work->time[GPU_COPY];
}

struct gpu_launcher {
    struct place place;
    const char *region; /* the innermost call around the launch that is the program's own */
    const char *detail; /* the kernel's name or the attribute's value, if the rows are split so; else "" */
    struct gpu_work work;
    int64_t inclusive;   /* the time of all work that was launched while the region was open */
    int64_t idle_before; /* the idle time, as in the usages, that this work put an end to */
    int64_t late_launch; /* the part of it that passed before the launch */
};

/* Lengths of unions of intervals, over all streams of a device or over one stream. */
struct gpu_usage {
    struct place place;
    struct gpu_work work;
    int64_t span; /* from the first start to the last end, in each window that was recorded */
    int64_t busy, compute, communication;
    int64_t overlap; /* of communication with compute */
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
        max_delay; /* from the end of the call to the work's start */
};

enum gpu_question {
    GPU_LAUNCHERS = 1,
    GPU_IDLENESS = 2,
    GPU_QUEUES = 4,
};

struct gpu_options {
    unsigned questions; /* enum gpu_question; the usages are always measured */
    enum view_by by;    /* for the answers to those. Usages are by device, or with BY_THREAD by stream. */
    bool splits_by_kernel;
    const char *split_attribute; /* of the work, or else of the nearest call around its launch; or NULL */
    struct name_patterns input_regions; /* besides those whose names speak of loading data; owned */
    struct run_steps *steps;            /* to add the GPU's part to, or NULL. Their pass must come first. */
};

/* Set the options, and zero the rest. */
struct gpu_summary {
    struct gpu_options options;
    ARRAY(struct gpu_usage) usages;
    struct keyed_rows launchers; /* of struct gpu_launcher, by place and falling time */
    struct keyed_rows idleness;  /* of struct gpu_idleness, in the same order */
    ARRAY(struct gpu_queue) queues;
    struct gpu_queue all_queues;

    /* Private. */
    struct interner details;
    struct map queue_of_place;
    struct sorter *delays;
};

struct pass gpu_pass(struct gpu_summary *summary);

/* Takes a struct gpu_summary. */
void gpu_summary_free(void *summary);

#endif

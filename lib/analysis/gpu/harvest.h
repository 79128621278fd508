/* Inside the GPU analysis. Each thread harvests whole ranks into sorters, which are then swept in turn:
 *
 *     links     launches beside their jobs      launchers.c joins them
 *     jobs      by device and start             usage.c finds the gaps
 *     moments   by rank and time                idle.c lays the gaps over the host's calls; queues.c counts
 */
#ifndef EVT_ANALYSIS_GPU_HARVEST_H
#define EVT_ANALYSIS_GPU_HARVEST_H

#include "analysis/gpu/contexts.h"
#include "spill/sorter.h"

struct gpu_launch {
    struct evt_span call;
    uint32_t location; /* the location of the launch, or EVT_NONE if that is not in the trace */
    uint32_t context;
};

/* A job is a kernel or a copy. With the activity GPU_ACTIVITY_COUNT it marks the end of a recorded window
 * instead. */
struct gpu_job {
    int64_t start, end;
    int64_t bytes; /* may be EVT_UNKNOWN */
    uint32_t location, row;
    uint32_t value; /* the attribute that splits the rows, numbered as in a context */
    uint8_t activity, direction;
    bool is_new; /* false for the later pieces of a job that was cut */
    struct gpu_launch launch;
};

/* Either a launch or a job. For a launch only `job.launch` is set. A launch sorts before its jobs. */
struct link_item {
    int64_t rank_and_subject, id, is_job;
    struct gpu_job job;
};

struct job_item {
    int64_t place, start, stream;
    struct gpu_job job;
};

enum moment_kind { MOMENT_OF_THREAD, MOMENT_OF_GAP, MOMENT_OF_LAUNCH, MOMENT_OF_START, MOMENT_OF_WAITING };

struct moment {
    int64_t rank, time, kind;
    uint32_t location;
    uint32_t context; /* for MOMENT_OF_THREAD, the context that the thread is in from now on */
    /* When the thread's innermost call began, or for MOMENT_OF_WAITING when it began to wait for the GPU. */
    int64_t since;
};

/* A time in which a device had nothing to run. It is sorted as the moment at which it starts. */
struct gap_item {
    struct moment moment;
    struct gpu_job next;
    uint32_t previous_stream, previous_launcher; /* the locations of the job before the gap */
};

/* A thread's part of the pass. */
struct harvest {
    struct gpu_summary *summary;
    const struct evt_trace *trace;
    struct contexts contexts;
    struct sorter *links, *jobs, *moments;
};

static inline bool job_has_launch(const struct gpu_job *job)
{
    return job->launch.location != EVT_NONE;
}

/* Returns the place whose usage the job counts towards, which is a device or a stream. */
static inline struct place usage_place(const struct harvest *harvest, uint32_t location)
{
    return place_of(harvest->trace, harvest->summary->options.by == BY_THREAD ? BY_THREAD : BY_DEVICE,
                    location);
}

void gpu_work_add(struct gpu_work *work, const struct gpu_job *job);

/* harvest.c */
pass_step harvest_begin_location, harvest_block;
extern const size_t harvest_location_size;
void harvest_free_location(void *location);
void harvest_add_job(struct harvest *harvest, const struct gpu_job *job);
void harvest_free(void *part);

/* launchers.c */
bool launches_join(struct harvest *harvest, struct fault *fault);
void launchers_charge(struct harvest *harvest, const struct gpu_job *job, int64_t idle_before);

/* usage.c */
bool usages_measure(struct harvest *harvest, struct fault *fault);

/* idle.c. A sweep takes a rank's moments and gaps in the order of time. Set `harvest`, and zero the rest. */
struct idle_sweep {
    struct harvest *harvest;
    int64_t now;
    ARRAY(struct moment) threads; /* the latest moment of each thread */
    struct map index_of_thread;   /* maps a thread's number in its rank to its index in `threads` */
    ARRAY(struct gap_item) gaps;  /* the gaps that have not ended yet */
};

void gpu_idle_take(struct idle_sweep *sweep, const struct moment *moment);
void gpu_idle_end_rank(struct idle_sweep *sweep);

/* queues.c */
void queues_add_job(struct harvest *harvest, const struct gpu_job *job);
void queues_take(struct harvest *harvest, const struct moment *moment, int64_t *depth);
bool queues_finish(struct gpu_summary *summary, struct fault *fault);

#endif

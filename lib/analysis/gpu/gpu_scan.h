/* Inside the GPU analysis: picks the launches and the pieces of GPU work out of a stream, to be sorted. */
#ifndef EVT_ANALYSIS_GPU_GPU_SCAN_H
#define EVT_ANALYSIS_GPU_GPU_SCAN_H

#include "analysis/gpu/gpu.h"
#include "engine/call_stack.h"
#include "spill/sorter.h"

/* A kernel or a copy. */
struct gpu_job {
    int64_t start, length;
    int64_t bytes;       /* may be EVT_UNKNOWN */
    int64_t idle_before; /* for how long its place had done nothing when it started */
    uint32_t location, row;
    uint8_t activity, direction;
    bool is_new; /* not a later piece of a job */
};

/* One end of a launch. In their order, a launch comes just before the jobs that it started. */
struct gpu_link {
    int64_t rank_and_subject, id, is_job; /* the key */
    union {
        struct gpu_launch {
            int64_t time;
            uint32_t node;
        } launch;
        struct gpu_job job;
    };
};

struct gpu_interval {
    int64_t place, start, stream; /* the key */
    struct gpu_link link;
};

/* Set the first two members, and zero the rest. */
struct gpu_scan {
    const struct evt_trace *trace;
    enum view_by usage_by;
    struct call_tree tree;    /* of the launches */
    struct sorter *links;     /* struct gpu_link: the launches; the jobs are yet to be added */
    struct sorter *intervals; /* struct gpu_interval */
    struct call_stacks hosts;
    ARRAY(struct gpu_stream) streams; /* by location */
};

/* Reads the feed to its end. */
bool gpu_scan(struct gpu_scan *scan, struct feed *feed, struct fault *fault);
void gpu_scan_free(struct gpu_scan *scan);

#endif

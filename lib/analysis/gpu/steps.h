/* The steps of a run that repeats itself, such as a training run, for each rank.
 *
 * They are the calls that have a step's number, as PyTorch's ProfilerStep does, or else the iterations of
 * marked loops. A step that begins inside another of its rank is none. */
#ifndef EVT_ANALYSIS_GPU_STEPS_H
#define EVT_ANALYSIS_GPU_STEPS_H

#include "analysis/pattern/pattern.h"
#include "engine/driver.h"

enum step_source { STEPS_OF_CALLS, STEPS_OF_LOOPS };

struct training_step {
    uint32_t rank, location;
    int64_t number; /* the source's, or else counted from 0 on each rank */
    int64_t start, end;
    enum step_source source;
    bool is_slow; /* it is far longer than its rank's usual step */

    /* Of the GPU work that any thread of the rank launched in it, whenever that ran. gpu_pass adds these. */
    int64_t gpu_calls, gpu_time;
    int64_t gpu_idle; /* on the device, just before that work */
    int64_t communication_time;
    int64_t exposed_communication; /* with no computation beside it */
    int64_t host_wait;             /* the time of the step's own thread in calls that wait for the GPU */
};

/* Set the first members if need be, and zero the rest. */
struct run_steps {
    struct name_patterns names; /* if there are any, only the calls and loops that match are steps */
    const struct pattern
        *pattern; /* its occurrences are the steps, on every rank that makes the same calls */

    ARRAY(struct training_step) list; /* by rank and start */
};

struct pass run_steps_pass(struct run_steps *steps);

/* For a trace without steps: finds the pattern of a feed that can rewind. If there is one, it sets
 * `steps->pattern` to `pattern`, so that the pass will find steps when it is run again. */
bool run_steps_look_for_pattern(struct run_steps *steps, struct feed *feed, struct pattern *pattern,
                                struct fault *fault);

/* The rank's first step, or NULL. */
const struct training_step *run_steps_of_rank(const struct run_steps *steps, uint32_t rank);

/* The rank's step at a time, or NULL. */
struct training_step *run_steps_at(const struct run_steps *steps, uint32_t rank, int64_t time);

/* The median length of `count` steps, which must not be 0. */
int64_t run_steps_median(const struct training_step *first, size_t count);

void run_steps_free(struct run_steps *steps);

#endif

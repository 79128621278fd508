/* Finds the steps of each rank in a run that repeats itself, such as a training run.
 *
 * Steps are the calls that have a step number, as PyTorch's ProfilerStep does, or else the iterations of
 * marked loops. A step that begins inside another step of its rank is ignored. */
#ifndef EVT_ANALYSIS_GPU_STEPS_H
#define EVT_ANALYSIS_GPU_STEPS_H

#include "analysis/pattern/pattern.h"
#include "engine/driver.h"

enum step_source { STEPS_OF_CALLS, STEPS_OF_LOOPS };

struct training_step {
    uint32_t rank, location;
    int64_t number; /* the number that the source gave it, or else counted from 0 on each rank */
    int64_t start, end;
    enum step_source source;
    bool is_slow; /* it is far longer than its rank's usual step */

    /* gpu_pass fills in the rest. It counts the GPU work that any thread of the rank launched during the
     * step, even if that work ran later. */
    int64_t gpu_calls, gpu_time;
    int64_t gpu_idle; /* the device's idle time just before that work */
    int64_t communication_time;
    int64_t exposed_communication; /* communication during which no computation ran */
    int64_t host_wait;             /* the time that the step's own thread spent waiting for the GPU */
};

/* Set the first members if you need them, and zero the rest. */
struct run_steps {
    struct name_patterns names; /* if there are any, only the calls and loops that match are steps */
    const struct pattern
        *pattern; /* if set, its occurrences are the steps on every rank that makes the same calls */

    ARRAY(struct training_step) list; /* sorted by rank and start */
};

struct pass run_steps_pass(struct run_steps *steps);

/* Looks for a repeating pattern in a trace that has no steps. The feed must be able to rewind. If it finds
 * one, it sets `steps->pattern` to `pattern`, so that running the pass again finds steps. */
bool run_steps_look_for_pattern(struct run_steps *steps, struct feed *feed, struct pattern *pattern,
                                struct fault *fault);

/* Returns the rank's first step, or NULL. */
const struct training_step *run_steps_of_rank(const struct run_steps *steps, uint32_t rank);

/* Returns the step that the rank is in at a given time, or NULL. */
struct training_step *run_steps_at(const struct run_steps *steps, uint32_t rank, int64_t time);

/* Returns the median length of `count` steps. The count must not be 0. */
int64_t run_steps_median(const struct training_step *first, size_t count);

void run_steps_free(struct run_steps *steps);

#endif
